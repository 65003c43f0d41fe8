import gzip
import json

import pytest

from qa4ie_model.data.corpus import LabelledTriple, parse_document, read_corpus, write_corpus
from qa4ie_model.data.labels import add_implied_triples, concatenate_documents
from qa4ie_model.entities import get_mention_text
from qa4ie_model.errors import ModelError

ROW = {
    "id": "d1",
    "text": "Ada and Tom Brenner founded Quillon.",
    "entities": [{"type": "PER", "kb_id": "Q1", "mentions": [[0, 3, 12, 19]]}, {"mentions": [[28, 35]]}],
    "triples": [{"subject": 1, "relation": "P127", "object": 0, "evidence": [[0, 36]]}],
    "exhaustive": ["P127"],
    "unanswerable": [{"subject": 0, "relation": "P19"}],
}


def get_entity_names(document):
    return [get_mention_text(document.text, entity.mentions[0]) for entity in document.entities]


def test_write_and_read_round_trip(tmp_path):
    document = parse_document(ROW)
    write_corpus([document], tmp_path / "corpus.jsonl")
    assert read_corpus(tmp_path / "corpus.jsonl") == [document]
    assert get_entity_names(document) == ["Ada Brenner", "Quillon"]


def test_reads_gzip_with_byte_order_mark_and_crlf(tmp_path):
    path = tmp_path / "corpus.jsonl.gz"
    path.write_bytes(gzip.compress(f"{json.dumps(ROW)}\r\n\r\n".encode("utf-8-sig")))
    assert read_corpus(path) == [parse_document(ROW)]


def test_docred_is_detokenized(tmp_path):
    mentions = [{"sent_id": 0, "pos": [1, 4], "type": "MISC"}], [{"sent_id": 1, "pos": [0, 1], "type": "PER"}]
    tokens = ['"', "Blue", "-", "Green", '"', "(", "1999", ")", "is", "a", "song", "."], ["Ada", "'s", "best", "."]
    labels = [{"h": 0, "t": 1, "r": "P175", "evidence": [1]}]
    (tmp_path / "docred.json").write_text(json.dumps([{"sents": tokens, "vertexSet": mentions, "labels": labels}]))
    (document,) = read_corpus(tmp_path / "docred.json")
    assert document.text == '"Blue-Green" (1999) is a song. Ada\'s best.'
    assert get_entity_names(document) == ["Blue-Green", "Ada"]
    assert document.triples == (LabelledTriple(0, "P175", 1, ((31, 42),)),)
    assert document.exhaustive == {"P175"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "line 2"),
        ("{}", "'text' is missing"),
        (json.dumps(ROW | {"subject": True}), "subject must be an integer, not True"),
        (json.dumps(ROW | {"triples": [{"subject": 0, "object": 1}]}), r"'triples\[0\].relation' is missing"),
        (json.dumps({"text": "\ud800"}), "surrogate"),
        (json.dumps(ROW | {"text": "short"}), "outside the text"),
        (json.dumps(ROW | {"subject": 2}), "not the index"),
        (json.dumps(ROW | {"entities": [{"type": "CAT", "mentions": [[0, 3]]}]}), "'CAT'"),
    ],
)
def test_invalid_row_error_has_line_number(tmp_path, line, message):
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(ROW)}\n{line}\n")
    with pytest.raises(ModelError, match=message) as error_info:
        read_corpus(tmp_path / "bad.jsonl")
    assert "bad.jsonl, line 2" in str(error_info.value)


def test_inverse_triples_are_added():
    document = add_implied_triples(parse_document(ROW))
    assert {(t.subject, t.relation, t.object) for t in document.triples} == {(1, "P127", 0), (0, "P1830", 1)}
    assert document.exhaustive == {"P127", "P1830"}


@pytest.mark.parametrize(
    ("relation", "implied"), [("P150", {"P131"}), ("P131", set()), ("P22", {"P40"}), ("P40", set())]
)
def test_one_way_implication_is_not_reversed(relation, implied):
    document = add_implied_triples(
        parse_document(ROW | {"triples": [{"subject": 1, "relation": relation, "object": 0}]})
    )
    assert {t.relation for t in document.triples if t.subject == 0} == implied


def test_concatenation_preserves_labels_and_their_completeness():
    other = parse_document({"text": "Leeds is big.", "entities": [{"mentions": [[0, 5]]}]})
    combined = concatenate_documents([other, parse_document(ROW)])
    assert get_entity_names(combined) == ["Leeds", "Ada Brenner", "Quillon"]
    assert [(t.subject, t.object, combined.text[slice(*t.evidence[0])]) for t in combined.triples] == [
        (2, 1, ROW["text"])
    ]
    assert not combined.exhaustive
    assert set(combined.unanswerable) == {(1, "P19"), (1, "P127"), (2, "P127")}


def test_concatenation_marks_triples_of_namesakes_uncertain():
    other = parse_document({"text": "Quillon is big.", "entities": [{"mentions": [[0, 7]]}]})
    combined = concatenate_documents([other, parse_document(ROW)])
    assert [(t.subject, t.object) for t in combined.uncertain] == [(0, 1)]
