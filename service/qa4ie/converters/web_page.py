"""Extracts the main content of a web page, without boilerplate such as menus, comments and teasers."""

import re
from itertools import groupby

from selectolax.lexbor import LexborNode

from qa4ie.converters.html import Block, extract_blocks, get_visible_body, parse_html, remove_nodes
from qa4ie.converters.publication_date import find_publication_date
from qa4ie.converters.types import ConvertedText, join_blocks

_ENCODING_DECLARATION = re.compile(
    rb"""<(?:meta|\?xml)\s[^<>]{0,300}?(?:charset|encoding)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
)
_CONTENT_SELECTOR = "main, [role=main]"
_ARTICLE_SELECTOR = "meta[property='og:type'][content=article i], [itemtype$=Article], [itemtype$=BlogPosting]"
_ARTICLE_TYPE = re.compile(r'"@type"\s{0,9}:\s{0,9}"(?:\w{0,30}Article|BlogPosting)"')  # in JSON-LD
_BOILERPLATE_SELECTOR = (
    "nav, dialog, [role=navigation], [role=search], [role=dialog], [role=alertdialog], [role=banner], "
    "[role=contentinfo], .mw-editsection, .headerlink"
)
# A class or id names boilerplate only if it consists of these words, so `share-buttons` does and `share-capital` not.
_LAYOUT_WORD = (
    "site|main|top|bottom|left|right|page|global|post|article|entry|user|reader|js|bar|box|block|banner|notice|area|"
    "section|container|wrap|wrapper|widget|panel|module|list|items?|links?|buttons?|icons?|tools|media|posts|"
    "articles|stories|content|body|thread|form|signup|slot|unit|inner|primary|secondary|mobile|[0-9]{1,3}"
)


def _compile_name_pattern(words: str) -> re.Pattern[str]:
    suffix = rf"[-_]{{0,2}}(?:{_LAYOUT_WORD}|{words})"
    return re.compile(rf"(?<!\S)(?:(?:{_LAYOUT_WORD})[-_]{{0,2}})?(?:{words})(?:{suffix}){{0,3}}(?!\S)", re.IGNORECASE)


_BOILERPLATE_NAME = _compile_name_pattern(
    "nav|navbar|navbox|navigation|menu|sidebar|breadcrumbs?|footer|cookies?|consent|share|sharing|social|related|"
    "newsletter|promo|ads?|advert|advertisement|toc|skip"
)
_COMMENTS_NAME = _compile_name_pattern("comments?|disqus")
_TOPIC_NAME = re.compile("share|social|related", re.IGNORECASE)  # also ordinary topics of a report's sections
# A page with fewer links is a document saved as HTML, in which a search for an article could only lose text.
_MIN_SITE_LINKS = 10
# A longer page is a book or a data set, and trafilatura takes seconds on it.
_MAX_ARTICLE_BLOCKS, _MAX_ARTICLE_ELEMENTS = 2000, 20_000
_MIN_TEASERS = 2


def find_declared_encoding(head: bytes) -> str | None:
    """Return the encoding in a meta tag or XML declaration, or None."""
    match = _ENCODING_DECLARATION.search(head)
    # A declaration that is readable as ASCII cannot be in UTF-16.
    return match[1].decode() if match and not match[1].lower().startswith((b"utf-16", b"unicode")) else None


def convert_web_page(markup: str) -> ConvertedText:
    """Return the main content and its publication date, or raise `InputError` if `markup` exceeds a limit."""
    tree = parse_html(markup)
    date = find_publication_date(tree)
    is_article = date is not None or tree.css_first(_ARTICLE_SELECTOR) is not None or _ARTICLE_TYPE.search(markup)
    body = get_visible_body(tree)
    is_site_page = len(body.css("a[href]:not([href^='#'])")) >= _MIN_SITE_LINKS
    remove_nodes(body.css(_BOILERPLATE_SELECTOR))
    root = next((main for main in body.css(_CONTENT_SELECTOR) if _measure_text(main)), body)
    _remove_boilerplate(root)
    articles = root.css("article:not(article article)")
    is_mostly_articles = sum(map(_measure_prose, articles)) * 4 > _measure_prose(root) * 3
    blocks = extract_blocks(*(articles if is_mostly_articles else [root]))
    if is_site_page and len(blocks) <= _MAX_ARTICLE_BLOCKS and len(root.css("*")) <= _MAX_ARTICLE_ELEMENTS:
        from qa4ie.converters.article import select_article_blocks  # slow to import

        blocks = select_article_blocks(f"<html><body>{root.html}</body></html>", blocks, keep_sections=not is_article)
    return ConvertedText(join_blocks(block.text for block in _remove_teasers(blocks)), date=date)


def _remove_boilerplate(root: LexborNode) -> None:
    nodes = [(node, _get_names(node)) for node in root.css("aside, footer, header, ul, ol, div, section, table, p, a")]
    comments = [node for node, names in nodes if _COMMENTS_NAME.search(names) and not _contains_title(node)]
    prose_length = _measure_prose(root)
    # Comments may be longer than the article. They are kept only if they are the page's content, as in a forum.
    title_length = sum(map(_measure_prose, root.css("h1")))
    remove_nodes([node for node in comments if _measure_prose(node) < prose_length - title_length])
    prose_length = _measure_prose(root)
    boilerplate = []
    for node, names in nodes:
        if _TOPIC_NAME.search(names) and _is_prose_section(node):
            for attribute in {"class", "id"} & set(node.attributes):  # trafilatura would drop it by name too
                del node.attrs[attribute]
        # The heuristic can be wrong, so it never removes the title or most of the prose.
        elif (
            _is_likely_boilerplate(node, names, root)
            and _measure_prose(node) * 2 <= prose_length
            and not _contains_title(node)
        ):
            boilerplate.append(node)
    remove_nodes(boilerplate)


def _remove_teasers(blocks: list[Block]) -> list[Block]:
    """Remove runs of blocks that are entirely links to other pages, unless the page has nothing else."""
    kept = []
    for is_link, group in groupby(blocks, lambda block: block.is_link and block.tag != "h1"):
        run = list(group)
        if not is_link or len(run) < _MIN_TEASERS:
            kept += run
    return blocks if all(block.is_heading for block in kept) else kept


def _get_names(node: LexborNode) -> str:
    attributes = node.attributes
    # Ids of other elements are often derived from headings.
    name = attributes.get("id") if node.tag in ("div", "section", "ol", "ul") else None
    return f"{attributes.get('class') or ''} {name or ''}"


def _is_prose_section(node: LexborNode) -> bool:
    """Return whether `node` has sentences in paragraphs and few links, unlike a sharing widget or a list of teasers."""
    has_sentence = any(paragraph.text(strip=True).endswith(".") for paragraph in node.css("p"))
    return has_sentence and node.tag in ("div", "section") and _measure_prose(node) > _measure_text(node) * 0.9


def _is_likely_boilerplate(node: LexborNode, names: str, root: LexborNode) -> bool:
    if node.tag in ("aside", "footer"):
        return "infobox" not in names
    if node.tag in ("header", "ul") and root.tag == "body" and not _is_in_article(node):
        return _measure_prose(node) * 5 < _measure_text(node) or (
            node.tag == "header" and node.css_first("a") is not None
        )
    return _BOILERPLATE_NAME.search(names) is not None


def _is_in_article(node: LexborNode | None) -> bool:
    while node is not None and node.tag != "article":
        node = node.parent
    return node is not None


def _contains_title(node: LexborNode) -> bool:
    return any(_measure_prose(title) for title in node.css("h1"))


def _measure_text(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _measure_prose(node: LexborNode) -> int:
    """Return the length of the text outside links."""
    return _measure_text(node) - sum(map(_measure_text, node.css("a[href]")))
