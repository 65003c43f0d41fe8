"""Converts Markdown to text by way of HTML."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin

from qa4ie.converters.html import convert_html
from qa4ie.converters.publication_date import parse_publication_date
from qa4ie.converters.types import ConvertedText

_YAML_START = re.compile(r"---[ \t]*\n[\w-]+:")
_YAML_DATE = re.compile(r"""^(?:date|published|pubDate):[ \t]*["']?([^"'\r\n]+)""", re.MULTILINE)
_FOOTNOTE_MARKER = re.compile(r"\[\^[\w-]{1,40}\]:?")


def convert_markdown(source: str) -> ConvertedText:
    """Return the text of `source` without front matter or footnote markers, and the date in its front matter."""
    source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    # The plugin accepts any content, so it would also drop prose between two leading thematic breaks.
    if _YAML_START.match(source):
        parser.use(front_matter_plugin)
    tokens = parser.parse(_FOOTNOTE_MARKER.sub("", source))
    front_matter = "".join(token.content for token in tokens[:1] if token.type == "front_matter")
    date = next(filter(None, map(parse_publication_date, _YAML_DATE.findall(front_matter))), None)
    return ConvertedText(convert_html(parser.renderer.render(tokens, parser.options, {})), date=date)
