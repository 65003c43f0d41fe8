"""Selects the blocks of a web page that belong to its article.

trafilatura locates the article. Its own output is not used, because it omits headings and flattens tables.
"""

import re
import warnings
from collections.abc import Sequence
from itertools import takewhile

from qa4ie.converters.html import Block

with warnings.catch_warnings(action="ignore"):  # urllib3 warns that SOCKS proxies are unavailable; none is used
    import trafilatura

_WORD = re.compile(r"\w+")
_SHINGLE_LENGTH = 4  # words
_MAX_NAME_WORDS = 6
_TABLE_TAGS = "tr", "caption"
_TEXT_TAGS = "p", "li", "dd", "dt", "blockquote"


def select_article_blocks(markup: str, blocks: Sequence[Block], *, keep_sections: bool) -> list[Block]:
    """Return the blocks of the article, or all blocks if none is found.

    Args:
        markup: The page.
        blocks: Its text.
        keep_sections: Whether to keep the sections after the article too, up to the first link. A page that is not
            an article, such as a company's "About us", has its content in several sections.
    """
    article = trafilatura.extract(markup, fast=True, favor_precision=True, include_comments=False) or ""
    article_shingles = _get_shingles(_WORD.findall(article))
    article_lines = {tuple(_WORD.findall(line)) for line in article.splitlines()}

    def is_in_article(block: Block) -> bool:
        words = _WORD.findall(block.text)
        shingles = _get_shingles(words)
        return len(shingles & article_shingles) * 2 > len(shingles) or (bool(words) and tuple(words) in article_lines)

    matched = {index for index, block in enumerate(blocks) if is_in_article(block)}
    if not matched:
        return list(blocks)
    first, last = min(matched), max(matched)
    # trafilatura often omits the headings and tables that start or end an article.
    while first and (blocks[first - 1].is_heading or blocks[first - 1].tag in _TABLE_TAGS):
        first -= 1
    following = takewhile(lambda block: block.is_heading or block.tag in _TABLE_TAGS, blocks[last + 1 :])
    last = max((index for index, block in enumerate(following, last + 1) if block.tag == "tr"), default=last)
    end = last + 1
    if keep_sections and end < len(blocks) and blocks[end].is_heading:
        end += sum(1 for _ in takewhile(lambda block: not block.is_link, blocks[end:]))
    title = next((index for index in range(first, -1, -1) if blocks[index].tag == "h1"), first)
    selected = [
        block
        for index, block in enumerate(blocks)
        if index in matched
        or index == title
        or last < index < end
        or (title <= index <= last and block.tag in _TABLE_TAGS)
        or (
            first <= index <= last
            and (block.is_heading or block.tag in _TEXT_TAGS or (keep_sections and not block.is_link))
        )
    ]
    return selected[1:] if selected[0].is_heading and _is_restated(selected[0], selected[1:]) else selected


def _is_restated(title: Block, body: Sequence[Block]) -> bool:
    """Return whether `title` is a headline that only summarizes `body`, as opposed to the name of its subject."""
    words = _WORD.findall(title.text.casefold())
    body_words = {word for block in body for word in _WORD.findall(block.text.casefold())}
    return len(words) > _MAX_NAME_WORDS and sum(word in body_words for word in words) * 3 >= len(words) * 2


def _get_shingles(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[offset:] for offset in range(_SHINGLE_LENGTH)), strict=False))
