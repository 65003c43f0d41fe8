"""Converts the HTML that exports from content management systems and feeds leave in a table's cells."""

import re
from html import unescape
from html.entities import html5

_BLOCK_NAMES = "p|div|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th|blockquote|pre|section|article|figure|html|body"
_OTHER_NAMES = "a|b|i|u|em|strong|span|font|sup|sub|code|img|br|hr|small|figcaption|iframe|script|style"
_TAG = rf"/?(?:{_BLOCK_NAMES}|{_OTHER_NAMES})(?:\s+[\w-]+=[^<>]*+)?\s*/?>"
_MARKUP = re.compile(rf"</(?:{_BLOCK_NAMES}|{_OTHER_NAMES})>|<br\s*/?>|<p>", re.IGNORECASE)
_BLOCK_END_TAG = re.compile(rf"</(?:{_BLOCK_NAMES})>", re.IGNORECASE)
_LITERAL_BRACKET = re.compile(rf"<(?!{_TAG}|!--)", re.IGNORECASE)
_CHARACTER_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w{2,32}));")


def convert_cell_markup(text: str) -> str:
    """Return `text` without HTML tags and character references. Plain text is returned unchanged."""
    if "<" in text and _MARKUP.search(text):
        from qa4ie.converters.html import convert_html

        markup = _LITERAL_BRACKET.sub("&lt;", text)
        return convert_html(markup if _BLOCK_END_TAG.search(markup) else markup.replace("\n", "<br>"))
    # `unescape` alone also decodes prefixes, such as "&copy" in the query string "?a=1&copy=2".
    return _CHARACTER_REFERENCE.sub(
        lambda match: unescape(match[0]) if not match[1] or f"{match[1]};" in html5 else match[0], text
    )
