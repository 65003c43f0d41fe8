"""Implements `ReaderProtocol` for networks that encode the text once per query and answer with word indexes."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from qa4ie_model.entities import TYPES, VALUE, Entity, Mention, Span, get_mention_text
from qa4ie_model.inference.encoded import EncodedText
from qa4ie_model.inference.reader import Reader
from qa4ie_model.paper.queries import format_query, get_entity_name, select_subject_windows
from qa4ie_model.preprocessing.text import TokenizedText, split_words
from qa4ie_model.preprocessing.windows import MAX_QUESTION_TOKENS, Window, split_into_windows
from qa4ie_model.queries import Answer, Queries, TypedMention
from qa4ie_model.relations import Question, Relation


class AnswerCandidate(NamedTuple):
    words: tuple[int, ...]  # ascending word indexes in the text
    score: float
    confidence: float


class QueryReader(ABC):
    """Gives at most one answer per query. It has no tagger, so `entity_reader` finds and merges the entities."""

    version: str
    relations: tuple[Relation, ...]
    threshold: float
    supports_questions = True

    def __init__(self, entity_reader: Reader) -> None:
        self.device = entity_reader.device
        self.capabilities = entity_reader.capabilities & {"entity_types"}
        self._entity_reader = entity_reader

    @abstractmethod
    def find_answers(self, text: TokenizedText, window: Window, queries: Sequence[str]) -> list[AnswerCandidate]:
        """Return the most probable answer in `window` to each query."""

    def format_query(self, relation: Relation | Question, name: str) -> str:
        """Return the query text for `relation` and the subject `name`."""
        return format_query(relation, name)

    def encode(self, string: str) -> EncodedText:
        return self._entity_reader.encode(string)

    def merge_mentions(self, encoded: EncodedText, mentions: Sequence[Entity]) -> list[Entity]:
        return self._entity_reader.merge_mentions(encoded, mentions)

    def fits_question(self, question: Question) -> bool:
        return 0 < len(split_words(f"{question.label} {question.question}")) <= MAX_QUESTION_TOKENS

    def answer(
        self, encoded: EncodedText, entities: Sequence[Entity], queries: Sequence[Queries], threshold: float
    ) -> list[Answer]:
        """Return the answers at or above `threshold`, by descending confidence."""
        requests = [(query.subject, relation) for query in queries for relation in query.proposal.relations]
        return self._answer_queries(encoded.text, entities, requests, threshold)

    def ask(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        subjects: Iterable[int],
        questions: Sequence[Question],
        threshold: float,
    ) -> list[Answer]:
        return self._answer_queries(encoded.text, entities, list(product(subjects, questions)), threshold)

    def find_typed_mentions(self, encoded: EncodedText, labels: Sequence[str]) -> list[TypedMention]:
        return self._entity_reader.find_typed_mentions(encoded, labels)

    def _answer_queries(
        self,
        text: TokenizedText,
        entities: Sequence[Entity],
        requests: Sequence[tuple[int, Relation | Question]],
        threshold: float,
    ) -> list[Answer]:
        windows = split_into_windows(text)
        by_window: dict[Window, dict[int, str]] = defaultdict(dict)
        for subject, indexes in groupby(range(len(requests)), lambda index: requests[index][0]):
            name = get_entity_name(text, entities[subject])
            query_texts = {index: self.format_query(requests[index][1], name) for index in indexes}
            for window in select_subject_windows(text, windows, entities[subject]):
                by_window[window] |= query_texts

        entity_index = _EntityIndex(text, entities)
        best_answers: dict[int, Answer] = {}
        for window, query_texts in by_window.items():
            for index, candidate in zip(
                query_texts, self.find_answers(text, window, list(query_texts.values())), strict=True
            ):
                subject, relation = requests[index]
                confidence = round(candidate.confidence, 4)
                if confidence < threshold or (index in best_answers and confidence <= best_answers[index].confidence):
                    continue
                object_ = entity_index.resolve_object(
                    candidate.words, relation.objects if isinstance(relation, Relation) else TYPES
                )
                if object_ is not None and object_ != subject:
                    evidence = entity_index.find_evidence(subject, candidate.words)
                    best_answers[index] = Answer(subject, relation.id, object_, candidate.score, confidence, evidence)
        return sorted(best_answers.values(), key=lambda answer: -answer.confidence)


def build_mention(text: TokenizedText, words: Sequence[int]) -> Mention:
    """Return the mention for the word indexes `words`, with one fragment for each contiguous run."""
    runs = [[word for _, word in run] for _, run in groupby(enumerate(words), lambda pair: pair[1] - pair[0])]
    return tuple(text.get_span(run[0], run[-1]) for run in runs)


class _EntityIndex:
    """Maps word indexes and names to a text's entities."""

    def __init__(self, text: TokenizedText, entities: Sequence[Entity]) -> None:
        self._text, self._entities = text, entities
        self._by_word: dict[int, list[tuple[int, Mention]]] = defaultdict(list)
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for index, entity in enumerate(entities):
            for mention in entity.mentions:
                self._by_name[get_mention_text(text.string, mention)].append(index)
                for first, last in zip(*text.find_word_ranges(np.array(mention)), strict=True):
                    for word in range(first, last + 1):
                        self._by_word[word].append((index, mention))

    def resolve_object(self, words: Sequence[int], types: Sequence[str]) -> int | Mention | None:
        """Return the entity that `words` match exactly; else their mention if `types` has VALUE; else an overlapping
        entity.
        """
        mention = build_mention(self._text, words)
        overlapping = [candidate for word in words for candidate in self._by_word.get(word, ())]
        exact_matches = [index for index, entity_mention in overlapping if entity_mention == mention]
        exact_matches += self._by_name.get(get_mention_text(self._text.string, mention), [])
        if not exact_matches and VALUE in types:
            return mention if any(self._text.words[word].isalnum() for word in words) else None
        return next(
            (
                index
                for index in exact_matches or [index for index, _ in overlapping]
                if self._entities[index].type in types
            ),
            None,
        )

    def find_evidence(self, subject: int, words: Sequence[int]) -> tuple[Span, ...]:
        """Return the answer's sentences, and the last preceding one that names the subject, as a pronoun's
        antecedent.
        """
        text = self._text
        first_words, _ = text.find_word_ranges(np.array([mention[0] for mention in self._entities[subject].mentions]))
        subject_sentences, sentences = text.sentence[first_words].tolist(), text.sentence[list(words)].tolist()
        subject_sentence = max(
            (sentence for sentence in subject_sentences if sentence <= sentences[0]), default=min(subject_sentences)
        )
        return tuple(map(text.get_sentence_span, sorted({subject_sentence, *sentences})))
