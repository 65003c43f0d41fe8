"""Draws the precision-recall curve."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qa4ie.evaluation.metrics import find_best_point, find_point_at
from qa4ie.evaluation.report import CurvePoint, Report


def render_precision_recall_plot(report: Report, image_format: str) -> bytes:
    """Return the curve of `report` as an image in `image_format`, such as "png" or "svg"."""
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    points = report["curve"]
    axes.plot([point["recall"] for point in points], [point["precision"] for point in points])
    if operating_point := find_point_at(points, report["threshold"]):
        _mark_point(axes, operating_point | {"threshold": report["threshold"]}, "o", "in use")
    if points:
        _mark_point(axes, find_best_point(points), "*", "best")
        axes.legend(loc="lower left")
    title_suffix = ", an upper bound" if report["match"] == "overlap" else ""
    axes.set_title(f"{report['dataset']}, {report['setting']}{title_suffix}\n{report['model']}", parse_math=False)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=image_format, dpi=150)
    return buffer.getvalue()


def _mark_point(axes: Axes, point: CurvePoint, marker: str, name: str) -> None:
    label = f"{name}: F1 {100 * point['f1']:.1f} at {point['threshold']:.2f}"
    axes.plot(point["recall"], point["precision"], marker, markersize=10, fillstyle="none", label=label)
