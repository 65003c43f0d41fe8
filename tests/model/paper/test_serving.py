import pytest
import torch
from fastapi.testclient import TestClient

from qa4ie.api.app import create_app
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.entities import Entity
from qa4ie_model.inference.reader import Reader
from qa4ie_model.loading import load_reader
from qa4ie_model.paper.answering import AnswerCandidate, QueryReader
from qa4ie_model.queries import Proposal, Queries
from qa4ie_model.relations import Question, Relation


@pytest.fixture(scope="module")
def extract(trained, tmp_path_factory):
    settings = Settings(model=trained, data_dir=tmp_path_factory.mktemp("data"))
    pipeline = Pipeline.load(settings)
    pipeline.warm_up = lambda: None
    with TestClient(create_app(pipeline, settings), base_url="http://127.0.0.1") as client:

        def post(text, **options):
            triples = client.post("/extract", json={"text": text, "threshold": 0.5} | options).json()["triples"]
            return {(t["subject"]["name"], t["relation"]["id"], t["object"]["name"]): t["evidence"] for t in triples}

        yield post


def test_served_with_entities_from_shipped_reader(extract):
    text = "Ada Brenner was born in New Delhi."
    assert extract(text) == {("Ada Brenner", "P19", "New Delhi"): [{"text": text, "start": 0, "end": len(text)}]}
    assert extract(" ") == {}


def test_custom_relation_is_queried_by_label(extract):
    custom_relation = {"id": "ended", "label": "place of death", "question": "Where did {subject} die?"}
    result = extract("Tom Okafor died in Porto.", relations=[custom_relation], subjects=["Tom Okafor"])
    assert set(result) == {("Tom Okafor", "ended", "Porto")}


def test_answer_may_be_discontinuous(extract):
    custom_relation = {"id": "dad", "label": "father", "question": "Who is the father of {subject}?"}
    result = extract(
        "Raj Patel is the son of Omar and Mia Patel.", relations=[custom_relation], entities=[{"mentions": [[0, 9]]}]
    )
    assert set(result) == {("Raj Patel", "dad", "Omar Patel")}


def test_missing_architecture_loads_default_reader():
    assert isinstance(load_reader(SHIPPED_READER, torch.device("cpu")), Reader)


class FakeQueryReader(QueryReader):
    """Answers every query with the last occurrence of a word, with a confidence that rises with its index."""

    def __init__(self, entity_reader, word):
        super().__init__(entity_reader)
        self.target_word, self.windows = word, []

    def find_answers(self, text, window, queries):
        self.windows.append(window)
        word_index = max(
            (index for index in range(window.start, window.end) if text.words[index] == self.target_word), default=None
        )
        result = (
            AnswerCandidate((window.start,), -9, 0)
            if word_index is None
            else AnswerCandidate((word_index,), 1, word_index / len(text.words))
        )
        return [result] * len(queries)


def make_entity(text, type_, name):
    return Entity(type_, (((text.index(name), text.index(name) + len(name)),),))


@pytest.mark.parametrize(
    ("word", "objects", "expected"),
    [
        ("Delhi", ("LOC",), [1]),
        ("Delhi", ("PER",), []),
        ("Delhi", ("LOC", "VALUE"), [((17, 22),)]),
        ("Leeds", ("LOC", "VALUE"), [2]),
        ("left", ("LOC",), []),
        (".", ("VALUE",), []),
        ("Ada", ("PER",), []),
    ],
)
def test_answers_are_filtered_by_object_types(word, objects, expected, reader):
    text = "Ada left for New Delhi from Leeds, her Leeds."
    entities = [
        make_entity(text, "PER", "Ada"),
        make_entity(text, "LOC", "New Delhi"),
        make_entity(text, "LOC", "Leeds"),
    ]
    queries = [Queries(0, Proposal((Relation("r", "went", ("PER",), objects),)))]
    answers = FakeQueryReader(reader, word).answer(reader.encode(text), entities, queries, 0)
    assert [answer.object for answer in answers] == expected


def test_long_text_gives_top_answer_from_subject_windows(reader):
    filler = "It rained all day. " * 250
    text = f"Ada saw Leeds. {filler}Tom came. He liked Leeds. {filler}She died in Leeds."
    entities, encoded = [make_entity(text, "PER", "Ada"), make_entity(text, "PER", "Tom")], reader.encode(text)
    evidence, window_counts = [], []
    for subject in (0, 1):
        pointer = FakeQueryReader(reader, "Leeds")
        (answer,) = pointer.ask(encoded, entities, [subject], [Question("r", "", "Where is {subject}?")], 0.1)
        evidence.append([text[start:end] for start, end in answer.evidence])
        window_counts.append(len(pointer.windows))
    assert evidence == [["Ada saw Leeds.", "She died in Leeds."], ["Tom came.", "He liked Leeds."]]
    assert window_counts[1] <= 2 < window_counts[0]
