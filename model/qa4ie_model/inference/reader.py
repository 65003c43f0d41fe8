"""The pointer reader: prepares windows and mention groups, runs the network on each, and decodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qa4ie_model.devices import AnyDevice
from qa4ie_model.entities import MAX_STEP, TAG_COUNT, Entity
from qa4ie_model.inference.coreference import merge_mentions
from qa4ie_model.inference.decoding import Decoder, GroupScores
from qa4ie_model.inference.encoded import EncodedText, decode_typed_mentions
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.inference.runtimes.selection import create_runtime
from qa4ie_model.inference.threads import map_in_threads
from qa4ie_model.modeling.weights import Weights, load_weights
from qa4ie_model.preprocessing.antecedents import AntecedentTracker
from qa4ie_model.preprocessing.batches import Arrays, make_group_arrays, make_window_arrays
from qa4ie_model.preprocessing.mention_groups import MentionGroup, make_mention_groups
from qa4ie_model.preprocessing.text import FloatArray, TokenizedText
from qa4ie_model.preprocessing.windows import (
    MAX_PROMPTS,
    MAX_QUESTION_TOKENS,
    Prompts,
    Window,
    pack_prompts,
    split_into_windows,
)
from qa4ie_model.queries import Answer, Queries, TypedMention
from qa4ie_model.relations import QUESTION_RELATION, Question

# Called before each batch. A server sets it to let short requests pass a long one, or to raise and so drop the work.
before_batch_hook: ContextVar[Callable[[], None]] = ContextVar("before_batch_hook", default=lambda: None)

MIN_THREADED_WINDOWS = 4


class Reader:
    def __init__(self, weights: Weights, device: AnyDevice, *, exported: bool = False) -> None:
        """Takes ownership of the network. On a CPU, an `exported` reader is faster, after a slow first start."""
        self._added = weights.added and Reader(weights.added, device, exported=exported)
        self.version = weights.version
        self.relations = tuple(relation for relation in weights.relations if relation.id != QUESTION_RELATION.id)
        self.supports_questions = len(self.relations) < len(weights.relations)
        self._questions = [Question(r.id, r.label, r.question) for r in self.relations if r.question]
        self.relations += self._added.relations if self._added else ()
        self.threshold = weights.calibration.threshold
        self.capabilities = weights.capabilities
        self.vocabulary = weights.vocabulary
        self.device = device
        self._decoder = Decoder(weights.relations, weights.calibration)
        self._runtime = create_runtime(weights, device, exported=exported)

    @classmethod
    def load(cls, directory: Path, device: AnyDevice, *, exported: bool = False) -> "Reader":
        return cls(load_weights(directory), device, exported=exported)

    def encode(self, string: str) -> EncodedText:
        text = self.vocabulary.tokenize_text(string)
        encoded = EncodedText(
            text, [], [], _allocate_word_table(text, TAG_COUNT), _allocate_word_table(text, 1 + MAX_STEP)
        )
        antecedents, bare_windows = AntecedentTracker(text), split_into_windows(text)
        is_batched = self._runtime.prefers_batches and len(bare_windows) > MIN_THREADED_WINDOWS
        prefetched = self._prefetch_windows(text, bare_windows) if is_batched else {}
        # One at a time, because the names in a window decide what is carried into the next.
        for bare_window in bare_windows:
            window = antecedents.add_antecedent(bare_window, encoded.tags)
            states, tags, steps, *_ = prefetched.pop(window, None) or self._encode(text, window)
            encoded.windows.append(window)
            encoded.states.append(states)
            window.copy_probabilities(tags, encoded.tags)
            window.copy_probabilities(steps, encoded.steps)
        return encoded

    def _prefetch_windows(self, text: TokenizedText, bare_windows: list[Window]) -> dict[Window, Arrays]:
        """Encodes concurrently the windows that `encode` will probably need, predicting antecedents from bare ones."""

        def encode_all(windows: list[Window]) -> dict[Window, Arrays]:
            outputs = map_in_threads(partial(self._encode, text), windows, self._runtime.concurrency)
            return dict(zip(windows, outputs, strict=True))

        bare, tags, antecedents = (
            encode_all(bare_windows),
            _allocate_word_table(text, TAG_COUNT),
            AntecedentTracker(text),
        )
        for window, outputs in bare.items():
            window.copy_probabilities(outputs[1], tags)
        predicted = [antecedents.add_antecedent(window, tags) for window in bare_windows]
        prefetched = {window: bare.pop(window) for window in predicted if window in bare}
        bare.clear()
        return prefetched | encode_all([window for window in predicted if window not in prefetched])

    def fits_question(self, question: Question) -> bool:
        return len(self.vocabulary.tokenize_question(question.label, question.question)) <= MAX_QUESTION_TOKENS

    def ask(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        subjects: Iterable[int],
        questions: Sequence[Question],
        threshold: float,
    ) -> list[Answer]:
        """Answers `questions` for all `subjects`. A window that mentions one is encoded again, after the questions."""
        prompts = tuple(self.vocabulary.tokenize_question(q.label, q.question) for q in questions)
        subject_indexes = sorted(set(subjects))
        return [
            answer
            for part in pack_prompts(prompts, MAX_PROMPTS if "multiple_questions" in self.capabilities else 1)
            for answer in self._ask_in_one_pass(
                encoded, entities, subject_indexes, [q.id for q in questions[part]], prompts[part], threshold
            )
        ]

    def _ask_in_one_pass(
        self,
        encoded: EncodedText,
        entities: Sequence[Entity],
        subjects: list[int],
        question_ids: list[str],
        prompts: Prompts,
        threshold: float,
    ) -> list[Answer]:
        text, antecedents, asked = encoded.text, AntecedentTracker(encoded.text), set(subjects)
        # The first pass's tags, since the network never learned to tag after a question.
        windows = [antecedents.add_antecedent(window, encoded.tags) for window in split_into_windows(text, prompts)]
        question_pass = EncodedText(text, windows, [], encoded.tags, np.zeros_like(encoded.steps))
        selection = self._decoder.get_selection_inputs(threshold, questions=True)

        def read_window(groups: list[MentionGroup]) -> tuple[Window, FloatArray, list[GroupScores]]:
            window = windows[groups[0].window]
            # The states are not kept: for a book they would be a fifth of the memory.
            states, _, steps, _, prompt_states = self._encode(text, window)
            outputs = [self._run(Program.POINT, question_pass, g, states, prompt_states, *selection) for g in groups]
            return window, steps, [GroupScores(group, rows) for group, (rows,) in zip(groups, outputs, strict=True)]

        relevant = (
            g for g in make_mention_groups(text, windows, entities) if not asked.isdisjoint(g.entities.tolist())
        )
        by_window, scored = (list(groups) for _, groups in groupby(relevant, lambda group: group.window)), []
        for window, steps, scores in self._map(read_window, by_window, question_pass):
            window.copy_probabilities(steps, question_pass.steps)
            scored += scores
        return self._decoder.decode_question_answers(question_pass, entities, subjects, question_ids, scored, threshold)

    def find_typed_mentions(self, encoded: EncodedText, labels: Sequence[str]) -> list[TypedMention]:
        """Returns the mentions of the entity types that `labels` describe, in text order and without overlaps."""
        text, prompts = encoded.text, tuple(map(self.vocabulary.tokenize_label, labels))
        tags = np.zeros((len(text.words), len(labels), 3), np.float32)
        for part in pack_prompts(prompts):
            windows, table = split_into_windows(text, prompts[part]), _allocate_word_table(text, 3 * len(prompts[part]))
            for window, outputs in zip(windows, self._map(partial(self._encode, text), windows, encoded), strict=True):
                window.copy_probabilities(outputs[3].reshape(len(window), -1), table)
            tags[:, part] = table.reshape(tags[:, part].shape)
        return decode_typed_mentions(text, tags)

    def merge_mentions(self, encoded: EncodedText, mentions: Sequence[Entity]) -> list[Entity]:
        """Groups entities of one mention each, given in the order of the text, into whole entities."""

        def score_groups() -> Iterator[tuple[MentionGroup, FloatArray]]:
            for group, (same,) in self._run_all(Program.SCORE_COREFERENCE, encoded, mentions):
                yield group, same[: len(group.first), : len(group.first)]

        return merge_mentions(encoded.text.string, mentions, score_groups())

    def answer(
        self, encoded: EncodedText, entities: Sequence[Entity], queries: Sequence[Queries], threshold: float
    ) -> list[Answer]:
        """Answers each query any number of times, most confident first; no answer is an abstention."""
        no_prompts = np.zeros((1, encoded.states[0].shape[1] if encoded.states else 0), np.float32)
        inputs = no_prompts, *self._decoder.get_selection_inputs(threshold)
        pointed = self._run_all(Program.POINT, encoded, entities, inputs)
        scored = (GroupScores(group, *tables) for group, tables in pointed)
        answers = self._decoder.decode_answers(encoded, entities, queries, scored, threshold)
        if self._added and self._added._is_asked(queries):
            answers += self._added._answer_added(encoded, entities, queries, threshold)
        return sorted(answers, key=lambda answer: -answer.confidence)

    def _answer_added(
        self, encoded: EncodedText, entities: Sequence[Entity], queries: Sequence[Queries], threshold: float
    ) -> list[Answer]:
        """Answers the relations that this reader adds to the one that encoded the text."""
        if not self._questions:
            return self.answer(self.encode(encoded.text.string), entities, queries, threshold)
        asked = {(query.subject, relation.id) for query in queries for relation in query.proposal.relations}
        # Always all questions, as in training, so that an answer does not depend on the request's other relations.
        answers = self.ask(encoded, entities, (query.subject for query in queries), self._questions, threshold)
        answers = [answer for answer in answers if (answer.subject, answer.relation) in asked]
        if self._added and self._added._is_asked(queries):
            answers += self._added._answer_added(encoded, entities, queries, threshold)
        return answers

    def _is_asked(self, queries: Sequence[Queries]) -> bool:
        asked = {relation.id for proposal in {query.proposal for query in queries} for relation in proposal.relations}
        return any(relation.id in asked for relation in self.relations)

    def _encode(self, text: TokenizedText, window: Window) -> Arrays:
        before_batch_hook.get()()
        states, *tables, type_tags, prompts = self._runtime.run(
            Program.ENCODE, make_window_arrays(text, window, self.vocabulary)
        )
        prompt_count = max(len(window.prompts), 1)
        tables = [table[: len(window)] for table in (*tables, type_tags[:, :prompt_count])]
        return [states, *tables, prompts[:prompt_count]]

    def _run(self, program: Program, encoded: EncodedText, group: MentionGroup, *inputs: NDArray[Any]) -> Arrays:
        before_batch_hook.get()()
        return self._runtime.run(
            program, (*inputs, *make_group_arrays(encoded.text, encoded.windows[group.window], group))
        )

    def _run_all(
        self, program: Program, encoded: EncodedText, entities: Sequence[Entity], inputs: Arrays = ()
    ) -> Iterator[tuple[MentionGroup, Arrays]]:
        def run(group: MentionGroup) -> tuple[MentionGroup, Arrays]:
            return group, self._run(program, encoded, group, encoded.states[group.window], *inputs)

        return self._map(run, make_mention_groups(encoded.text, encoded.windows, entities), encoded)

    def _map[T, U](self, function: Callable[[T], U], items: Iterable[T], encoded: EncodedText) -> Iterator[U]:
        is_long = len(encoded.windows) > MIN_THREADED_WINDOWS
        return map_in_threads(function, items, self._runtime.concurrency) if is_long else map(function, items)


def _allocate_word_table(text: TokenizedText, width: int) -> FloatArray:
    return np.zeros((len(text.words), width), np.float32)
