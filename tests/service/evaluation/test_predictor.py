"""Evaluation of the real pipeline. No test depends on the reader's accuracy."""

import json

import pytest

from qa4ie.evaluation.datasets import SAMPLE_DATASET_NAME, list_dataset_files
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.predictions import ExternalPredictor
from qa4ie.evaluation.predictor import PipelinePredictor
from qa4ie.schemas.request import ExtractionRequest
from tests.service.evaluation.factories import ADA, GOLD, get_counts, make_document, make_task

ROWS = [json.loads(line) for line in list_dataset_files(None)[SAMPLE_DATASET_NAME].read_text().splitlines()][:4]


def run_evaluation(pipeline, rows, setting, **options):
    task = make_task(rows, setting, ontology=pipeline.ontology, **options)
    return Evaluation(task, PipelinePredictor(task, pipeline)).run()


@pytest.mark.parametrize("setting", ["raw_text", "given_entities"])
def test_pipeline_scores_equal_scores_of_its_responses(pipeline, extract, setting):
    report = run_evaluation(pipeline, ROWS, setting, threshold=0.05)
    options = {"relations": report["relations"], "threshold": 0.05, "inverses": True}
    gold_entities = [
        [{"type": entity["type"], "mentions": entity["mentions"]} for entity in row["entities"]] for row in ROWS
    ]
    request_entities = gold_entities if setting == "given_entities" else [None] * len(ROWS)
    responses = [
        extract(row["text"], entities=entities, **options) for row, entities in zip(ROWS, request_entities, strict=True)
    ]
    task = make_task(ROWS, setting)
    external_report = Evaluation(task, ExternalPredictor(task, responses)).run()
    assert get_counts(report) == get_counts(external_report) and get_counts(report)[0] > 0
    assert report["linking"] == external_report["linking"] and get_counts(report["linking"])[0] > 0
    assert (report["model"], external_report["model"]) == (pipeline.reader.version, "predictions")
    assert report["documents_per_second"] > 0


def test_naming_a_subject_does_not_leak_objects_to_other_subjects(pipeline):
    # Step 1 would not find "still keeps", so naming it changes the entities.
    row = ROWS[0] | {
        "entities": [*ROWS[0]["entities"], *make_document([], ROWS[0]["text"], ["still keeps"])["entities"]]
    }
    row["unanswerable"] = [{"subject": len(row["entities"]) - 1, "relation": "P19"}]
    task = make_task([row], "ie", ontology=pipeline.ontology, threshold=0.01)
    (labels,) = task.iterate_labels()
    outputs = PipelinePredictor(task, pipeline).predict_subjects(0, labels)
    assert 1 < len(set(map(id, outputs.values()))) < len(outputs)
    for subject, output in outputs.items():
        separate_result = pipeline.run(
            ExtractionRequest(text=row["text"], subjects=(labels.get_name(subject),), threshold=0.01), task.ontology
        )
        subject_indexes = {
            index for index, extracted in enumerate(separate_result.extracted_entities) if extracted.is_subject
        }
        assert {
            (triple.relation, output.entities[triple.object].name, triple.confidence)
            for triple in output.triples
            if triple.subject in subject_indexes
        } == {
            (fact.relation, separate_result.entities[fact.object]["name"], fact.confidence)
            for fact in separate_result.facts
            if fact.confidence >= 0.01 and not fact.inferred
        }


@pytest.mark.parametrize(("setting", "total"), [("qa", "queries"), ("ie", "gold")])
def test_single_subject_document_queries_only_that_subject(pipeline, monkeypatch, setting, total):
    requests, original_run = [], pipeline.run
    monkeypatch.setattr(
        pipeline, "run", lambda request, ontology: requests.append(request) or original_run(request, ontology)
    )
    report = run_evaluation(pipeline, [make_document(GOLD[-1:], subject=ADA)], setting)
    assert [(request.subjects, request.entities) for request in requests] == [(("Ada Brenner",), None)]
    assert report["relations"] == (["P19"] if setting == "qa" else sorted(pipeline.ontology.defaults))
    assert (report["metrics"][total], report["threshold"]) == (1, 0 if setting == "qa" else pipeline.reader.threshold)


def test_unknown_relation_is_attributed_to_propose_step(pipeline):
    report = run_evaluation(pipeline, [make_document([(ADA, "P99999", 1)])], "given_entities")
    assert (get_counts(report), report["errors"]["missed_by_step"]) == ((0, 0, 1), {"propose": 1})
    assert "P99999" in report["warnings"][0]["detail"]


def test_document_question_is_passed_to_reader(pipeline, monkeypatch):
    calls = []
    monkeypatch.setattr(pipeline.reader, "supports_questions", True)
    monkeypatch.setattr(pipeline.reader, "ask", lambda *arguments: calls.append(arguments) or [])
    question = {"id": "?", "label": "", "question": "Where was {subject} born?"}
    report = run_evaluation(pipeline, [make_document([(ADA, "?", 4)], question=question, subject=ADA)], "qa")
    ((_, _, subjects, (passed_question,), _),) = calls
    assert (len(subjects), passed_question.question) == (1, question["question"])
    assert (report["relations"], report["metrics"]["queries"], report["warnings"]) == (["?"], 1, [])
