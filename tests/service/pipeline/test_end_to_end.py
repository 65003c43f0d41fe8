"""Qualifiers, inferred facts and custom types on their way through the service, the store and the commands."""

import csv
import io

import pytest
from fastapi.testclient import TestClient

from qa4ie.api.app import create_app
from qa4ie.batch.reprocessing import reextract_record, relink_record
from qa4ie.core.settings import Settings
from qa4ie_linker import Linker
from tests.service.pipeline.scripted import ScriptedAnswer, ScriptedReader

NAMES = {"Ada Brenner": "PER", "Norvane": "ORG", "Leeds": "LOC", "England": "LOC", "Monday": "TIME"}
TEXT = "Norvane, of Leeds, England, makes metformin. Ada Brenner, its chief until last year, died on Monday."
DRUG = {"id": "drug", "label": "drug or chemical"}


@pytest.fixture
def answers():
    return [
        ScriptedAnswer("Norvane", "P169", "Ada Brenner", qualifiers={"end_time": "last year"}, former=True),
        ScriptedAnswer("Ada Brenner", "P570", "Monday"),
        ScriptedAnswer("Norvane", "makes", "metformin"),
        ScriptedAnswer("Norvane", "P17", "England", inferred=True),
        ScriptedAnswer("Leeds", "P17", "England"),
        ScriptedAnswer("Leeds", "P131", "England"),
    ]


@pytest.fixture
def scripted(pipeline, answers, tmp_path):
    scripted = ScriptedReader(pipeline.reader, NAMES, answers, {DRUG["label"]: ["metformin"]}).create_pipeline(
        Linker(tmp_path)
    )
    scripted.warm_up = lambda: None
    return scripted


@pytest.fixture
def service(scripted, tmp_path):
    with TestClient(create_app(scripted, Settings(data_dir=tmp_path)), base_url="http://127.0.0.1") as client:
        yield client


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))


def test_saved_schema_reaches_the_store_and_its_exports(service, run_cli, tmp_path):
    makes = {"id": "makes", "label": "makes", "question": "What does {subject} make?", "objects": ["drug"]}
    assert service.post("/ontology/relations", json=makes).status_code == 422
    assert service.post("/ontology/entity-types", json=DRUG).status_code == 201
    assert service.post("/ontology/relations", json=makes).status_code == 201
    service.post("/extract", json={"text": TEXT, "date": "2024-03-15"})

    rows = {row["relation_id"]: row for row in parse_csv(service.get("/export?format=csv").text)}
    assert rows.keys() == {"P169", "P570", "makes", "P17"}
    assert (rows["P169"]["end_time"], rows["P169"]["former"], rows["P169"]["first_seen"]) == (
        "2023",
        "true",
        "2024-03-15",
    )
    assert (rows["P570"]["value"], rows["makes"]["object_custom_type"]) == ("2024-03-11", "drug")

    all_rows = parse_csv(run_cli("export", "--format", "csv", "--inferred", "--inverses", data_dir=tmp_path))
    assert service.get("/export?format=csv&inferred=true&inverses=true").text.count("P131") == 1
    flags = {(row["subject"], row["relation_id"], row["inferred"]) for row in all_rows}
    assert {("Norvane", "P17", "true"), ("Leeds", "P131", "false")} <= flags


def test_each_period_is_exported_with_the_document_that_states_it(service, answers):
    for year in "2001", "2014":
        answers[:] = [ScriptedAnswer("Norvane", "P159", "Leeds", qualifiers={"start_time": year})]
        service.post("/extract", json={"id": f"in-{year}", "text": f"Norvane moved to Leeds in {year}."})

    rows = parse_csv(service.get("/export?format=csv").text)
    assert [(row["start_time"], row["document"]) for row in rows] == [("2001", "in-2001"), ("2014", "in-2014")]


def test_reprocessing_keeps_the_date_and_the_entity_types(service, scripted):
    service.post("/extract", json={"id": "one", "text": TEXT, "date": "2024-03-15", "entity_types": [DRUG]})
    record = service.app.state.store.get_record("one")

    def summarize(result):
        entities = [(entity["name"], entity["value"], entity["custom_type"]) for entity in result.entities]
        return result.date, entities, result.facts

    expected = summarize(record.reading)
    assert {("Monday", "2024-03-11", None), ("metformin", None, "drug")} <= set(expected[1])
    assert summarize(reextract_record(scripted, record, scripted.ontology)) == expected
    assert summarize(relink_record(scripted, record)) == expected


def test_saved_relation_with_the_label_of_an_event_relation_wins(service, answers):
    answers[:] = [ScriptedAnswer("Norvane", relation, "Ada Brenner") for relation in ("sued", "qa4ie:sued")]
    own = {"id": "sued", "label": "sued", "question": "Whom did {subject} sue?"}
    assert service.post("/ontology/relations", json=own).status_code == 201

    for options, expected in (
        ({}, "sued"),
        ({"relations": ["sued"]}, "sued"),
        ({"relations": ["qa4ie:sued"]}, "qa4ie:sued"),
    ):
        response = service.post("/extract", json={"text": "Norvane sued Ada Brenner.", **options}).json()
        assert [triple["relation"]["id"] for triple in response["triples"]] == [expected]
