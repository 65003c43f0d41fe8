"""Turns the pointer's scores into answers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qa4ie_model.entities import TYPES, VALUE, Entity, Mention, Span
from qa4ie_model.inference.encoded import OUTSIDE, EncodedText, decode_word_sequence
from qa4ie_model.modeling.calibration import Calibration, compute_features
from qa4ie_model.preprocessing.mention_groups import MentionGroup
from qa4ie_model.preprocessing.text import FloatArray, IntArray
from qa4ie_model.queries import Answer, Proposal, Queries
from qa4ie_model.relations import INVERSES, SPAN_QUALIFIERS, Relation

MAX_EVIDENCE_SENTENCES = 3
MIN_OUTSIDE_PROBABILITY = 1 / 3  # a word less likely than this to be outside a name begins or continues one
MIN_QUALIFIER_PROBABILITY = 0.5
MIN_FORMER_PROBABILITY = 0.8  # a wrong `former` hides a current fact, which is worse than a missing one
MIN_INFERENCE_GAIN = 0.2  # below the default threshold, a fact is inferred if that is this much likelier than stated

# The columns of a row of `programs.point`, after the group.
_SUBJECT, _OBJECT, _COLUMN, _IS_WORD, _STATED, _INFERRED, _FORMER, _QUALIFIER_WORDS = range(8)
_QUALIFIER_PROBABILITIES = _QUALIFIER_WORDS + len(SPAN_QUALIFIERS)
_EVIDENCE = _QUALIFIER_PROBABILITIES + len(SPAN_QUALIFIERS)


class GroupScores(NamedTuple):
    group: MentionGroup
    rows: FloatArray  # the answers that `programs.point` selected


class AnswerCandidate(NamedTuple):
    subject: int
    column: int
    object: int | Mention
    sentences: tuple[int, ...]
    row: list[float]
    window: int


def find_non_mention_words(group: MentionGroup, word_count: int) -> NDArray[np.bool_]:
    """The words at which a VALUE answer may begin, [words]"""
    position = np.arange(word_count)[:, None]
    return ~np.asarray(((position >= group.first) & (position <= group.last)).any(1))


class Decoder:
    def __init__(self, relations: Sequence[Relation], calibration: Calibration) -> None:
        self._ids = [relation.id for relation in relations]
        self._calibration, self._inferred_curve = calibration, calibration.get_inferred_curve()
        self._inferred_relations = frozenset(calibration.inferred_relations)
        columns = {id_: index for index, id_ in enumerate(self._ids)}
        self._inverses = np.array([columns.get(INVERSES.get(id_, ""), -1) for id_ in self._ids])
        self._find_min_score = lru_cache(maxsize=64)(self._compute_min_score)
        self._get_mask = lru_cache(maxsize=1024)(self._make_mask)

    def _compute_min_score(self, threshold: float) -> float:
        return min(curve.find_min_score(threshold) for curve in (self._calibration, self._inferred_curve))

    def _make_mask(self, proposal: Proposal | None) -> NDArray[np.bool_]:
        """Which relations are asked, by the type of the answer: [TYPES, relations]"""
        targets = {relation.id: relation.objects for relation in proposal.relations} if proposal else {}
        return np.array([[type_ in targets.get(id_, ()) for id_ in self._ids] for type_ in TYPES])

    def get_selection_inputs(self, threshold: float, *, questions: bool = False) -> tuple[IntArray, FloatArray]:
        """Returns what `programs.point` needs to select every answer that can reach `threshold`."""
        min_scores = np.full(2, np.inf, np.float32)
        min_scores[int(questions)] = self._find_min_score(threshold)
        return self._inverses, min_scores

    def decode_answers(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        queries: Sequence[Queries],
        scored: Iterable[GroupScores],
        threshold: float,
    ) -> list[Answer]:
        """Returns the answers to the reader's own relations at or above `threshold`."""
        proposals = {query.subject: query.proposal for query in queries}
        types = np.array([TYPES.index(entity.type) for entity in entities])

        def select_asked(group: MentionGroup, rows: FloatArray) -> GroupScores:
            masks = np.stack([self._get_mask(proposals.get(index)) for index in group.entities.tolist()])
            subjects, objects, columns, is_word = rows[:, :_STATED].astype(int).T
            object_types = np.where(is_word, TYPES.index(VALUE), types[group.entities.take(objects, mode="clip")])
            return GroupScores(group, rows[masks[subjects, object_types, columns]])

        return self._decode(encoded, entities, (select_asked(*scores) for scores in scored), self._ids, threshold)

    def decode_question_answers(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        subjects: Sequence[int],
        question_ids: Sequence[str],
        scored: Iterable[GroupScores],
        threshold: float,
    ) -> list[Answer]:
        """Returns the answers to the questions that preceded the windows, at or above `threshold`."""
        ids = [*self._ids, *question_ids]

        def select_asked(group: MentionGroup, rows: FloatArray) -> GroupScores:
            is_asked = np.isin(group.entities, subjects)[rows[:, _SUBJECT].astype(int)]
            return GroupScores(group, rows[is_asked & (rows[:, _COLUMN] < len(ids))])  # a batch pads the prompts

        return self._decode(encoded, entities, (select_asked(*scores) for scores in scored), ids, threshold)

    def _decode(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        scored: Iterable[GroupScores],
        ids: Sequence[str],
        threshold: float,
    ) -> list[Answer]:
        """An answer that two windows give comes once, with its higher scores."""
        best: dict[tuple[int, int, int | Mention], AnswerCandidate] = {}
        for group, rows in scored:
            is_word = rows[:, _IS_WORD] > 0
            for candidate in (
                *_decode_entity_candidates(encoded, group, rows[~is_word]),
                *_decode_word_candidates(encoded, group, rows[is_word]),
            ):
                other = best.setdefault(candidate[:3], candidate)
                other.row[_INFERRED] = candidate.row[_INFERRED] = max(other.row[_INFERRED], candidate.row[_INFERRED])
                if candidate.row[_STATED] > other.row[_STATED]:
                    best[candidate[:3]] = candidate

        candidates, calibration = list(best.values()), self._calibration
        ends = [[entities[end] for end in (c.subject, c.object) if isinstance(end, int)] for c in candidates]
        stated_scores = [
            c.row[_STATED] + (c.column >= len(self._ids)) * calibration.get_question_bias(is_name=not c.row[_IS_WORD])
            for c in candidates
        ]
        stated = calibration.compute_confidences(compute_features(stated_scores, ends)).round(4)
        inferred_features = compute_features([c.row[_INFERRED] for c in candidates], ends)
        inferred = self._inferred_curve.compute_confidences(inferred_features).round(4)
        is_inferred = (
            np.array([ids[c.column] in self._inferred_relations and not c.row[_IS_WORD] for c in candidates], bool)
            & (stated < calibration.threshold)
            & (inferred >= np.minimum(stated + MIN_INFERENCE_GAIN, calibration.threshold))
        )
        confidences = np.where(is_inferred, inferred, stated).tolist()
        spans = {sentences: _get_sentence_spans(encoded, sentences) for sentences in {c.sentences for c in candidates}}
        return [
            Answer(
                subject=c.subject,
                relation=ids[c.column],
                object=c.object,
                score=c.row[_STATED],
                confidence=confidence,
                evidence=spans[c.sentences],
                qualifiers=tuple(_decode_qualifiers(encoded, c)),
                former=c.row[_FORMER] >= MIN_FORMER_PROBABILITY,
                inferred=is_inference,
                inferred_score=c.row[_INFERRED],
            )
            for c, confidence, is_inference in zip(candidates, confidences, is_inferred.tolist(), strict=True)
            if confidence >= threshold
        ]


