"""Evaluation of inferred facts, questions and qualifiers, with a scripted reader."""

import pytest

from qa4ie.evaluation.datasets import parse_inline_dataset, parse_uploaded_dataset
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.predictor import PipelinePredictor
from tests.service.evaluation.factories import get_counts, make_document, make_task
from tests.service.pipeline.scripted import ScriptedAnswer, ScriptedReader

TEXT = "Ada led Quillon from 2014 to 2019."
NAMES = {"Ada": "PER", "Quillon": "ORG"}


def run_evaluation(pipeline, answer, document, **options):
    scripted = ScriptedReader(pipeline.reader, NAMES, [answer]).create_pipeline(pipeline.linker)
    task = make_task([document], ontology=scripted.ontology, **options)
    return Evaluation(task, PipelinePredictor(task, scripted)).run()


@pytest.mark.parametrize("setting", ["raw_text", "ie"])
@pytest.mark.parametrize(("inferred", "expected_counts"), [(None, (0, 0, 1)), (True, (1, 1, 1))])
def test_inferred_facts_are_scored_on_request(pipeline, setting, inferred, expected_counts):
    answer, document = (
        ScriptedAnswer("Ada", "P108", "Quillon", inferred=True),
        make_document([(0, "P108", 1)], TEXT, NAMES),
    )
    report = run_evaluation(pipeline, answer, document, setting=setting, inferred=inferred)
    assert (get_counts(report), report["inferred"]) == (expected_counts, bool(inferred))


def test_docred_is_recognized_by_its_format_or_name():
    assert parse_inline_dataset([{"sents": [["Ada"]], "vertexSet": []}]).labels_inferred_facts
    assert parse_uploaded_dataset(b'{"text": "Ada"}', "Re-DocRED.jsonl").labels_inferred_facts
    assert not parse_uploaded_dataset(b'{"text": "Ada"}', "news.jsonl").labels_inferred_facts


def test_questions_of_the_documents_are_asked(pipeline):
    question = {"id": "led", "label": "led", "question": "What did {subject} lead?"}
    document = make_document([(0, "led", 1)], TEXT, NAMES, questions=[question])
    assert get_counts(run_evaluation(pipeline, ScriptedAnswer("Ada", "led", "Quillon"), document)) == (1, 1, 1)


def test_qualifiers_are_scored_by_key(pipeline):
    document = make_document([(0, "P108", 1)], TEXT, NAMES)
    document["triples"][0]["qualifiers"] = {"start_time": [[21, 25]], "end_time": [[29, 33]], "former": True}
    answer = ScriptedAnswer("Ada", "P108", "Quillon", qualifiers={"start_time": "from 2014", "end_time": "2014"})
    scores = run_evaluation(pipeline, answer, document)["qualifiers"]
    assert {key: get_counts({"metrics": metrics}) for key, metrics in scores.items()} == {
        "all": (1, 2, 3),
        "start_time": (1, 1, 1),
        "end_time": (0, 1, 1),
        "former": (0, 0, 1),
    }
