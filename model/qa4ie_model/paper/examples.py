"""Converts labelled documents to passages with queries, each query with every mention of its answers."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.entities import Mention
from qa4ie_model.paper.decoding import MAX_ANSWER_LENGTH
from qa4ie_model.paper.queries import format_query, get_entity_name, select_subject_windows
from qa4ie_model.preprocessing.text import TokenizedText, Vocabulary
from qa4ie_model.preprocessing.windows import Window, split_into_windows
from qa4ie_model.relations import QUESTION_RELATION, Question, Relation

# More queries per passage share more computation, but then a step covers fewer passages.
MAX_QUERIES_PER_PASSAGE = 8

WordIndexes = tuple[int, ...]  # the words of one mention


@dataclass(frozen=True, slots=True)
class LabelledQuery:
    text: str
    mention_words: tuple[WordIndexes, ...] = ()  # empty when the passage has no answer
    answer_count: int = 0  # distinct objects


@dataclass(frozen=True, slots=True)
class Passage:
    words: list[str]
    queries: list[LabelledQuery] = field(default_factory=list)


def build_passages(
    documents: Iterable[LabelledDocument], relations: Sequence[Relation], vocabulary: Vocabulary
) -> list[Passage]:
    """Return a passage for each window that has queries. Documents with equal text share their passages."""
    by_text: dict[str, list[LabelledDocument]] = defaultdict(list)
    for document in documents:
        by_text[document.text].append(document)
    passages: list[Passage] = []
    for string, same_text_documents in by_text.items():
        text = vocabulary.tokenize_text(string)
        by_window = {window: Passage(text.words[window.start : window.end]) for window in split_into_windows(text)}
        unique_queries: dict[tuple[Window, str], LabelledQuery] = {}
        for document in same_text_documents:
            relations_by_id: dict[str, Relation | Question] = {
                relation.id: relation for relation in relations if relation.id != QUESTION_RELATION.id
            }
            if document.question:
                relations_by_id[QUESTION_RELATION.id] = document.question
            for window, query in _build_queries(document, text, list(by_window), relations_by_id):
                # Where two files label the same text, keep the query with more answers.
                if query.answer_count > unique_queries.setdefault((window, query.text), query).answer_count:
                    unique_queries[window, query.text] = query
        for (window, _), query in unique_queries.items():
            by_window[window].queries.append(query)
        passages += (passage for passage in by_window.values() if passage.queries)
    return passages


def _build_queries(
    document: LabelledDocument,
    text: TokenizedText,
    windows: list[Window],
    relations_by_id: Mapping[str, Relation | Question],
) -> Iterator[tuple[Window, LabelledQuery]]:
    mention_words = [[_get_word_indexes(text, mention) for mention in entity.mentions] for entity in document.entities]
    for subject, answers in _group_labels(document, relations_by_id).items():
        name = get_entity_name(text, document.entities[subject])
        for window in select_subject_windows(text, windows, document.entities[subject]):
            for relation, objects in answers.items():
                inside = [
                    mentions
                    for index in sorted(objects)
                    if (mentions := _select_in_window(mention_words[index], window))
                ]
                # An answer that is too long to point at does not make its query unanswerable.
                short_mentions = tuple(
                    word_indexes
                    for mentions in inside
                    for word_indexes in mentions
                    if len(word_indexes) <= MAX_ANSWER_LENGTH
                )
                if short_mentions or not inside:
                    yield (
                        window,
                        LabelledQuery(format_query(relations_by_id[relation], name), short_mentions, len(inside)),
                    )


def _group_labels(
    document: LabelledDocument, relations_by_id: Mapping[str, Relation | Question]
) -> dict[int, dict[str, set[int]]]:
    """Return the objects by subject and relation. An empty set marks an unanswerable query."""
    unanswerable = list(document.unanswerable)
    complete = [relations_by_id[id_] for id_ in sorted(document.exhaustive & relations_by_id.keys())]
    for index, entity in enumerate(document.entities):
        if document.subject in (None, index):
            unanswerable += [
                (index, QUESTION_RELATION.id if isinstance(relation, Question) else relation.id)
                for relation in complete
                if isinstance(relation, Question) or entity.type in (None, *relation.subjects)
            ]
    uncertain = {(triple.subject, triple.relation) for triple in document.uncertain}
    objects: dict[int, dict[str, set[int]]] = defaultdict(dict)
    for subject, relation in unanswerable:
        if relation in relations_by_id and (subject, relation) not in uncertain:
            objects[subject][relation] = set()
    for triple in document.triples:
        if triple.relation in relations_by_id:
            objects[triple.subject].setdefault(triple.relation, set()).add(triple.object)
    return objects


def _get_word_indexes(text: TokenizedText, mention: Mention) -> WordIndexes:
    firsts, lasts = text.find_word_ranges(np.array(mention))
    return tuple(sorted({word for first, last in zip(firsts, lasts, strict=True) for word in range(first, last + 1)}))


def _select_in_window(mention_words: list[WordIndexes], window: Window) -> list[WordIndexes]:
    inside = (
        word_indexes
        for word_indexes in mention_words
        if window.start <= word_indexes[0] and word_indexes[-1] < window.end
    )
    return [tuple(word - window.start for word in word_indexes) for word_indexes in inside]


def plan_epoch(
    passages: Sequence[Passage], unanswerable_ratio: float, queries_per_step: int, rng: random.Random
) -> list[list[Passage]]:
    """Return each step's passages: every answerable query, and a sample of `unanswerable_ratio` times as many
    others.
    """
    answerable_count = sum(bool(query.mention_words) for passage in passages for query in passage.queries)
    unanswerable_count = sum(len(passage.queries) for passage in passages) - answerable_count
    keep_probability = unanswerable_ratio * answerable_count / max(unanswerable_count, 1)
    chunks = []
    for passage in passages:
        sampled = [query for query in passage.queries if query.mention_words or rng.random() < keep_probability]
        rng.shuffle(sampled)
        chunk_count = -(-len(sampled) // min(MAX_QUERIES_PER_PASSAGE, queries_per_step))
        chunks += [Passage(passage.words, sampled[index::chunk_count]) for index in range(chunk_count)]
    rng.shuffle(chunks)

    steps: list[list[Passage]] = []
    for chunk in chunks:
        if not steps or sum(len(passage.queries) for passage in steps[-1]) >= queries_per_step:
            steps.append([])
        steps[-1].append(chunk)
    return steps
