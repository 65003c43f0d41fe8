"""The predictions for one document, in a form common to the pipeline and to external systems."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from qa4ie.schemas.response import Qualifiers
from qa4ie_model.entities import Span


@dataclass(frozen=True, slots=True)
class PredictedEntity:
    name: str
    type: str | None = None
    spans: tuple[Span, ...] = ()  # empty if the system reports only names
    kb_id: str | None = None
    # The relations that step 2 proposed for it, with the object types that each allows. None if unknown.
    proposed: Mapping[str, tuple[str, ...]] | None = None


@dataclass(frozen=True, slots=True)
class PredictedTriple:
    subject: int
    relation: str
    object: int
    confidence: float
    qualifiers: Qualifiers = field(default_factory=Qualifiers)


@dataclass(frozen=True, slots=True)
class DocumentPredictions:
    entities: tuple[PredictedEntity, ...]
    triples: tuple[PredictedTriple, ...]  # by descending confidence


def contains_span(outer: Span, inner: Span) -> bool:
    """Return whether `inner` lies within `outer`."""
    return outer[0] <= inner[0] and inner[1] <= outer[1]
