"""Computes metrics, curves and error examples from match results."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from qa4ie.evaluation.matches import GoldTriple, MatchResults, Prediction
from qa4ie.evaluation.report import CalibrationBin, CurvePoint, ErrorAnalysis, ErrorExample, Scores
from qa4ie_model.data.metrics import compute_precision_recall_curve, compute_precision_recall_f1

CALIBRATION_BIN_COUNT = 10
MAX_CURVE_POINTS = 200
MAX_ERROR_EXAMPLES = 20


def compute_triple_scores(matches: MatchResults, threshold: float) -> Scores:
    """Return precision, recall, F1 and their counts at `threshold`."""
    predictions = _filter_predictions(matches, threshold)
    correct_count, gold_count = sum(prediction.is_correct for prediction in predictions), len(matches.gold)
    precision, recall, f1 = compute_precision_recall_f1(correct_count, len(predictions), gold_count)
    counts = {"right": correct_count, "predicted": len(predictions), "gold": gold_count}
    return {"precision": precision, "recall": recall, "f1": f1, **counts}


def compute_recall_scores(matches: MatchResults, threshold: float) -> Scores:
    """Return recall and its counts at `threshold`."""
    correct_count, gold_count = sum(gold.is_matched(threshold) for gold in matches.gold), len(matches.gold)
    return {"recall": _divide_or_zero(correct_count, gold_count), "right": correct_count, "gold": gold_count}


def compute_qa_scores(matches: MatchResults, threshold: float) -> Scores:
    """Return exact match, mean token F1 and their counts at `threshold`."""
    queries = matches.gold
    return {
        "exact_match": _divide_or_zero(sum(query.is_matched(threshold) for query in queries), len(queries)),
        "f1": _divide_or_zero(sum(query.token_f1 for query in queries), len(queries)),
        "answered": len(_filter_predictions(matches, threshold)),
        "queries": len(queries),
    }


def group_by_relation(matches: MatchResults) -> dict[str, MatchResults]:
    """Return the match results of each relation, by descending number of gold triples."""
    groups: dict[str, MatchResults] = defaultdict(MatchResults)
    for prediction in matches.predictions:
        groups[prediction.relation].predictions.append(prediction)
    for gold in matches.gold:
        groups[gold.relation].gold.append(gold)
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1].gold), item[0])))


def compute_curve(matches: MatchResults) -> list[CurvePoint]:
    """Return the precision-recall curve by descending threshold, with one point per distinct confidence."""
    confidences = [prediction.confidence for prediction in matches.predictions]
    is_correct = [prediction.is_correct for prediction in matches.predictions]
    return [
        CurvePoint(threshold=score.threshold, precision=score.precision, recall=score.recall, f1=score.f1)
        for score in compute_precision_recall_curve(confidences, is_correct, len(matches.gold))
    ]


def find_best_point(points: Sequence[CurvePoint]) -> CurvePoint:
    """Return the first point with the highest F1, or a point of zeros if `points` is empty."""
    zero_point = CurvePoint(threshold=0.0, precision=0.0, recall=0.0, f1=0.0)
    return max(points, key=lambda point: point["f1"], default=zero_point)


def find_point_at(points: Sequence[CurvePoint], threshold: float) -> CurvePoint | None:
    """Return the operating point for `threshold`, or None if no prediction reaches it."""
    return next((point for point in reversed(points) if point["threshold"] >= threshold), None)


def downsample_curve(points: Sequence[CurvePoint], threshold: float) -> list[CurvePoint]:
    """Return about `MAX_CURVE_POINTS` points, including both ends, the best point and the one at `threshold`."""
    required = (*points[-1:], find_best_point(points), find_point_at(points, threshold))
    stride = -(-len(points) // MAX_CURVE_POINTS)
    return [point for index, point in enumerate(points) if index % stride == 0 or point in required]


def compute_calibration_bins(matches: MatchResults, threshold: float) -> list[CalibrationBin]:
    """Group the predictions at `threshold` into equal-width confidence bins, and return the non-empty ones."""
    bins = defaultdict(list)
    for prediction in _filter_predictions(matches, threshold):
        bins[min(int(prediction.confidence * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)].append(prediction)
    return [
        CalibrationBin(
            confidence=fmean(prediction.confidence for prediction in predictions),
            precision=fmean(prediction.is_correct for prediction in predictions),
            answers=len(predictions),
        )
        for _, predictions in sorted(bins.items())
    ]


def compute_calibration_error(bins: Sequence[CalibrationBin]) -> float:
    """Return the expected calibration error."""
    weighted_error = sum(abs(bin_["confidence"] - bin_["precision"]) * bin_["answers"] for bin_ in bins)
    return _divide_or_zero(weighted_error, sum(bin_["answers"] for bin_ in bins))


def analyze_errors(matches: MatchResults, threshold: float) -> ErrorAnalysis:
    """Return the most confident false positives, the least confident false negatives, and the counts per step."""
    false_positives = [
        prediction for prediction in _filter_predictions(matches, threshold) if not prediction.is_correct
    ]
    false_negatives = [gold for gold in matches.gold if not gold.is_matched(threshold)]
    return {
        "wrong": _select_examples(false_positives, descending=True),
        "missed": _select_examples(false_negatives, descending=False),
        "wrong_by_step": dict(Counter(error.step for error in false_positives).most_common()),
        "missed_by_step": dict(Counter(error.step for error in false_negatives).most_common()),
    }


def _select_examples(errors: Sequence[Prediction | GoldTriple], *, descending: bool) -> list[ErrorExample]:
    """Select by confidence. Ties are interleaved across documents, so that one document cannot fill the list."""
    sign = -1 if descending else 1
    counts_by_document: Counter[str] = Counter()
    ranked = []
    for error in errors:
        counts_by_document[error.document] += 1
        ranked.append(((sign * (error.confidence or 0), counts_by_document[error.document]), error))
    return [
        ErrorExample(
            document=error.document,
            subject=error.subject,
            relation=error.relation,
            object=error.object,
            confidence=error.confidence,
            step=error.step,
        )
        for _, error in heapq.nsmallest(MAX_ERROR_EXAMPLES, ranked, key=lambda pair: pair[0])
    ]


def _filter_predictions(matches: MatchResults, threshold: float) -> list[Prediction]:
    return [prediction for prediction in matches.predictions if prediction.confidence >= threshold]


def _divide_or_zero(numerator: float, denominator: int) -> float:
    return numerator / denominator if denominator else 0.0
