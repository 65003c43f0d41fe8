"""Prepares a stage's documents: reads or generates, filters and relabels them."""

import hashlib
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import torch

from qa4ie_model.data.annotations import read_annotations, read_texts
from qa4ie_model.data.corpus import LabelledDocument, parse_document, read_corpus, write_corpus
from qa4ie_model.data.labels import add_implied_triples
from qa4ie_model.devices import get_reader_concurrency
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.reader import Reader
from qa4ie_model.inference.threads import map_in_threads
from qa4ie_model.modeling.weights import load_weights
from qa4ie_model.training.augmentation import augment_documents
from qa4ie_model.training.augmentation.sampler import QuestionSampler
from qa4ie_model.training.augmentation.wikidata import WikidataResources
from qa4ie_model.training.checkpoints import hash_file
from qa4ie_model.training.missing_labels import collect_known_answers
from qa4ie_model.training.progress import ProgressReporter
from qa4ie_model.training.pseudo_labels import add_pseudo_labels
from qa4ie_model.training.questions import QuestionTemplates, read_squad_questions
from qa4ie_model.training.recipe import DataSource, QuestionResources
from qa4ie_model.training.synthetic import generate_rows

MIN_DOCUMENTS_TO_EXPORT = 300  # fewer are relabelled faster without an ONNX export
# The settings that do not change a source's documents, only how they are sampled.
_SAMPLING_SETTINGS = (
    *("passes", "until", "unlisted_weight", "max_joined_rows", "distil", "inferred", "questions_per_document"),
    *("name_swap_probability", "entity_type_probability"),
)

Documents = list[LabelledDocument]


