"""The results of matching predictions to gold labels, with the pipeline step that caused each error."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from qa4ie.evaluation.outputs import PredictedEntity
from qa4ie_model.entities import VALUE

Step = Literal["entities", "propose", "read", "link"]


@dataclass(frozen=True, slots=True)
class Prediction:
    """A scored prediction. It counts at every threshold up to its confidence."""

    document: str
    subject: str
    relation: str
    object: str
    confidence: float
    is_correct: bool
    step: Step = "read"  # the cause, if it is incorrect


@dataclass(frozen=True, slots=True)
class GoldTriple:
    """A gold triple, or in `qa` a gold query."""

    document: str
    subject: str
    relation: str
    object: str
    confidence: float | None  # of the prediction that matched it
    step: Step = "read"  # the cause, if it is missed
    token_f1: float = 0.0  # in `qa`

    def is_matched(self, threshold: float) -> bool:
        return self.confidence is not None and self.confidence >= threshold


@dataclass
class MatchResults:
    """`predictions` determines precision, and `gold` determines recall."""

    predictions: list[Prediction] = field(default_factory=list)
    gold: list[GoldTriple] = field(default_factory=list)

    def extend(self, other: MatchResults) -> None:
        self.predictions += other.predictions
        self.gold += other.gold


def find_failed_step(
    subjects: Sequence[PredictedEntity], relation: str, objects: Sequence[PredictedEntity], gold_type: str | None
) -> Step:
    """Return the first pipeline step after which a gold triple could no longer be extracted.

    Args:
        subjects: The predicted entities that match the gold subject.
        relation: The gold relation id.
        objects: The predicted entities that match the gold object.
        gold_type: The gold object's entity type.
    """
    if not subjects:
        return "entities"
    if any(subject.proposed is None for subject in subjects):
        return "read" if objects or gold_type == VALUE else "entities"
    allowed_types = {type_ for subject in subjects for type_ in (subject.proposed or {}).get(relation, ())}
    if not allowed_types:
        return "propose"
    if not objects:
        # An answer that is not a name is extracted by the reader, not by entity recognition.
        return "read" if VALUE in allowed_types and gold_type in (VALUE, None) else "entities"
    return "read" if any(object_.type in allowed_types for object_ in objects) else "propose"
