"""Runs one evaluation and builds its report, for both POST /evaluate and `qa4ie evaluate`."""

import time
from collections.abc import Callable, Mapping
from typing import Protocol

from qa4ie.core.errors import InputError
from qa4ie.evaluation import metrics
from qa4ie.evaluation.answers import match_ie_answers, match_qa_answers
from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.links import match_links
from qa4ie.evaluation.matches import MatchResults
from qa4ie.evaluation.options import MatchMode, Setting
from qa4ie.evaluation.outputs import DocumentPredictions
from qa4ie.evaluation.overlap import match_by_overlap
from qa4ie.evaluation.qualifiers import match_qualifiers
from qa4ie.evaluation.report import EvaluationPlan, EvaluationResults, LinkingResults, Report
from qa4ie.evaluation.task import EvaluationTask
from qa4ie.evaluation.triples import match_triples
from qa4ie.schemas.response import ResponseWarning, Versions
from qa4ie_model.inference.threads import map_in_threads

_UPPER_BOUND_WARNING = ResponseWarning(
    code="upper-bound",
    detail="Overlap matching checks only the object of a triple, so each score is an upper bound.",
)


class Predictor(Protocol):
    """The system under evaluation: a `PipelinePredictor` or an `ExternalPredictor`."""

    versions: Versions | None
    threshold: float
    relations: list[str]
    warnings: list[ResponseWarning]
    thread_count: int  # the maximum number of concurrent calls

    def predict_document(self, index: int, labels: Labels) -> DocumentPredictions:
        """Return the predictions for the whole document at `index`."""

    def predict_subjects(self, index: int, labels: Labels) -> Mapping[int, DocumentPredictions]:
        """Return the predictions for each labelled subject of the document at `index`, by entity index."""


class Evaluation:
    """Scores `predictor` on `task`. `plan` describes the evaluation before it runs."""

    def __init__(self, task: EvaluationTask, predictor: Predictor) -> None:
        self._task, self._predictor = task, predictor
        self._setting, self._uses_overlap = task.options.setting, task.options.match is MatchMode.OVERLAP
        self.plan = EvaluationPlan(
            setting=task.options.setting,
            match=task.options.match,
            dataset=task.dataset.name,
            documents=len(task.dataset.documents),
            model=predictor.versions["model"] if predictor.versions else "predictions",
            versions=predictor.versions,
            threshold=predictor.threshold,
            relations=predictor.relations,
            inferred=task.includes_inferred,
            warnings=predictor.warnings + [_UPPER_BOUND_WARNING] * self._uses_overlap,
        )

    def run(self, after_document: Callable[[], None] = lambda: None) -> Report:
        """Score every document.

        Args:
            after_document: Called after each document. It may raise to cancel the evaluation.

        Returns:
            The plan and the results.

        Raises:
            InputError: The predictor rejected a document.
        """
        triples, links, qualifiers, start_time = MatchResults(), MatchResults(), MatchResults(), time.perf_counter()
        for matches in map_in_threads(
            self._match_document, enumerate(self._task.iterate_labels()), self._predictor.thread_count
        ):
            for total, document_matches in zip((triples, links, qualifiers), matches, strict=False):
                total.extend(document_matches)
            after_document()
        documents_per_second = self.plan["documents"] / (time.perf_counter() - start_time)
        results = self._compute_results(triples)
        results["documents_per_second"] = documents_per_second if self._predictor.versions else None
        results["linking"] = None
        if links.gold:
            results["linking"] = LinkingResults(
                metrics=metrics.compute_triple_scores(links, 0), errors=metrics.analyze_errors(links, 0)
            )
        results["qualifiers"] = None
        if qualifiers.gold or qualifiers.predictions:
            groups = {"all": qualifiers} | metrics.group_by_relation(qualifiers)
            results["qualifiers"] = {key: metrics.compute_triple_scores(group, 0) for key, group in groups.items()}
        return {**self.plan, **results}

    def _match_document(self, indexed_labels: tuple[int, Labels]) -> list[MatchResults]:
        """Return the match results of one document's triples, then of its links and qualifiers if they are scored."""
        predictor, (index, labels) = self._predictor, indexed_labels
        try:
            if self._uses_overlap:
                return [match_by_overlap(labels, predictor.predict_document(index, labels))]
            if self._setting is Setting.QA:
                return [match_qa_answers(labels, predictor.predict_subjects(index, labels), predictor.threshold)]
            if self._setting is Setting.IE:
                return [match_ie_answers(labels, predictor.predict_subjects(index, labels))]
            output = predictor.predict_document(index, labels)
            links = match_links(labels, output) if self._task.has_links else MatchResults()
            return [match_triples(labels, output), links, match_qualifiers(labels, output, predictor.threshold)]
        except InputError as error:
            raise InputError(error.code, f"Document {labels.document.id[:200]}: {error}") from error

    def _compute_results(self, matches: MatchResults) -> EvaluationResults:
        threshold, is_qa = self._predictor.threshold, self._setting is Setting.QA
        compute_scores = metrics.compute_qa_scores if is_qa else metrics.compute_triple_scores
        points, bins = metrics.compute_curve(matches), metrics.compute_calibration_bins(matches, threshold)
        scores = compute_scores(matches, threshold) | {"calibration_error": metrics.compute_calibration_error(bins)}
        if not is_qa:
            best = metrics.find_best_point(points)
            scores |= {"best_f1": best["f1"], "best_threshold": best["threshold"]}
        matches_by_relation = metrics.group_by_relation(matches)
        if self._uses_overlap:  # Open IE predicts phrases, not ids, so precision per relation is undefined
            by_relation = {
                relation_id: metrics.compute_recall_scores(relation_matches, threshold)
                for relation_id, relation_matches in matches_by_relation.items()
                if relation_matches.gold
            }
        else:
            by_relation = {
                relation_id: compute_scores(relation_matches, threshold)
                for relation_id, relation_matches in matches_by_relation.items()
            }
        return EvaluationResults(
            metrics=scores,
            by_relation=by_relation,
            curve=metrics.downsample_curve(points, threshold),
            calibration=bins,
            errors=metrics.analyze_errors(matches, threshold),
        )
