"""The rules for scoring predicted triples against labels, shared by training and evaluation."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.entities import VALUE, Entity, Mention, Span, get_mention_text
from qa4ie_model.queries import Answer

# (subject, relation, object), as gold entity indexes. None is a predicted entity that matches no gold entity.
type TripleKey = tuple[int | None, str, int | None]


@dataclass(frozen=True, slots=True)
class Score:
    """Precision, recall and F1 of the predictions whose confidence is at least `threshold`."""

    precision: float
    recall: float
    f1: float
    threshold: float


@dataclass(frozen=True, slots=True)
class ScoredAnswer:
    """A reader's answer that counts as a true or a false positive."""

    answer: Answer
    entities: tuple[Entity, ...]  # the subject, and the object if it is an entity
    is_correct: bool


class GoldLabels:
    """A document's labels, indexed for scoring.

    Attributes:
        document: The labelled document.
        triples: The distinct gold triples of the scored relations.
        uncertain_triples: Triples that are neither true nor false positives.
        spans: For each gold entity, the outer span of each mention.
    """

    def __init__(self, document: LabelledDocument, relations: Container[str] | None = None) -> None:
        """Index `document`. If `relations` is given, all other relations are excluded from scoring."""
        self.document = document
        self._relations = relations
        self._unanswerable = set(document.unanswerable)
        triples = ((t.subject, t.relation, t.object) for t in document.triples if self._is_scored(t.relation))
        self.triples: list[tuple[int, str, int]] = list(dict.fromkeys(triples))
        self.uncertain_triples = {(t.subject, t.relation, t.object) for t in document.uncertain}
        self.spans: list[list[Span]] = [_get_outer_spans(entity.mentions) for entity in document.entities]
        self._entity_by_span = {span: index for index, spans in enumerate(self.spans) for span in spans}

    def is_fully_labelled(self, subject: int | None, relation: str) -> bool:
        """Return whether an unlisted answer to the query is a false positive.

        A document without an `exhaustive` field is fully labelled for every relation.
        """
        document = self.document
        is_exhaustive = relation in document.exhaustive or not (document.exhaustive or document.is_sparse)
        is_complete = is_exhaustive and document.subject in (None, subject)
        return (is_complete or (subject, relation) in self._unanswerable) and self._is_scored(relation)

    def match_entity(self, index: int | None, spans: Sequence[Span]) -> int | None:
        """Match a predicted entity to the gold entity that shares the most mention spans with it.

        Args:
            index: The predicted entity's index, if it has one.
            spans: The outer span of each of its mentions.

        Returns:
            The gold entity's index, or None if no span matches.
        """
        if index is not None and index < len(self.spans) and set(spans) == set(self.spans[index]):
            return index  # given entities keep their indexes, even where two share a mention
        votes = Counter(self._entity_by_span[span] for span in spans if span in self._entity_by_span)
        return votes.most_common(1)[0][0] if votes else None

    def is_unlabelled_noun(self, entity_type: str | None, name: str, spans: Sequence[Span]) -> bool:
        """Return whether a predicted object is a lower-case VALUE that overlaps no gold mention.

        Most corpora label only names, so an answer such as "physicist" cannot be scored.
        """
        if entity_type != VALUE or not name.islower():
            return False
        return not any(
            start < gold_end and gold_start < end
            for start, end in spans
            for gold_start, gold_end in self._entity_by_span
        )

    def match_triples(self, predictions: Iterable[tuple[TripleKey, bool]]) -> list[bool | None]:
        """Classify predictions. Each gold triple matches only the first prediction that equals it.

        Args:
            predictions: (triple, whether its object is an unlabelled noun) pairs, by descending confidence.

        Returns:
            For each prediction, True for a true positive, False for a false positive, or None if it is not scored.
        """
        unmatched: set[TripleKey] = set(self.triples)
        results: list[bool | None] = []
        for triple, has_unlabelled_object in predictions:
            if triple in unmatched:
                unmatched.remove(triple)
                results.append(True)
            elif has_unlabelled_object or triple in self.uncertain_triples or not self.is_fully_labelled(*triple[:2]):
                results.append(None)
            else:
                results.append(False)
        return results

    def _is_scored(self, relation: str) -> bool:
        return self._relations is None or relation in self._relations


