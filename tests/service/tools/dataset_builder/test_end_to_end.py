"""End-to-end test: builds a benchmark from dumps, then trains, serves and evaluates a reader on it."""

import json
from pathlib import Path

from fastapi.testclient import TestClient

from qa4ie.api.app import create_app
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from tests.model.conftest import tiny_encoder  # noqa: F401
from tests.service.tools.dataset_builder.factories import write_biography_dumps


def test_a_reader_is_trained_served_and_evaluated_on_a_benchmark(qa4ie, build, tiny_encoder, monkeypatch):  # noqa: F811
    assert build(*write_biography_dumps(Path("dumps"), 200), "--min-triples", 2).code == 0

    # At the default rates, a random encoder learns too slowly for a test.
    Path("recipe.toml").write_text(f"""
        validation = "span-s/dev.jsonl"
        encoder = '{tiny_encoder}'
        [[stages]]
        name = "benchmark"
        encoder_rate = 5e-3
        head_rate = 5e-3
        sources = [{{ path = "span-s/train.jsonl", passes = 15 }}]
    """)
    assert qa4ie("train", "--data", "out", "--recipe", "recipe.toml", "--out", "run").code == 0

    monkeypatch.setenv("QA4IE_MODEL", "run/reader")
    monkeypatch.setenv("QA4IE_INT8", "false")  # exporting would take longer than all the rest
    monkeypatch.setenv("QA4IE_DATA_DIR", "data")
    pipeline = Pipeline.load(Settings())
    assert {relation.id for relation in pipeline.reader.relations} == {"P19", "P20"}
    with TestClient(create_app(pipeline, Settings()), base_url="http://127.0.0.1") as client:
        response = client.post("/extract", json={"text": "Mia\n\nMia was born in Porto and died in Leeds."}).json()
    facts = {(t["subject"]["name"], t["relation"]["id"], t["object"]["name"]) for t in response["triples"]}
    assert facts >= {("Mia", "P19", "Porto"), ("Mia", "P20", "Leeds")}  # one from Wikidata, one from DBpedia

    qa, ie = (json.loads(qa4ie("evaluate", "out/span-s/test.jsonl", "--setting", s).out) for s in ("qa", "ie"))
    assert qa["metrics"]["exact_match"] > 0.8
    assert ie["metrics"]["f1"] > 0.7
