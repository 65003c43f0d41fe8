"""Runs the pipeline on labelled documents, revealing only the labels that the setting allows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.options import MatchMode, Setting
from qa4ie.evaluation.outputs import DocumentPredictions, PredictedEntity, PredictedTriple, contains_span
from qa4ie.evaluation.task import EvaluationTask
from qa4ie.pipeline.entities import get_fragments
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.pipeline import Pipeline, to_linker_entities
from qa4ie.pipeline.response_builder import build_response
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import ResponseWarning, Versions
from qa4ie_model.entities import TYPES, Entity

MIN_CURVE_CONFIDENCE = 0.01  # the number of answers grows rapidly below this


class PipelinePredictor:
    """Predicts the documents of `task` with `pipeline`, on up to `thread_count` threads.

    Raises:
        InputError: `task` uses overlap matching, or has questions that the reader does not support.
    """

    def __init__(self, task: EvaluationTask, pipeline: Pipeline, thread_count: int = 1) -> None:
        if task.options.match is MatchMode.OVERLAP:
            raise InputError(ErrorCode.INVALID_REQUEST, "match: overlap scores Open IE, so it needs `predictions`.")
        if task.question_ids and not pipeline.reader.supports_questions:
            raise InputError(ErrorCode.UNKNOWN_RELATION, "This reader was not trained to answer questions.")
        self._task, self._pipeline, self._ontology = task, pipeline, task.ontology
        self.thread_count = thread_count
        self._setting, threshold = task.options.setting, task.options.threshold
        # In `qa` every query is answerable, so the top answer counts regardless of its confidence.
        default_threshold = 0.0 if self._setting is Setting.QA else task.ontology.threshold
        self.threshold = default_threshold if threshold is None else threshold
        self._min_confidence = min(self.threshold, default_threshold, MIN_CURVE_CONFIDENCE)
        self.versions: Versions | None = pipeline.get_versions(task.ontology)

        known_ids = {relation.id for relation in task.ontology.list_relations()}
        scored_ids = task.requested_relations or task.labelled_relations
        # If only links are labelled, the default relations are extracted, because the linker uses their facts.
        uses_defaults = not (task.requested_relations or task.question_ids) and (
            self._setting is Setting.IE or not scored_ids
        )
        self._requested_ids = None if uses_defaults else tuple(sorted(scored_ids & known_ids))
        self.relations = sorted(
            {*(task.ontology.defaults if self._requested_ids is None else self._requested_ids), *task.question_ids}
        )
        self.warnings: list[ResponseWarning] = []
        if unqueried_ids := sorted(scored_ids.difference(self.relations)):
            detail = (
                f"The reader lacks these relations, or does not extract them by default: {', '.join(unqueried_ids)}."
            )
            self.warnings.append({"code": "relations-not-asked", "detail": f"{detail} Their triples count as missed."})

    def predict_document(self, index: int, labels: Labels) -> DocumentPredictions:
        """Return what POST /extract would, with inverses, because labels list both a fact and its inverse."""
        request = self._build_request(labels)
        if self._setting is Setting.GIVEN_ENTITIES and (entities := labels.document.entities):
            request = replace(request, entities=tuple(Entity(entity.type, entity.mentions) for entity in entities))
        result = self._pipeline.run(request, self._ontology)
        response = build_response(request, result, self._ontology)
        triples = (
            PredictedTriple(
                triple["subject"]["entity"],
                triple["relation"]["id"],
                triple["object"]["entity"],
                triple["confidence"],
                triple["qualifiers"],
            )
            for triple in response["triples"]
        )
        return DocumentPredictions(
            self._build_entities(request, self._drop_unscored_facts(result), self._ontology), tuple(triples)
        )

    def predict_subjects(self, index: int, labels: Labels) -> dict[int, DocumentPredictions]:
        """Return, by entity index, the predictions that each subject would get in a separate request.

        One subject is often another's object, and naming it would leak that object to step 1. So only the names that
        step 1 recognizes anyway share a request.
        """
        request, ontology = self._build_request(labels), self._ontology
        if self._setting is Setting.QA:
            if not labels.triples:
                return {}
            request = replace(request, relations=tuple({r for _, r, _ in labels.triples}.intersection(self.relations)))
        if question := labels.document.question:
            ontology = ontology.with_saved([CustomRelation(question.id, question.label, question.question, TYPES)])
            request = replace(request, relations=(question.id,))
        names = {subject: labels.get_name(subject) for subject in labels.list_subjects()}
        distinct_names = sorted(set(names.values()))
        recognized_names = self._filter_recognized_names(request, distinct_names) if len(distinct_names) > 1 else []
        outputs: dict[str, DocumentPredictions] = {}
        for group in filter(
            None, [recognized_names, *([name] for name in distinct_names if name not in recognized_names)]
        ):
            subject_request = replace(request, subjects=tuple(group))
            result = self._drop_unscored_facts(self._pipeline.run(subject_request, ontology))
            triples = tuple(
                PredictedTriple(fact.subject, fact.relation, fact.object, fact.confidence) for fact in result.facts
            )
            outputs |= dict.fromkeys(
                group, DocumentPredictions(self._build_entities(subject_request, result, ontology), triples)
            )
        return {subject: outputs[name] for subject, name in names.items()}

    def _build_request(self, labels: Labels) -> ExtractionRequest:
        text = labels.document.text
        return ExtractionRequest(
            text=text,
            relations=self._requested_ids,
            threshold=self._min_confidence,
            inverses=True,
            inferred=self._task.includes_inferred,
            store=False,
        )

    def _drop_unscored_facts(self, result: ExtractionResult) -> ExtractionResult:
        return result.filter_facts(self._min_confidence, inferred=self._task.includes_inferred)

    def _filter_recognized_names(self, request: ExtractionRequest, names: Sequence[str]) -> list[str]:
        """Return the `names` that are recognized as a mention at least once, and never occur outside a mention."""
        entities = self._pipeline.run(replace(request, subjects=(), relations=()), self._ontology).entities
        spans = {(mention["start"], mention["end"]) for entity in entities for mention in entity["mentions"]}
        contiguous_spans = {
            (mention["start"], mention["end"])
            for entity in entities
            for mention in entity["mentions"]
            if "pieces" not in mention
        }

        def is_recognized(name: str) -> bool:
            pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", name)))
            occurrences = {
                match.span() for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", request.text, re.IGNORECASE)
            }
            other_occurrences = occurrences - contiguous_spans
            return other_occurrences != occurrences and all(
                any(contains_span(span, other) for span in spans) for other in other_occurrences
            )

        return list(filter(is_recognized, names))

    def _build_entities(
        self, request: ExtractionRequest, result: ExtractionResult, ontology: Ontology
    ) -> tuple[PredictedEntity, ...]:
        """Convert the entities, with the relations that step 2 proposed for each, for error attribution."""
        selection = ontology.resolve_relations(request.relations)
        recognized = [
            Entity(extracted.entity["type"], tuple(map(get_fragments, extracted.entity["mentions"])))
            for extracted in result.extracted_entities
            if not extracted.is_answer
        ]
        classes = self._pipeline.linker.snapshot().find_unambiguous_classes(
            to_linker_entities(request.text, recognized)
        )
        predicted_entities = []
        for index, entity in enumerate(result.entities):
            proposed = {}
            if index < len(recognized):
                proposal = ontology.propose_relations(entity["type"], classes[index], selection.requested_ids)
                proposed = {relation.id: relation.objects for relation in proposal.relations}
                proposed |= {
                    custom.id: custom.objects
                    for custom in selection.custom_relations
                    if entity["type"] in custom.subjects or entity["custom_type"] in custom.subjects
                }
            spans = tuple((mention["start"], mention["end"]) for mention in entity["mentions"])
            predicted_entities.append(PredictedEntity(entity["name"], entity["type"], spans, entity["kb_id"], proposed))
        return tuple(predicted_entities)
