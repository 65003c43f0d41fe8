"""The articles of a Wikipedia XML dump."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import ParseError, iterparse

from qa4ie.core.errors import SetupError
from qa4ie.tools.dataset_builder.dumps import Dump

_ARTICLE_NAMESPACE = "0"


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    wikitext: str


def read_pages(dump: Dump) -> Iterator[Page]:
    """Yield the last revision of each article, skipping redirects and other namespaces."""
    with dump.open_text() as text:
        try:
            events = iterparse(text, ("start", "end"))
            _, root = next(events)
            wikitext = ""
            for event, element in events:
                tag = element.tag.rpartition("}")[2] if event == "end" else None
                if tag == "revision":
                    wikitext = element.findtext("{*}text", "")
                    element.clear()
                elif tag == "page":
                    if element.findtext("{*}ns") == _ARTICLE_NAMESPACE and element.find("{*}redirect") is None:
                        yield Page(element.findtext("{*}title", ""), wikitext)
                    wikitext = ""
                    root.clear()  # otherwise the tree retains every page
        except ParseError as error:
            raise SetupError(f"{dump.path} is not a valid Wikipedia XML dump: {error}.") from error
