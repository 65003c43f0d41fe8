import json

import pytest

from qa4ie_model.data.corpus import parse_document, read_corpus, write_corpus
from qa4ie_model.entities import get_mention_text
from qa4ie_model.errors import ModelError
from qa4ie_model.training.questions import read_squad_questions

CONTEXT = "Quillon Mills makes felt. Its looms came from Ghent in May 1999."
ROW = {"text": CONTEXT, "entities": [{"mentions": [[0, 13]]}]}


def make_question(question, *answers):
    return {"id": question, "question": question, "answers": [{"text": a, "answer_start": 20} for a in answers]}


def make_squad(*questions):
    return {"version": "v2.0", "data": [{"title": "Felt", "paragraphs": [{"context": CONTEXT, "qas": questions}]}]}


def write_json(tmp_path, content, encoding="utf-8"):
    (tmp_path / "file.json").write_text(json.dumps(content, indent=1), encoding=encoding, newline="\r\n")
    return tmp_path / "file.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_question_becomes_document_with_subject(tmp_path, encoding):
    questions = (
        make_question("What does Quillon Mills make?", "felt"),
        make_question("When did the looms come?", "May 1999", "1999"),
    )
    documents = read_corpus(write_json(tmp_path, make_squad(*questions, make_question("Why?")), encoding))
    assert [d.question.question for d in documents] == [
        "What does {subject} make?",
        "When did the {subject} come?",
        "Why?",
    ]
    assert [[[get_mention_text(CONTEXT, m) for m in e.mentions] for e in d.entities] for d in documents] == [
        [["Quillon Mills"], ["felt"]],
        [["looms"], ["May 1999", "1999"]],
        [["Quillon"]],
    ]
    assert [len(d.triples) for d in documents] == [1, 1, 0]


def test_training_keeps_only_questions_with_named_subject(tmp_path):
    path = write_json(
        tmp_path,
        make_squad(make_question("What does Quillon Mills make?", "felt"), make_question("What is made?", "felt")),
    )
    assert [d.text for d in read_squad_questions(path)] == ["Quillon Mills makes felt. "]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            make_squad(make_question("What?", "felt"), make_question("Who?", "Ada")),
            "question 2: the answer 'Ada' is not in",
        ),
        ([ROW, ROW | {"exhaustive": "P19"}], "document 2: exhaustive must be a list"),
        ([ROW, 7], "document 2: a document must be a JSON object"),
        ({"text": 7}, "line 1: text must be a string"),
        (ROW | {"entities": [{"mentions": [0, 13]}]}, "must be a list of offsets"),
        ([], "contains no documents"),
    ],
)
def test_invalid_input_error_has_location(tmp_path, content, message):
    with pytest.raises(ModelError, match=message):
        read_corpus(write_json(tmp_path, content))


def test_empty_exhaustive_list_differs_from_missing_field(tmp_path):
    documents = [parse_document(ROW), parse_document(ROW | {"exhaustive": [], "labelled_span": [0, 25]})]
    write_corpus(documents, tmp_path / "corpus.jsonl")
    assert read_corpus(tmp_path / "corpus.jsonl") == documents
    assert [document.is_sparse for document in documents] == [False, True]
