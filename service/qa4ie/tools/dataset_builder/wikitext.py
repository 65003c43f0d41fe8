"""Extracts the prose of an article. Infoboxes and tables are omitted, because the triples derive from them."""

import re

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, Heading, HTMLEntity, Node, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from qa4ie.tools.dataset_builder.answers import get_date_forms, get_number_forms

_APPENDIX = re.compile(
    r"^==\s*(?:see also|references|notes|footnotes|further reading|external links)\s*==", re.IGNORECASE | re.MULTILINE
)
# Footnotes are half of an article's markup, so removing them first speeds up parsing.
_FOOTNOTE = re.compile(r"<!--.*?-->|<ref\b[^<>]*/>|<ref\b[^<>]*>(?:(?!<ref\b).)*?</ref\s*>", re.IGNORECASE | re.DOTALL)
_HIDDEN_TAGS = frozenset(
    re.findall(r"\w+", "ref references table gallery imagemap timeline graph math chem score source syntaxhighlight")
)
# Images, categories and interlanguage links.
_HIDDEN_LINK = re.compile(r"\s*(?:(?i:file|image|category)\s*|[a-z]{2,3}(?:-[a-z]+)*):")
_WRAPPER_TEMPLATE = re.compile(r"nowrap|nobr|small|lang(?:x|-[a-z-]+)?|transl(?:iteration)?")
_DATE_TEMPLATE = re.compile(r"(?:birth|death|start|end) date(?: and age)?")
_RANGE_WORDS = frozenset({"to", "and", "or", "by", "x", "-", "–"})
_PUNCTUATION_TEMPLATES = {
    "nbsp": " ",
    "ndash": "–",
    "mdash": "—",
    "snd": " – ",
    "spaced ndash": " – ",
    "'": "’",
    "'s": "’s",
}
_CLEANUP_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"'{2,}|__[A-Z]+__", ""),
        (r"[^\S\n]+", " "),
        # Punctuation left after removing a pronunciation or footnote: "Ada ( ; born 1950 ) ,"
        (r"\([ ,;]+", "("),
        (r" ?\(\)|[ ,;]+(?=\))| (?=[,;])", ""),
        (r" ?\n ?", "\n"),
        (r"\n{3,}", "\n\n"),
    ]
]


def extract_prose(wikitext: str) -> str:
    body = _APPENDIX.split(_FOOTNOTE.sub("", wikitext), maxsplit=1)[0]
    # Without skip_style_tags, unclosed italics prevent the enclosing table or template from being parsed.
    text = _render_wikicode(mwparserfromhell.parse(body, skip_style_tags=True))
    for pattern, replacement in _CLEANUP_RULES:
        text = pattern.sub(replacement, text)
    return text.strip()


def _render_wikicode(code: Wikicode | None) -> str:
    return "".join(map(_render_node, code.nodes)) if code else ""


def _render_node(node: Node) -> str:
    match node:
        case Text():
            return str(node)
        case HTMLEntity():
            return str(node.normalize()).encode(errors="ignore").decode()  # drops surrogates: `&#xD800;`
        case Heading():
            return f"\n{_render_wikicode(node.title)}\n"
        case Wikilink() if not _HIDDEN_LINK.match(str(node.title)):
            return _render_wikicode(node.text) or _render_wikicode(node.title).lstrip(":")
        case ExternalLink():
            return _render_wikicode(node.title)
        case Tag() if (name := str(node.tag).lower()) not in _HIDDEN_TAGS:
            return " " if name == "br" else _render_wikicode(node.contents)
        case Template():
            return _render_template(node)
    return ""


def _render_template(template: Template) -> str:
    """Render the few inline templates that can contain answers. General expansion requires MediaWiki."""
    name = str(template.name).strip().lower().replace("_", " ")
    values = [parameter.value for parameter in template.params if not parameter.showkey]
    if _WRAPPER_TEMPLATE.fullmatch(name) and values:
        return _render_wikicode(values[-1])
    if name in ("convert", "cvt"):
        words = [_render_wikicode(value).strip() for value in values]
        measure = words[: 4 if _RANGE_WORDS.intersection(words[1:2]) else 2]  # omit the target unit
        return " ".join((*get_number_forms(word), word)[0] for word in measure)
    if _DATE_TEMPLATE.fullmatch(name):
        return next(iter(get_date_forms("-".join(str(value).strip() for value in values[:3]))), "")
    return _PUNCTUATION_TEMPLATES.get(name, "")
