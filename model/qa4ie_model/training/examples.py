"""The training targets of each mention group of a labelled document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import MAX_STEP, NAME_TYPES, VALUE, Mention, Span
from qa4ie_model.preprocessing.mention_groups import MentionGroup, make_mention_groups
from qa4ie_model.preprocessing.text import FloatArray, IntArray, TokenizedText, Vocabulary
from qa4ie_model.preprocessing.windows import Prompts, Window, split_into_windows
from qa4ie_model.relations import QUESTION_RELATION, SPAN_QUALIFIERS, Relation, get_word_relation_indexes
from qa4ie_model.training.stated import MAX_STATED_GAPS, is_probably_stated

IGNORED = -100
# In a grid of answers, a negative value is minus the probability that the cell is true. Any other value is the cell's
# weight as a negative example.
TRUE = -1.0
MIN_QUESTION_WEIGHT = 0.25  # of an unlisted answer to a question
UNSEEN_RELATION_WEIGHT = 0.01  # of an unlisted answer to one of `unseen_relations`
UNSTATED_WEIGHT = 0.05  # of a fact that is not stated, as a negative example of inference
CONVENTION_WEIGHT = 0.3  # of a negative example whose positive counterparts are mostly ignored


@dataclass(frozen=True, kw_only=True)
class SupervisionConfig:
    """What one source's labels cover."""

    relations: Sequence[Relation]
    unlisted_weight: float
    labels_all_names: bool
    labels_word_answers: bool
    sparse: bool = False
    supervised: bool = True
    distil: bool = False
    inferred: bool = False  # the source labels facts that the text only suggests
    inferred_relations: frozenset[str] = frozenset()  # those that any such source of the stage labels
    unseen_relations: frozenset[str] = frozenset()  # often stated in the source's texts, but never labelled
    qualifier_keys: frozenset[str] = frozenset()

    @cached_property
    def columns(self) -> dict[str, int]:
        return {r.id: index for index, r in enumerate(self.relations) if r.id != QUESTION_RELATION.id}

    @cached_property
    def word_columns(self) -> list[int]:
        return get_word_relation_indexes(self.relations)

    @cached_property
    def column_weights(self) -> FloatArray:
        """For each relation: the weight of an unlisted answer, whether near misses count, and the factors of a negative
        example in the stated and the inferred grid. [4, relations]"""
        rows = [
            (
                UNSEEN_RELATION_WEIGHT if r.id in self.unseen_relations else self.unlisted_weight,
                r.id not in self.unseen_relations,
                CONVENTION_WEIGHT if self.inferred and r.id in MAX_STATED_GAPS else 1,
                (1 if self.inferred else UNSTATED_WEIGHT) if r.id in self.inferred_relations else 0,
            )
            if r.id != QUESTION_RELATION.id
            else (0, 0, 0, 0)
            for r in self.relations
        ]
        return np.array(rows, np.float32).T


class Targets(NamedTuple):
    """A column is a relation, or past those, a prompt. An answer grid is built from its cells on the device."""

    tags: IntArray  # [words]
    steps: IntArray  # [words]
    type_tags: NDArray[np.int8]  # [words, prompts]
    coreference: NDArray[np.int8]  # [mentions, mentions] 1, 0 or IGNORED
    evidence: NDArray[np.int8]  # [subjects, objects, sentences] 1, 0 or IGNORED
    query_weights: FloatArray  # [subjects, columns] of an unlisted answer
    column_weights: FloatArray  # [4, columns]: near misses, the stated grid, the inferred grid, the word grid's limit
    entity_cells: FloatArray  # [cells, 5]: subject, object, column, and its value in the stated and the inferred grid
    word_cells: FloatArray  # [cells, 4]: subject, word, word column, value
    # [answers, 5 + 2 * SPAN_QUALIFIERS]: subject, object, column, whether the object is a word, former, and up to two
    # first words for each key: -1 is none, and IGNORED is not labelled.
    qualifiers: IntArray


