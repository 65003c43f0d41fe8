"""The options of `qa4ie extract` for dates, entity types, inferred facts and readers."""

import json
from pathlib import Path

import pytest

from qa4ie.cli.table import print_facts
from qa4ie.core.errors import SetupError
from qa4ie.pipeline.parallel import ParallelPipeline
from qa4ie_model.errors import ModelError
from tests.service.pipeline.scripted import ScriptedAnswer, ScriptedReader

FIRST_RELEASE_READER = Path(__file__).parents[2] / "fixtures" / "release_0_1" / "reader"
ANSWERS = [
    ScriptedAnswer("Norvane", "qa4ie:acquired", "Quillon", 0.9, {"point_in_time": "yesterday", "amount": "€5m"}),
    ScriptedAnswer("Quillon", "P1056", "metformin", 0.8, inferred=True),
]


@pytest.fixture
def document_path(tmp_path):
    path = tmp_path / "deal.txt"
    path.write_text("Norvane bought Quillon for €5m yesterday, and stopped selling metformin.", encoding="utf-8")
    return path


def read_response(output):
    return json.loads(output.splitlines()[0])


@pytest.mark.parametrize("entity_type", ["drug=drug or chemical", '{"id": "drug", "label": "drug or chemical"}'])
def test_options_reach_the_response_and_the_table(pipeline, run_cli, document_path, monkeypatch, capfd, entity_type):
    reader = ScriptedReader(
        pipeline.reader, {"Norvane": "ORG", "Quillon": "ORG"}, ANSWERS, {"drug or chemical": ["metformin"]}
    )
    monkeypatch.setattr(ParallelPipeline, "load", lambda _: reader.create_pipeline(pipeline.linker))
    monkeypatch.setenv("COLUMNS", "160")

    options = "--no-store", "--date", "2024-03-15", "--inferred", "--entity-type", entity_type
    response = read_response(run_cli("extract", document_path, *options))
    print_facts("deal.txt", response["triples"])

    assert response["entities"][-1]["custom_type"] == "drug"
    table = capfd.readouterr().out
    assert all(cell in table for cell in ("2024-03-14, 5,000,000 EUR", "from 2024-03-14", "0.80?"))


def test_model_option_overrides_the_environment(pipeline, run_cli, document_path):
    output = run_cli(
        "extract", document_path, "--no-store", "--model", FIRST_RELEASE_READER, model="missing", int8=False
    )
    assert read_response(output)["versions"]["model"] != pipeline.reader.version
    with pytest.raises((ModelError, SetupError), match="Give small, a reader"):
        run_cli("extract", document_path, "--model", "medium")
    with pytest.raises(SetupError, match="--url or --model"):
        run_cli("extract", document_path, "--model", "small", "--url", "unused")