@dataclass(frozen=True, kw_only=True)
class SourceLoader:
    """Loads sources without the validation and test documents. Stages that share a source prepare it once."""

    held_out: Sequence[LabelledDocument]
    excluded_ids: frozenset[str]
    excluded_relations: dict[str, str]  # the labels, by id, of the relations that are excluded from training
    questions: QuestionResources | None
    data_directory: Path
    device: torch.device
    cache_directory: Path  # holds the generated and relabelled documents
    reporter: ProgressReporter
    _rows: dict[DataSource, Documents] = field(default_factory=dict)
    _prepared: dict[str, Documents] = field(default_factory=dict)

    def load(self, sources: Sequence[DataSource], reader_directory: Path | None) -> list[Documents]:
        """Return the training documents of each source. The reader in `reader_directory` relabels them.

        Raises:
            ModelError: A file is invalid, or a source needs a reader or question resources that are missing.
        """
        defaults = {name: getattr(DataSource(), name) for name in _SAMPLING_SETTINGS}
        sources = [replace(source, **defaults) for source in sources]
        selections = [self._select(replace(source, augmentations_per_row=0)) for source in sources]
        known_answers = collect_known_answers(row for rows in selections for row in rows)
        training_texts: set[str] = set()
        corpora = []
        for source, rows in zip(sources, selections, strict=True):
            if source.sparse:  # an earlier source has better labels for a text that it shares
                rows = [row for row in rows if row.text not in training_texts]
            training_texts.update(row.text for row in rows)
            if source.relabel and rows:
                rows = self._relabel(rows, replace(source, augmentations_per_row=0), reader_directory, known_answers)
            if source.augmentations_per_row:
                rows = self._augment(rows, source)
            corpora.append(rows)
        return corpora

    @cached_property
    def templates(self) -> QuestionTemplates:
        return QuestionTemplates.read(self._question_resources, frozenset(self.excluded_relations))

    @property
    def _question_resources(self) -> QuestionResources:
        if self.questions is None:
            raise ModelError("A source sets `questions` or `drills`, but the recipe has no [questions] table.")
        return self.questions

    @cached_property
    def _wikidata(self) -> WikidataResources:
        return WikidataResources.read(self._question_resources, self.excluded_relations)

    def _select(self, source: DataSource) -> Documents:
        if source not in self._rows:
            validation_texts = {document.text for document in self.held_out}
            rows = [
                row
                for row in self._read_rows(source)
                if row.text not in validation_texts
                and row.id not in self.excluded_ids
                and not (source.exclude_ids and re.search(source.exclude_ids, row.id))
                and self.excluded_relations.keys().isdisjoint(_get_row_relations(row))
            ]
            self._rows[source] = list(map(add_implied_triples, _select_rows(rows, source)))[: source.max_rows or None]
        return self._rows[source]

    def _read_rows(self, source: DataSource) -> Documents:
        path = Path(source.path)
        if source.annotations:
            return read_annotations(source.annotations, self.data_directory)
        if source.synthetic_rows:
            rows = generate_rows(path if source.path else None, source.synthetic_rows, 0, contrasts=source.contrasts)
            return self._load_cached(source, "", lambda: map(parse_document, rows))
        if not source.supervised and source.relabel:
            return [LabelledDocument(text, id_) for id_, text in read_texts(path).items()]
        return list(read_squad_questions(path)) if source.squad else read_corpus(path)

    def _relabel(
        self, rows: Documents, source: DataSource, directory: Path | None, known_answers: frozenset[tuple[str, str]]
    ) -> Documents:
        if directory is None:
            raise ModelError(f"{source.path} cannot be relabelled in the first stage: there is no reader yet.")
        weights = load_weights(directory)

        def relabel_rows() -> Iterator[LabelledDocument]:
            exported = len(rows) >= MIN_DOCUMENTS_TO_EXPORT
            reader = Reader(weights, self.device, exported=exported)
            labelled = {triple.relation for row in rows for triple in row.triples}
            return map_in_threads(
                lambda row: add_implied_triples(add_pseudo_labels(row, reader, source, labelled, known_answers)),
                self.reporter.track(f"relabelling {Path(source.path).name}", rows),
                get_reader_concurrency(self.device) if exported else 1,
            )

        return self._load_cached(source, weights.version + _hash_texts(rows), relabel_rows)

    def _augment(self, rows: Documents, source: DataSource) -> Documents:
        def generate_questions() -> Iterator[LabelledDocument]:
            sampler = QuestionSampler(self.templates, self._wikidata)
            return augment_documents(rows, sampler, source.augmentations_per_row)

        return self._load_cached(source, _hash_texts(rows), generate_questions)

    def _load_cached(
        self, source: DataSource, inputs: str, build: Callable[[], Iterable[LabelledDocument]]
    ) -> Documents:
        """Return the result of `build`, which depends only on `source` and on what `inputs` identifies."""
        settings = replace(source, path=source.path and hash_file(Path(source.path)))
        key = hashlib.sha256(f"{settings} {inputs}".encode()).hexdigest()[:16]
        path = self.cache_directory / f"{key}.jsonl"
        if key not in self._prepared:
            if not path.exists():
                self.cache_directory.mkdir(parents=True, exist_ok=True)
                write_corpus(build(), path)
            self._prepared[key] = read_corpus(path) if path.stat().st_size else []
        return self._prepared[key]


def _hash_texts(rows: Documents) -> str:
    return hashlib.sha256("\0".join(row.text for row in rows).encode()).hexdigest()


def _get_row_relations(row: LabelledDocument) -> list[str]:
    return [triple.relation for triple in row.triples] + [relation for _, relation in row.unanswerable]


def _select_rows(rows: Documents, source: DataSource) -> Iterator[LabelledDocument]:
    """Yield the rows that pass the source's relation filter and limit for each relation, in a random order."""
    row_counts: Counter[str] = Counter()
    only, limit = source.only_relations, source.max_rows_per_relation
    for row in random.Random(0).sample(rows, len(rows)):
        relations = [relation for relation in _get_row_relations(row) if not only or relation in only]
        if not (only or limit) or any(row_counts[relation] < (limit or len(rows)) for relation in relations):
            row_counts.update(set(relations))
            yield row
