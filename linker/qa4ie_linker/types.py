"""The linker's input, output and error types."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

WIKIDATA = "wikidata"
STARTER = "starter"
NAME_TYPES = ("PER", "ORG", "LOC", "MISC")

Fact = tuple[int, str, int]  # subject index, property id, object index
ErrorCallback = Callable[[int, str], None]  # receives a line number and an error message


class KnowledgeBaseError(Exception):
    """A user-correctable error. The message names the cause and the fix."""


@dataclass(frozen=True, slots=True)
class DocumentEntity:
    """An entity of a document, with one name and one span for each mention."""

    type: str
    names: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Link:
    """A link to the entry `id` of the id space `source`.

    `same_as` is a catalogue entry's Wikidata id, and `custom_type` the catalogue's own `type` value.
    """

    source: str
    id: str
    label: str
    confidence: float
    same_as: str | None = None
    custom_type: str | None = None


class NameMatch(NamedTuple):
    """A catalogue name in a text. `type` is None if the catalogue does not determine it."""

    start: int
    end: int
    type: str | None
    custom_type: str | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a knowledge base."""

    id: str
    label: str
    aliases: tuple[str, ...] = ()
    description: str = ""
    type: str | None = None
    classes: tuple[str, ...] = ()
    popularity: float = 0.0
    wikipedia: str = ""
    same_as: str | None = None
    custom_type: str | None = None
    start_year: int | None = None  # of birth or founding
    places: tuple[str, ...] = ()  # the containing places and the country, as names or as ids of the same source
