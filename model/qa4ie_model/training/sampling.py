"""Draws a stage's examples from its sources, in chunks that loader workers build independently."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from torch.utils.data import Dataset

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.labels import concatenate_documents
from qa4ie_model.preprocessing.batches import LENGTH_STEP, count_tokens, split_by_budget
from qa4ie_model.preprocessing.text import IntArray, Vocabulary
from qa4ie_model.preprocessing.windows import MAX_WINDOW_TOKENS
from qa4ie_model.training.collation import Row, TrainingBatch, collate_examples
from qa4ie_model.training.examples import SupervisionConfig, build_examples, tokenize_prompts
from qa4ie_model.training.name_swaps import NameSwapper
from qa4ie_model.training.prompts import (
    combine_questions,
    get_questions,
    limit_prompts,
    sample_prompt_count,
    select_entity_types,
)
from qa4ie_model.training.questions import QuestionTemplates, add_relation_questions
from qa4ie_model.training.recipe import DataSource

STEPS_PER_CHUNK = 12  # a chunk's examples are sorted by length, so that a batch has little padding
MIN_ROW_TOKENS = 40  # bounds a batch's row count, and with it the padded answer grids
LOWER_CASE_PROBABILITY = 0.04
UPPER_CASE_PROBABILITY = 0.02
_CHARACTERS_PER_TOKEN = 4.2
_MEAN_PROMPT_TOKENS = 50


@dataclass(frozen=True, eq=False)
class Corpus:
    source: DataSource
    documents: Sequence[LabelledDocument]
    supervision: SupervisionConfig

    @property
    def draw_count(self) -> int:
        return math.ceil(len(self.documents) * self.source.passes * (1 + self.source.questions_per_document))

    @cached_property
    def has_questions(self) -> bool:
        return any(map(get_questions, self.documents))

    def estimate_tokens(self) -> float:
        source = self.source
        text_tokens = sum(len(d.text) for d in self.documents) / _CHARACTERS_PER_TOKEN / max(len(self.documents), 1)
        prompt_rate = min(self.has_questions + source.entity_type_probability + source.questions_per_document, 1)
        return self.draw_count * (text_tokens + prompt_rate * _MEAN_PROMPT_TOKENS)


class ChunkDataset(Dataset[list[TrainingBatch]]):
    """Spreads each source's passes evenly over its `until` fraction. A chunk depends only on its index and the seed."""

    def __init__(
        self,
        corpora: Sequence[Corpus],
        vocabularies: Sequence[Vocabulary],
        templates: QuestionTemplates | None,
        tokens_per_step: int,
        seed: int,
    ) -> None:
        """`vocabularies` has the student's, and the teacher's if there is one."""
        self._corpora, self._vocabularies, self._templates = corpora, vocabularies, templates
        self._tokens_per_step, self._seed = tokens_per_step, seed
        token_count = sum(corpus.estimate_tokens() for corpus in corpora)
        self._chunk_count = max(round(token_count / tokens_per_step / STEPS_PER_CHUNK), 1)
        self._swapper = NameSwapper(d for c in corpora if c.source.name_swap_probability for d in c.documents)
        # Text without labels borrows its prompts from the documents that have their own.
        self._prompted = [d for c in corpora for d in c.documents if d.questions and d.entity_types]
        self._get_order = lru_cache(maxsize=2 * len(corpora))(self._shuffle_pass)

    def __len__(self) -> int:
        return self._chunk_count

    def __getitem__(self, index: int) -> list[TrainingBatch]:
        rng = random.Random(f"{self._seed}/{index}")
        rows = [
            row
            for corpus_index, corpus in enumerate(self._corpora)
            for document in self._draw_documents(corpus_index, index, rng)
            for row in self._build_rows(document, corpus.supervision)
        ]
        rows.sort(key=lambda row: row.token_count)
        sizes = [max(math.ceil(row.token_count / LENGTH_STEP) * LENGTH_STEP, MIN_ROW_TOKENS) for row in rows]
        parts = list(split_by_budget(sizes, self._tokens_per_step))
        return [collate_examples(rows[part], self._vocabularies) for part in rng.sample(parts, len(parts))]

    def _shuffle_pass(self, corpus_index: int, pass_index: int) -> IntArray:
        rng = np.random.default_rng([abs(self._seed), corpus_index, pass_index])
        return rng.permutation(len(self._corpora[corpus_index].documents))

    def _draw_documents(self, corpus_index: int, chunk: int, rng: random.Random) -> Iterator[LabelledDocument]:
        corpus = self._corpora[corpus_index]
        source, size = corpus.source, len(corpus.documents)
        chunk_count = max(self._chunk_count * source.until, 1)
        first, last = (round(corpus.draw_count * min(end / chunk_count, 1)) for end in (chunk, chunk + 1))
        rows = [
            corpus.documents[self._get_order(corpus_index, draw // size)[draw % size]] for draw in range(first, last)
        ]
        while rows:
            # Half of the groups are one row, since users send single sentences too.
            row_count = rng.choice([1, rng.randint(1, source.max_joined_rows)])
            yield _change_case(self._build_document(rows[-row_count:], corpus, rng), rng)
            del rows[-row_count:]

    def _build_document(self, rows: list[LabelledDocument], corpus: Corpus, rng: random.Random) -> LabelledDocument:
        source = corpus.source
        if rng.random() < source.entity_type_probability:
            document = select_entity_types(rows[0], corpus.documents if source.supervised else self._prompted, rng)
            return limit_prompts(document, self._vocabularies[0])
        if corpus.has_questions:
            document = combine_questions(rows, corpus.documents, rng)
        else:
            document = concatenate_documents(rows)
            if self._templates and rng.random() * (1 + source.questions_per_document) > 1:
                document = add_relation_questions(document, self._templates, sample_prompt_count(rng), rng)
                if not source.supervised and self._prompted and rng.random() < 0.5:
                    document = combine_questions([replace(document, questions=())], self._prompted, rng)
        if rng.random() < source.name_swap_probability:
            document = self._swapper.swap_names(document, rng)
        return limit_prompts(replace(document, entity_types=()), self._vocabularies[0])

    def _build_rows(self, document: LabelledDocument, supervision: SupervisionConfig) -> Iterator[Row]:
        student, *teachers = self._vocabularies
        teacher_inputs = [(v.tokenize_text(document.text), tokenize_prompts(document, v)) for v in teachers]
        for example in build_examples(document, student, supervision):
            # Word boundaries do not depend on the tokenizer, so the teacher reads the same window.
            windows = [
                (example.text, example.window),
                *((text, replace(example.window, prompts=prompts)) for text, prompts in teacher_inputs),
            ]
            if (token_count := max(count_tokens(*pair) for pair in windows)) <= MAX_WINDOW_TOKENS + 2:
                yield Row(example, windows, token_count)


def _change_case(document: LabelledDocument, rng: random.Random) -> LabelledDocument:
    draw, text = rng.random(), document.text
    text = (
        text.lower() if draw < LOWER_CASE_PROBABILITY else text.upper() if draw > 1 - UPPER_CASE_PROBABILITY else text
    )
    return replace(document, text=text) if len(text) == len(document.text) else document
