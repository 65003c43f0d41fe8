"""The schema of stored facts in lookups and exports."""

from typing import Any, Literal, NotRequired, TypedDict

from qa4ie.schemas.response import EntityDescription, Passage, Qualifiers, RelationRef

Review = Literal["accepted", "rejected"]


class Node(EntityDescription):
    same_as: str | None


class FactSource(TypedDict):
    document: str
    metadata: dict[str, Any]
    date: NotRequired[str | None]  # the document's date
    confidence: float
    evidence: list[Passage]
    statements: NotRequired[list[Qualifiers]]  # if the document qualifies the fact
    inferred: NotRequired[Literal[True]]


class StoredFact(TypedDict):
    """The store always sets `review`, `first_seen` and `last_seen`. A fact converted from a response lacks them."""

    id: str
    subject: Node
    relation: RelationRef
    object: Node
    confidence: float
    calibrated: NotRequired[Literal[False]]
    inferred: NotRequired[Literal[True]]
    qualifiers: Qualifiers  # of the latest statement
    statements: list[Qualifiers]  # one for each distinct period, earliest first
    review: NotRequired[Review | None]
    added: NotRequired[Literal[True]]  # a user added it, so it may have no source
    first_seen: NotRequired[str]
    last_seen: NotRequired[str]
    source_count: int
    sources: list[FactSource]
