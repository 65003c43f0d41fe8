"""Validates a dataset against the evaluation options before any work starts."""

from collections.abc import Iterator
from dataclasses import replace

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.evaluation.datasets import Dataset
from qa4ie.evaluation.labels import Labels, get_labelled_relations
from qa4ie.evaluation.options import EvaluationOptions, MatchMode, Setting
from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.relations import CustomRelation


class EvaluationTask:
    """A dataset with its evaluation options.

    Raises:
        InputError: `options` does not suit `dataset`, or `dataset` has no labels to score.
    """

    def __init__(self, dataset: Dataset, options: EvaluationOptions, ontology: Ontology) -> None:
        self.dataset, self.options, self.ontology = dataset, options, _add_questions(ontology, dataset)
        documents = dataset.documents
        self.question_ids = {document.question.id for document in documents if document.question}
        self.labelled_relations = set[str]().union(*map(get_labelled_relations, documents))
        self.requested_relations = (
            None if options.relations is None else set(map(self._resolve_relation, options.relations))
        )
        self.has_links = not options.setting.names_subjects and any(
            entity.kb_id for document in documents for entity in document.entities
        )
        self.includes_inferred = dataset.labels_inferred_facts if options.inferred is None else options.inferred
        self._validate()

    def iterate_labels(self) -> Iterator[Labels]:
        """Yield the labels of each document. A document without an id gets its 1-based number."""
        # If only links are labelled, no relation is scored.
        scored_relations = self.requested_relations if self.labelled_relations else set()
        for number, document in enumerate(self.dataset.documents, 1):
            yield Labels(replace(document, id=document.id or f"#{number}"), scored_relations)

    def _resolve_relation(self, name: str) -> str:
        return name if name in self.labelled_relations else self.ontology.get_relation_id(name)

    def _validate(self) -> None:
        name, setting = self.dataset.name, self.options.setting
        if len(self.labelled_relations) > limits.MAX_RELATIONS:
            detail = (
                f"{name} has {len(self.labelled_relations):,} relations, and the limit is {limits.MAX_RELATIONS:,}."
            )
            raise InputError(ErrorCode.TOO_LARGE, detail)
        if self.question_ids and not setting.names_subjects:
            raise InputError(ErrorCode.INVALID_REQUEST, f"setting: {name} contains questions, so choose qa or ie.")
        if self.options.match is MatchMode.OVERLAP and setting is Setting.QA:
            raise InputError(
                ErrorCode.INVALID_REQUEST, "match: overlap has no queries to answer, so choose ie, not qa."
            )
        if self.requested_relations == set():
            raise InputError(ErrorCode.INVALID_REQUEST, "relations: name at least one, or omit the field.")
        has_triples = any(
            self.requested_relations is None or triple.relation in self.requested_relations
            for document in self.dataset.documents
            for triple in document.triples
        )
        if not (has_triples or (setting is not Setting.QA and (self.labelled_relations or self.has_links))):
            detail = f"{name} has no labels to score in {setting}. List each document's `entities` and `triples`."
            raise InputError(ErrorCode.INVALID_REQUEST, detail)


def _add_questions(ontology: Ontology, dataset: Dataset) -> Ontology:
    """Return `ontology` with a custom relation for each of the documents' `questions` whose id it lacks."""
    added = {
        question.id: CustomRelation(question.id, question.label, question.question)
        for document in dataset.documents
        for question in document.questions
        if question.id not in ontology.relations and question.id not in ontology.saved
    }
    if len(added) > limits.MAX_NEW_RELATIONS:
        detail = f"questions: {dataset.name} defines {len(added):,}, and the limit is {limits.MAX_NEW_RELATIONS}."
        raise InputError(ErrorCode.INVALID_REQUEST, detail)
    if not added:
        return ontology
    return ontology.with_saved([*ontology.saved.values(), *added.values()], list(ontology.entity_types.values()))