@dataclass(frozen=True, slots=True)
class Example:
    """One mention group. The window's prompts are the document's questions, else its entity types."""

    document: LabelledDocument
    text: TokenizedText
    window: Window
    group: MentionGroup
    supervision: SupervisionConfig

    @property
    def tags_types(self) -> bool:
        return bool(self.window.prompts) and not self.document.questions

    def build_targets(self) -> Targets:
        document, supervision = self.document, self.supervision
        rows = {entity: row for row, entity in enumerate(self.group.entities.tolist())}
        columns = self._get_columns() if supervision.supervised else {}
        is_plain = supervision.supervised and not self.window.prompts
        runs = [
            [run for mention in entity.mentions if (run := self._find_runs(mention))] for entity in document.entities
        ]
        entity_cells, word_cells, qualifiers = self._build_cells(rows, columns, runs)
        coreference = np.where(self.group.owner[:, None] == self.group.owner, 1, 0).astype(np.int8)
        # Labellers often leave equal names apart, and decoding merges them anyway.
        coreference[self.group.similarity_features[..., 0] & (coreference == 0)] = IGNORED
        np.fill_diagonal(coreference, IGNORED)
        return Targets(
            self._build_tags(runs) if is_plain else np.full(len(self.window), IGNORED),
            self._build_steps(runs) if columns else np.full(len(self.window), IGNORED),
            self._build_type_tags(),
            coreference if is_plain and supervision.labels_all_names else np.full_like(coreference, IGNORED),
            self._build_evidence(rows if columns else {}),
            *self._build_weights(rows, columns),
            entity_cells,
            word_cells,
            qualifiers,
        )

    def _get_columns(self) -> dict[str, int]:
        """With prompts, only their columns are trained; without, only the relations'."""
        if not self.window.prompts:
            return self.supervision.columns
        return {q.id: index for index, q in enumerate(self.document.questions, len(self.supervision.relations))}

    def _find_runs(self, mention: Mention) -> list[range]:
        """Return the mention's fragments as words of the window; none unless it is wholly inside."""
        text, start = self.text, self.window.start
        runs = [
            range(int(text.ends.searchsorted(a, "right")) - start, int(text.starts.searchsorted(b)) - start)
            for a, b in mention
        ]
        return runs if all(runs) and runs[0].start >= 0 and runs[-1].stop <= len(self.window) else []

    def _find_spans(self, spans: Sequence[Span]) -> list[range]:
        return [run for span in spans for run in self._find_runs((span,))]

    def _build_tags(self, runs: list[list[list[range]]]) -> IntArray:
        tags = np.full(len(self.window), 0 if self.supervision.labels_all_names else IGNORED)
        typed_runs = [
            (fragments[0], entity.type)
            for entity, mentions in zip(self.document.entities, runs, strict=True)
            if entity.type in NAME_TYPES
            for fragments in mentions
        ]
        # Of two nested mentions, the outer one is written last.
        for run, type_ in sorted(typed_runs, key=lambda pair: len(pair[0])):
            begins = 1 + NAME_TYPES.index(type_)
            tags[run.start : run.stop] = [begins] + [begins + len(NAME_TYPES)] * (len(run) - 1)
        return tags

    def _build_type_tags(self) -> NDArray[np.int8]:
        tags = np.full((len(self.window), max(len(self.window.prompts), 1)), IGNORED, np.int8)
        if self.tags_types and self.supervision.supervised:
            for column, (_, spans) in zip(tags.T, self.document.entity_types, strict=True):
                column[:] = 0
                for run in sorted(self._find_spans(spans), key=len):
                    column[run.start : run.stop] = [1] + [2] * (len(run) - 1)
        return tags

    def _build_steps(self, runs: list[list[list[range]]]) -> IntArray:
        steps = np.full(len(self.window), IGNORED)
        qualifier_runs = self._find_spans([span for t in self.document.triples for _, span in t.qualifiers or ()])
        for is_name, mentions in [
            *((entity.type != VALUE, mentions) for entity, mentions in zip(self.document.entities, runs, strict=True)),
            (False, [[run] for run in qualifier_runs]),
        ]:
            for fragments in mentions:
                words = [word for run in fragments for word in run]
                # The tagger already continues a name, so only its last word and its jumps are trained.
                for word, following in pairwise([*words, words[-1]]):
                    if (not is_name or following != word + 1) and 0 <= following - word <= MAX_STEP:
                        steps[word] = following - word
        return steps

    def _build_weights(self, rows: dict[int, int], columns: dict[str, int]) -> tuple[FloatArray, FloatArray]:
        document, supervision = self.document, self.supervision
        relation_count = len(supervision.relations)
        table = np.zeros((4, relation_count + max(len(self.window.prompts), 1)), np.float32)
        if columns and self.window.prompts:
            table[0, relation_count:] = max(supervision.unlisted_weight, MIN_QUESTION_WEIGHT)
            table[1:3, relation_count:] = 1
        elif columns:
            table[:, :relation_count] = supervision.column_weights
        weights = np.tile(table[0], (len(rows), 1))
        labelled = [row for entity, row in rows.items() if document.subject in (None, entity)]
        weights[np.ix_(labelled, [columns[relation] for relation in document.exhaustive if relation in columns])] = 1
        for subject, relation in document.unanswerable:
            if subject in rows and relation in columns:
                weights[rows[subject], columns[relation]] = 1
        word_limits = np.ones_like(table[0]) if supervision.labels_word_answers else table[0]
        return weights, np.vstack([table[1:], word_limits])

    def _build_cells(
        self, rows: dict[int, int], columns: dict[str, int], runs: list[list[list[range]]]
    ) -> tuple[FloatArray, FloatArray, IntArray]:
        document, supervision = self.document, self.supervision
        word_columns = [*supervision.word_columns, *(columns.values() if self.window.prompts else ())]
        entity_cells: dict[tuple[int, int, int], tuple[float, float]] = {}
        word_cells: dict[tuple[int, int, int], float] = {}
        qualifiers = []
        for triple, value in [
            *((t, -t.probability) for t in document.uncertain),
            *((t, TRUE) for t in document.triples),
        ]:
            if triple.subject not in rows or triple.relation not in columns:
                continue
            subject, column, objects = rows[triple.subject], columns[triple.relation], []
            if triple.object in rows:
                is_stated = not supervision.inferred or is_probably_stated(document, triple)
                entity_cells[subject, rows[triple.object], column] = value * is_stated, value
                objects = [(rows[triple.object], False)]
            elif document.entities[triple.object].type == VALUE and column in word_columns:
                objects = [(fragments[0].start, True) for fragments in runs[triple.object]]
                word_cells |= {(subject, word, word_columns.index(column)): value for word, _ in objects}
            if value == TRUE and triple.qualifiers is not None:
                labels = self._label_qualifiers(triple)
                qualifiers += [(subject, object_, column, is_word, *labels) for object_, is_word in objects]
        return (
            np.array([(*cell, *values) for cell, values in entity_cells.items()], np.float32).reshape(-1, 5),
            np.array([(*cell, value) for cell, value in word_cells.items()], np.float32).reshape(-1, 4),
            np.array(qualifiers, np.int64).reshape(-1, 5 + 2 * len(SPAN_QUALIFIERS)),
        )

    def _label_qualifiers(self, triple: LabelledTriple) -> list[int]:
        keys = self.supervision.qualifier_keys
        labels = [triple.former if "former" in keys else IGNORED]
        for key in SPAN_QUALIFIERS:
            runs = self._find_spans([span for name, span in triple.qualifiers or () if name == key])
            labels += [*(run.start for run in runs), -1, -1][:2] if key in keys else [IGNORED] * 2
        return labels

    def _build_evidence(self, rows: dict[int, int]) -> NDArray[np.int8]:
        sentences, entity_count = self.text.sentence[self.window.start : self.window.end], len(self.group.entities)
        evidence = np.full((entity_count, entity_count, sentences[-1] - sentences[0] + 1), IGNORED, np.int8)
        for triple in self.document.triples:
            if triple.evidence and triple.subject in rows and triple.object in rows:
                pair = evidence[rows[triple.subject], rows[triple.object]]
                np.maximum(pair, 0, out=pair)
                for run in self._find_spans(triple.evidence):
                    pair[sentences[run.start] - sentences[0] : sentences[run.stop - 1] + 1 - sentences[0]] = 1
        return evidence


def tokenize_prompts(document: LabelledDocument, vocabulary: Vocabulary) -> Prompts:
    if document.questions:
        return tuple(vocabulary.tokenize_question(q.label, q.question) for q in document.questions)
    return tuple(vocabulary.tokenize_label(label) for label, _ in document.entity_types)


def build_examples(
    document: LabelledDocument, vocabulary: Vocabulary, supervision: SupervisionConfig
) -> Iterator[Example]:
    text = vocabulary.tokenize_text(document.text)
    windows = split_into_windows(text, tokenize_prompts(document, vocabulary))
    for group in make_mention_groups(text, windows, document.entities):
        yield Example(document, text, windows[group.window], group, supervision)
