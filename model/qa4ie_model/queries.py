"""The reader's interface: queries in, answers out."""

from dataclasses import dataclass

from qa4ie_model.entities import Mention, Span
from qa4ie_model.relations import Relation


@dataclass(frozen=True, eq=False)
class Proposal:
    """Relations to ask of a subject, each with its object types. Reuse one, and the reader reuses its mask."""

    relations: tuple[Relation, ...]


@dataclass(frozen=True, slots=True)
class Queries:
    """One query for each of the proposal's relations."""

    subject: int
    proposal: Proposal


@dataclass(frozen=True, slots=True)
class Answer:
    subject: int
    relation: str
    object: int | Mention  # an entity's index, or a span that is not an entity
    score: float  # the margin over the end symbol
    confidence: float
    evidence: tuple[Span, ...]
    qualifiers: tuple[tuple[str, Span], ...] = ()  # at most one for each of SPAN_QUALIFIERS
    former: bool = False  # the text says that the fact no longer holds
    inferred: bool = False  # the text suggests the fact but does not state it; `confidence` is then the inference's
    inferred_score: float = 0  # as `score`, for whether the text states or suggests the fact


@dataclass(frozen=True, slots=True)
class TypedMention:
    """A mention of an entity type that the caller described by a label."""

    label_index: int
    span: Span
    confidence: float
