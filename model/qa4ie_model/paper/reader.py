"""The paper's reader: one pass of its network for each query."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.devices import AnyDevice
from qa4ie_model.inference.reader import Reader
from qa4ie_model.paper.answering import AnswerCandidate, QueryReader
from qa4ie_model.paper.decoding import predict_answers
from qa4ie_model.paper.weights import PaperWeights, load_weights
from qa4ie_model.preprocessing.text import TokenizedText, split_words
from qa4ie_model.preprocessing.windows import Window
from qa4ie_model.relations import QUESTION_RELATION, Question, Relation


class PaperReader(QueryReader):
    def __init__(self, weights: PaperWeights, entity_reader: Reader) -> None:
        """Take ownership of `weights.network`, and move it to the device of `entity_reader`."""
        super().__init__(entity_reader)
        # The facts depend on both readers.
        self.version = hashlib.sha256(f"{weights.version} {entity_reader.version}".encode()).hexdigest()[:12]
        # The paper's two scores rank answers, but are not calibrated probabilities.
        self.relations = tuple(
            replace(relation, calibrated=False) for relation in weights.relations if relation.id != QUESTION_RELATION.id
        )
        self._is_trained_on_questions = len(self.relations) < len(weights.relations)
        self.threshold = weights.decision_rule.threshold
        self._weights = weights
        weights.network.to(self.device).eval()

    @classmethod
    def load(cls, directory: Path, device: AnyDevice, *, exported: bool = False) -> "PaperReader":
        return cls(load_weights(directory), Reader.load(SHIPPED_READER, device, exported=exported))

    def format_query(self, relation: Relation | Question, name: str) -> str:
        """Format a query. A network that was not trained on questions is queried by the relation's label instead."""
        if isinstance(relation, Question) and relation.label.strip() and not self._is_trained_on_questions:
            relation = replace(QUESTION_RELATION, label=relation.label)
        return super().format_query(relation, name)

    def find_answers(self, text: TokenizedText, window: Window, queries: Sequence[str]) -> list[AnswerCandidate]:
        weights, passage = self._weights, text.words[window.start : window.end]
        return [
            AnswerCandidate(
                tuple(window.start + word for word in answer.words),
                answer.margin,
                answer.compute_confidence(weights.decision_rule.confidence),
            )
            for answer in predict_answers(
                weights.network, weights.lexicon, passage, [split_words(query) for query in queries]
            )
        ]