class OverlapLabels(GoldLabels):
    """Labels that also cover common nouns, and whose mention boundaries follow no strict convention."""

    def match_entity(self, index: int | None, spans: Sequence[Span]) -> int | None:
        """Match a predicted entity to the gold one with the most mentions that cover a third of the longer span."""
        votes: dict[int, float] = {}
        for (gold_start, gold_end), entity in self._entity_by_span.items():
            for start, end in spans:
                overlap = (min(end, gold_end) - max(start, gold_start)) / max(end - start, gold_end - gold_start)
                if overlap >= 1 / 3:
                    votes[entity] = votes.get(entity, 0) + overlap
        return max(votes, key=votes.__getitem__, default=None)

    def is_unlabelled_noun(self, entity_type: str | None, name: str, spans: Sequence[Span]) -> bool:
        return False


def _get_outer_spans(mentions: Iterable[Mention]) -> list[Span]:
    return [(mention[0][0], mention[-1][1]) for mention in mentions]


def score_answers(labels: GoldLabels, entities: Sequence[Entity], answers: Sequence[Answer]) -> Iterator[ScoredAnswer]:
    """Score a reader's answers for one document.

    Args:
        labels: The document's labels.
        entities: The entities that the answers' indexes refer to.
        answers: The answers, by descending confidence.

    Yields:
        The true and false positives. Answers that the labels do not cover are skipped.
    """

    def match(index: int | None, entity: Entity) -> tuple[int | None, bool]:
        spans, name = _get_outer_spans(entity.mentions), get_mention_text(labels.document.text, entity.mentions[0])
        return labels.match_entity(index, spans), labels.is_unlabelled_noun(entity.type, name, spans)

    matches = [match(index, entity) for index, entity in enumerate(entities)]
    predictions: list[tuple[TripleKey, bool]] = []
    for answer in answers:
        object_ = answer.object
        gold_object, is_noun = matches[object_] if isinstance(object_, int) else match(None, Entity(VALUE, (object_,)))
        predictions.append(((matches[answer.subject][0], answer.relation, gold_object), is_noun))
    for answer, is_correct in zip(answers, labels.match_triples(predictions), strict=True):
        if is_correct is not None:
            indexes = (index for index in (answer.subject, answer.object) if isinstance(index, int))
            yield ScoredAnswer(answer, tuple(entities[index] for index in indexes), is_correct)


def compute_precision_recall_f1(
    correct_count: int, predicted_count: int, gold_count: int
) -> tuple[float, float, float]:
    """Return (precision, recall, F1). A ratio with a zero denominator is 0."""
    return (
        correct_count / predicted_count if predicted_count else 0.0,
        correct_count / gold_count if gold_count else 0.0,
        2 * correct_count / (predicted_count + gold_count) if predicted_count + gold_count else 0.0,
    )


def compute_precision_recall_curve(
    confidences: Iterable[float], is_correct: Iterable[bool], gold_count: int
) -> list[Score]:
    """Compute the score at every threshold.

    Args:
        confidences: Each prediction's confidence.
        is_correct: Whether each prediction is a true positive.
        gold_count: The number of gold triples.

    Returns:
        One score for each distinct confidence, in descending order. No threshold separates tied predictions.
    """
    ranked = sorted(zip(confidences, is_correct, strict=True), key=itemgetter(0), reverse=True)
    curve, correct_count, predicted_count = [], 0, 0
    for confidence, tied in groupby(ranked, key=itemgetter(0)):
        for _, is_true_positive in tied:
            correct_count += is_true_positive
            predicted_count += 1
        curve.append(Score(*compute_precision_recall_f1(correct_count, predicted_count, gold_count), confidence))
    return curve


def find_best_f1_and_threshold(confidences: Sequence[float], is_correct: Sequence[bool], gold_count: int) -> Score:
    """Find the highest threshold that maximizes F1.

    Args:
        confidences: Each prediction's confidence.
        is_correct: Whether each prediction is a true positive.
        gold_count: The number of gold triples.

    Returns:
        The score at that threshold, or zeros with a threshold of 0.5 if no prediction is correct.
    """
    if not any(is_correct):
        return Score(0, 0, 0, 0.5)
    return max(compute_precision_recall_curve(confidences, is_correct, gold_count), key=lambda score: score.f1)
