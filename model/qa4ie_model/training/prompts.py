"""Chooses the questions or entity types that precede a training document."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.labels import concatenate_documents
from qa4ie_model.entities import Entity, Span
from qa4ie_model.preprocessing.text import Vocabulary
from qa4ie_model.preprocessing.windows import MAX_PROMPTS, pack_prompts
from qa4ie_model.relations import Question
from qa4ie_model.training.examples import tokenize_prompts
from qa4ie_model.training.questions import assign_question_id

_PROMPT_COUNT_WEIGHTS = [6, 3, 2, 2, 1.5, 1, 1, 1, 1, 1.5, 0.5, 0.5]  # for 1 to MAX_PROMPTS


def sample_prompt_count(rng: random.Random) -> int:
    return rng.choices(range(1, MAX_PROMPTS + 1), _PROMPT_COUNT_WEIGHTS)[0]


def get_questions(document: LabelledDocument) -> tuple[Question, ...]:
    return (document.question,) if document.question else document.questions


def combine_questions(
    rows: Sequence[LabelledDocument], corpus: Sequence[LabelledDocument], rng: random.Random
) -> LabelledDocument:
    """Join rows that have their own questions, and add unanswered questions from the rest of `corpus`."""
    document = concatenate_documents([assign_question_id(row, f"?{index}") for index, row in enumerate(rows)])
    count = max(sample_prompt_count(rng), len(rows))
    own = rng.sample(document.questions, min(count + 1, len(document.questions)))
    own_texts = {text for question in document.questions for text in (question.label, question.question) if text}
    others = [
        replace(question, id=f"unanswered{index}")
        for index, row in enumerate(rng.choices(corpus, k=max(count - len(own), 0)))
        for question in get_questions(row)[:1]
        if own_texts.isdisjoint((question.label, question.question))
    ]
    questions = rng.sample([*own, *others], len(own) + len(others))
    if rng.random() < 0.1:
        questions = [replace(question, label="") for question in questions]
    return replace(document, questions=tuple(questions))


@cache
def _load_type_labels() -> dict[str, list[str]]:
    lines = Path(__file__).with_name("type_labels.txt").read_text(encoding="utf-8").splitlines()
    return {name: labels.split(" | ") for name, _, labels in (line.partition(": ") for line in lines)}


def select_entity_types(
    document: LabelledDocument, corpus: Sequence[LabelledDocument], rng: random.Random
) -> LabelledDocument:
    """Return `document` with some of its entity types and some absent ones from `corpus`, under natural labels."""
    known_labels, count = _load_type_labels(), sample_prompt_count(rng)
    types = dict(rng.sample(document.entity_types, min(rng.randint(1, count + 1), len(document.entity_types))))
    own_words = {word for label, _ in document.entity_types for word in label.split()}
    for row in rng.choices(corpus, k=max(count - len(types), not types)):
        if row.entity_types and own_words.isdisjoint((label := rng.choice(row.entity_types)[0]).split()):
            types[label] = ()
    labelled: list[tuple[str, tuple[Span, ...]]] = [
        (label, spans)
        for name, spans in rng.sample(list(types.items()), len(types))
        if (label := rng.choice(known_labels.get(name, [name]))) != "-"
    ]
    # One placeholder mention, because an example is a mention group.
    entities = (Entity("MISC", (((0, 1),),)),) if labelled else ()
    return LabelledDocument(document.text, entities=entities, entity_types=tuple(labelled))


def limit_prompts(document: LabelledDocument, vocabulary: Vocabulary) -> LabelledDocument:
    """Drop the prompts that do not fit in one pass."""
    kept = next(pack_prompts(tokenize_prompts(document, vocabulary)), slice(0))
    return replace(document, questions=document.questions[kept], entity_types=document.entity_types[kept])
