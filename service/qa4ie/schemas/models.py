"""The response of POST /extract as pydantic models, for the Python API.

A key that the HTTP response may omit is always an attribute here, and `model_dump()` omits it in the same cases.
Offsets count Unicode code points, end exclusive.
"""

import operator
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field

from qa4ie.schemas import views
from qa4ie.schemas.response import StorageStatus, Value

if TYPE_CHECKING:
    import networkx
    import pandas


def _is_none(value: object) -> bool:
    return value is None


class _ResponseModel(BaseModel):
    # Forbidding extra keys makes a field that is added only to the HTTP response fail the tests.
    model_config = ConfigDict(extra="forbid")


class Passage(_ResponseModel):
    """A sentence that is evidence for a triple."""

    text: str
    start: int
    end: int
    page: int | None = Field(default=None, exclude_if=_is_none)
    """The page number, counted from 1, if the request had `pages`."""


class Mention(_ResponseModel):
    """An occurrence of an entity in the text."""

    text: str
    start: int
    end: int
    pieces: list[list[int]] | None = Field(default=None, exclude_if=_is_none)
    """The `[start, end]` of each fragment of a discontinuous mention."""


class Entity(_ResponseModel):
    """An entity, with its mentions and its knowledge base link."""

    key: str | None
    """Identifies the entity across documents. None for a date or a number."""
    name: str
    type: str
    """PER, ORG, LOC, TIME, NUM, MISC, or VALUE for an answer that is not a name."""
    custom_type: str | None
    """The id of a custom entity type, from the request, the store or a catalogue."""
    kb_id: str | None
    kb_label: str | None
    kb_source: str | None
    link_confidence: float | None
    value: Value
    """An ISO 8601 date or a number. None for other types, and if the text is ambiguous."""
    unit: str | None
    mentions: list[Mention]
    same_as: str | None = Field(default=None, exclude_if=_is_none)
    """The Wikidata id of a catalogue entry."""


class EntityRef(_ResponseModel):
    """The subject or object of a triple."""

    entity: int
    """The index in `ExtractionResponse.entities`."""
    key: str | None
    name: str
    kb_id: str | None
    value: Value


class RelationRef(_ResponseModel):
    """The relation of a triple."""

    id: str
    label: str


class Amount(_ResponseModel):
    """A sum of money."""

    value: int | float
    unit: str | None
    """An ISO 4217 currency code, or None if the text names no currency."""


class Qualifiers(_ResponseModel):
    """What the text states about a triple. Times are ISO 8601, at year, month or day precision."""

    start_time: str | None = Field(default=None, exclude_if=_is_none)
    end_time: str | None = Field(default=None, exclude_if=_is_none)
    point_in_time: str | None = Field(default=None, exclude_if=_is_none)
    amount: Amount | None = Field(default=None, exclude_if=_is_none)
    former: bool = Field(default=False, exclude_if=operator.not_)
    """True if the text says that the fact no longer holds."""


class Triple(_ResponseModel):
    """An extracted fact."""

    subject: EntityRef
    relation: RelationRef
    object: EntityRef
    confidence: float
    evidence: list[Passage]
    qualifiers: Qualifiers
    calibrated: bool = Field(default=True, exclude_if=bool)
    """False if `confidence` is not a calibrated probability, as for a custom relation."""
    inferred: bool = Field(default=False, exclude_if=operator.not_)
    """True if the text suggests the fact without stating it."""


class ResponseWarning(_ResponseModel):
    """A problem that did not prevent extraction."""

    code: str
    detail: str


class Versions(_ResponseModel):
    """The versions of the reader, knowledge base and ontology that produced a response."""

    model: str
    kb: str
    ontology: str


class ExtractionResponse(_ResponseModel):
    """The entities and triples of one document. `model_dump()` equals the JSON body that POST /extract returns."""

    id: str
    stored: StorageStatus
    metadata: dict[str, Any]
    date: str | None = Field(default=None, exclude_if=_is_none)
    """The date against which relative dates were resolved: the request's, or the dateline's."""
    entities: list[Entity]
    triples: list[Triple]
    """By descending confidence."""
    warnings: list[ResponseWarning]
    versions: Versions

    def to_pandas(self) -> pandas.DataFrame:
        """Return a table with one row per triple. Requires the extra `pandas`."""
        return views.to_pandas(self)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """Return a graph with one edge per triple. Requires the extra `networkx`."""
        return views.to_networkx(self)

    def _repr_html_(self) -> str:
        return views.render_html(self)
