import json
import sys

import pytest

from qa4ie.pipeline.pipeline import Pipeline
from tests.service.cli.test_commands import qa4ie  # noqa: F401
from tests.service.evaluation.factories import GOLD, get_counts, make_document, make_response, wait_for_job


@pytest.fixture
def evaluate(qa4ie, tmp_path):  # noqa: F811
    (tmp_path / "gold.jsonl").write_text(json.dumps(make_document(id="d\x1b[2J")))
    (tmp_path / "predictions.jsonl").write_text(json.dumps(make_response((*GOLD[0], 0.9), (0, "P19", 3, 0.4))))
    return lambda *arguments: qa4ie("evaluate", *arguments)


def test_command_and_route_return_equal_reports(evaluate, client):
    (report,) = evaluate("gold.jsonl", "--setting", "qa", "--relation", "founded by").responses
    body = {"documents": [make_document(id="d\x1b[2J")], "setting": "qa", "relations": ["P112"]}
    job = wait_for_job(client, client.post("/evaluate", json=body))
    assert {key for key in report if report[key] != job[key]} == {"dataset", "documents_per_second"}
    assert report["metrics"]["queries"] == 1


def test_predictions_are_printed_saved_and_plotted_without_a_model(evaluate, tmp_path, monkeypatch):
    monkeypatch.setattr(Pipeline, "load", None)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    run = evaluate("gold.jsonl", "--predictions", "predictions.jsonl", "--plot", "curve.svg", "-o", "report.json")
    assert run.code == 0 and "P112 founded by" in run.out and "\x1b[2J" not in run.out
    assert get_counts(json.loads((tmp_path / "report.json").read_text())) == (1, 2, 4)
    assert "best: F1 40.0 at 0.90" in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jsonl"], "does not name one data set"),
        (["directory/absent.jsonl"], "No such file"),
        (["gold.jsonl", "--predictions", "absent.jsonl"], "No such file"),
        (["gold.jsonl", "--predictions", "gold.jsonl"], "predictions[0]"),
        (["gold.jsonl", "--plot", "curve.doc"], ".png"),
        (["gold.jsonl", "-o", "gold.jsonl"], "also an input"),
        (["gold.jsonl", "--plot", "directory/curve.png"], "does not exist"),
    ],
)
def test_usage_error_is_one_line(evaluate, arguments, cause):
    run = evaluate(*arguments)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1) and cause in run.err
