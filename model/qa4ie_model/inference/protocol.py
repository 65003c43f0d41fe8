"""What the pipeline needs from a reader of any architecture."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from qa4ie_model.config import Capability
from qa4ie_model.devices import AnyDevice
from qa4ie_model.entities import Entity
from qa4ie_model.inference.encoded import EncodedText
from qa4ie_model.queries import Answer, Queries, TypedMention
from qa4ie_model.relations import Question, Relation


class ReaderProtocol(Protocol):
    version: str
    relations: tuple[Relation, ...]
    threshold: float
    supports_questions: bool
    capabilities: frozenset[Capability]
    device: AnyDevice

    def encode(self, string: str) -> EncodedText:
        """Tokenizes `string` and runs the encoder once over each of its windows."""

    def merge_mentions(self, encoded: EncodedText, mentions: Sequence[Entity]) -> list[Entity]:
        """Clusters `mentions`, which have one mention each and are in text order, into entities."""

    def answer(
        self, encoded: EncodedText, entities: Sequence[Entity], queries: Sequence[Queries], threshold: float
    ) -> list[Answer]:
        """Returns the answers to `queries` at or above `threshold`, most confident first. Entities need types."""

    def find_typed_mentions(self, encoded: EncodedText, labels: Sequence[str]) -> list[TypedMention]:
        """Returns the mentions of the entity types that `labels` describe. Needs the capability `entity_types`."""

    def fits_question(self, question: Question) -> bool:
        """Returns whether `question` is short enough to precede a window."""

    def ask(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        subjects: Iterable[int],
        questions: Sequence[Question],
        threshold: float,
    ) -> list[Answer]:
        """Returns the answers to `questions` at or above `threshold`, for the entity indexes in `subjects`."""
