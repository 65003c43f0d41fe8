"""Shows an evaluation's report on a terminal."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Column, Table

from qa4ie.cli.terminal import escape_control_characters
from qa4ie.evaluation.report import ErrorAnalysis, Report, Scores
from qa4ie_model.relations import load_built_in_relations

_MAX_RELATIONS = 15
_MAX_ERRORS = 5


def print_summary(report: Report) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    labels = {id_: relation.label for id_, relation in load_built_in_relations().items()}
    metrics, speed = report["metrics"], report["documents_per_second"]
    heading = f"{report['dataset']}, {report['setting']}: {report['documents']:,} documents"
    console.print(escape_control_characters(heading + (f", {speed:,.1f} a second" if speed else "")), style="bold")
    console.print(f"model {report['model']}, threshold {report['threshold']:.2f}, {len(report['relations'])} relations")

    rows = {"all": metrics} | ({"links": report["linking"]["metrics"]} if report["linking"] else {})
    if qualifiers := report["qualifiers"]:
        rows["qualifiers"] = qualifiers["all"]
    for id_, scores in list(report["by_relation"].items())[:_MAX_RELATIONS]:
        rows[f"{id_} {labels.get(id_, '')}"] = scores
    console.print(_build_scores_table(rows, [key for key in metrics if not key.startswith(("best", "calibration"))]))
    if "best_f1" in metrics:
        console.print(f"best F1 {_format_metric(metrics['best_f1'])}, at the threshold {metrics['best_threshold']:.2f}")
    console.print(f"calibration error {_format_metric(metrics['calibration_error'])}")
    _print_errors(console, report["errors"], labels)


def _build_scores_table(rows: Mapping[str, Scores], keys: list[str]) -> Table:
    table = Table("", *(Column(key.replace("_", " "), justify="right") for key in keys), box=None, header_style="dim")
    for name, scores in rows.items():
        table.add_row(
            escape_control_characters(name), *(_format_metric(scores[key]) if key in scores else "" for key in keys)
        )
    return table


def _print_errors(console: Console, errors: ErrorAnalysis, labels: Mapping[str, str]) -> None:
    for kind, examples, counts_by_step in (
        ("wrong", errors["wrong"], errors["wrong_by_step"]),
        ("missed", errors["missed"], errors["missed_by_step"]),
    ):
        if not examples:
            continue
        console.print(
            f"\n{kind}, by step: {', '.join(f'{step} {count:,}' for step, count in counts_by_step.items())}",
            style="bold",
        )
        table = Table("document", "subject", "relation", "object", "step", box=None, header_style="dim")
        for error in examples[:_MAX_ERRORS]:
            relation = labels.get(error["relation"], error["relation"])
            cells = error["document"], error["subject"], relation, error["object"], error["step"]
            table.add_row(*map(escape_control_characters, cells))
        console.print(table)


def _format_metric(value: float) -> str:
    """Formats an int as a count, and a float as a percentage."""
    return f"{value:,}" if isinstance(value, int) else f"{100 * value:.1f}"
