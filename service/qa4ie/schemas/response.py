"""The response schema, as plain dictionaries because they serialize fastest. `models.py` mirrors it in pydantic."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import Field

Value = str | int | float | None
StorageStatus = Literal["created", "replaced", "unchanged", "no"]


class Passage(TypedDict):
    text: str | None  # None only if the store does not retain text
    start: int
    end: int
    page: NotRequired[int]


class ResponseMention(TypedDict):
    text: str
    start: int
    end: int
    pieces: NotRequired[list[tuple[int, int]]]


class EntityDescription(TypedDict):
    """The entity fields common to extraction responses and lookups."""

    key: str | None
    name: str
    type: str
    custom_type: Annotated[str | None, Field(default=None)]  # the default is for records of release 0.1
    kb_id: str | None
    kb_label: str | None
    kb_source: str | None
    value: Value
    unit: str | None


class ResponseEntity(EntityDescription):
    link_confidence: float | None
    mentions: list[ResponseMention]
    same_as: NotRequired[str]  # the Wikidata id of a catalogue entry


class EntityRef(TypedDict):
    entity: int
    key: str | None
    name: str
    kb_id: str | None
    value: Value


class RelationRef(TypedDict):
    id: str
    label: str


class Amount(TypedDict):
    value: int | float
    unit: str | None  # ISO 4217; None if the text names no currency


class Qualifiers(TypedDict, total=False):
    """What the text states about a fact. Times are ISO 8601, at year, month or day precision."""

    start_time: str
    end_time: str
    point_in_time: str
    amount: Amount
    former: Literal[True]


class Triple(TypedDict):
    subject: EntityRef
    relation: RelationRef
    object: EntityRef
    confidence: float
    evidence: list[Passage]
    qualifiers: Annotated[Qualifiers, Field(default_factory=dict)]  # the default is for responses of release 0.1
    calibrated: NotRequired[Literal[False]]
    inferred: NotRequired[Literal[True]]


class ResponseWarning(TypedDict):
    code: str
    detail: str


class Versions(TypedDict):
    model: str
    kb: str
    ontology: str


class Response(TypedDict):
    id: str
    stored: StorageStatus
    metadata: dict[str, Any]
    date: NotRequired[str]  # the request's date, or the dateline's
    entities: list[ResponseEntity]
    triples: list[Triple]
    warnings: list[ResponseWarning]
    versions: Versions
    text: NotRequired[str]  # the text converted from an uploaded file