def _decode_entity_candidates(encoded: EncodedText, group: MentionGroup, rows: FloatArray) -> Iterator[AnswerCandidate]:
    subjects, objects, columns = rows[:, :_IS_WORD].astype(int).T
    window_sentences = np.unique(encoded.text.sentence[encoded.windows[group.window].words])
    top_sentences = window_sentences.take(np.argsort(-rows[:, _EVIDENCE:])[:, :MAX_EVIDENCE_SENTENCES], mode="clip")
    counts = np.maximum((rows[:, _EVIDENCE:] > 0).sum(1), 1)
    for subject, column, object_, sentences, count, row in zip(
        group.entities[subjects].tolist(),
        columns.tolist(),
        group.entities[objects].tolist(),
        top_sentences.tolist(),
        counts.tolist(),
        rows[:, :_EVIDENCE].tolist(),
        strict=True,
    ):
        yield AnswerCandidate(subject, column, object_, tuple(sentences[:count]), row, group.window)


def _decode_word_candidates(encoded: EncodedText, group: MentionGroup, rows: FloatArray) -> Iterator[AnswerCandidate]:
    text, window = encoded.text, encoded.windows[group.window]
    is_available = find_non_mention_words(group, len(window))
    # A name or date is not a common noun, even if given entities leave it out. A question may ask for either.
    if not window.prompts:
        is_available &= encoded.tags[window.words, OUTSIDE] >= MIN_OUTSIDE_PROBABILITY
    rows = rows[is_available[rows[:, _OBJECT].astype(int)]]
    accepted_spans: dict[tuple[int, int], list[Span]] = {}
    for row in rows[np.argsort(-rows[:, _STATED]), :_EVIDENCE].tolist():
        subject, first, column = int(row[_SUBJECT]), int(window.words[int(row[_OBJECT])]), int(row[_COLUMN])
        mention = decode_word_sequence(encoded, first)
        # "theoretical physicist" and "physicist" are one answer: the higher score wins.
        accepted = accepted_spans.setdefault((subject, column), [])
        if not text.words[first].isalnum() or any(a < mention[0][1] and mention[0][0] < b for a, b in accepted):
            continue
        accepted.append(mention[0])
        # The last sentence up to the answer that mentions the subject, which a pronoun refers to.
        subject_sentences = text.sentence[window.words[group.first[group.owner == subject]]]
        antecedent = subject_sentences[max(subject_sentences.searchsorted(text.sentence[first], side="right") - 1, 0)]
        sentences = int(antecedent), int(text.sentence[first])
        yield AnswerCandidate(int(group.entities[subject]), column, mention, sentences, row, group.window)


def _decode_qualifiers(encoded: EncodedText, candidate: AnswerCandidate) -> Iterator[tuple[str, Span]]:
    for index, key in enumerate(SPAN_QUALIFIERS):
        if candidate.row[_QUALIFIER_PROBABILITIES + index] >= MIN_QUALIFIER_PROBABILITY:
            first = encoded.windows[candidate.window].words[int(candidate.row[_QUALIFIER_WORDS + index])]
            yield key, decode_word_sequence(encoded, int(first))[0]


def _get_sentence_spans(encoded: EncodedText, sentences: tuple[int, ...]) -> tuple[Span, ...]:
    return tuple(encoded.text.get_sentence_span(sentence) for sentence in sorted(set(sentences)))
