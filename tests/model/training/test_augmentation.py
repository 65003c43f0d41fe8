import gzip
import json

import pytest

from qa4ie_model.data.corpus import LabelledTriple, parse_document
from qa4ie_model.entities import get_mention_text
from qa4ie_model.preprocessing.text import SUBJECT
from qa4ie_model.relations import QUESTION_RELATION
from qa4ie_model.training.augmentation import AUGMENTATION_WEIGHTS, augment_documents
from qa4ie_model.training.augmentation.categories import ask_name_category, ask_noun_category
from qa4ie_model.training.augmentation.cues import ask_context_cue
from qa4ie_model.training.augmentation.phrases import Grammar
from qa4ie_model.training.augmentation.relations import ask_inserted_fact
from qa4ie_model.training.augmentation.sampler import QuestionSampler
from qa4ie_model.training.augmentation.wikidata import WikidataResources
from qa4ie_model.training.questions import QuestionTemplates
from qa4ie_model.training.recipe import QuestionResources

PROPERTIES = {
    "P403": ["mouth", "flows into"],
    "P112": ["founded by", "founder"],
    "P520": ["armament", "armed with"],
    "P84": ["architect", "designed by"],
    "P9001": ["landscape architect", "laid out by"],
}
ENTRIES = {"Ouse": "river in England", "Ada Brenner": "English chemist", "felt": "textile", "oboe": "wind instrument"}


def make_document(text, subject, relation, object_):
    entities = [
        {"type": type_, "mentions": [[text.index(name), text.index(name) + len(name)]]}
        for name, type_ in (subject, object_)
    ]
    triples = [{"subject": 0, "relation": relation, "object": 1}]
    return parse_document({"text": text, "entities": entities, "triples": triples})


RIVER = make_document("The Aire runs east to the Ouse.", ("Aire", "LOC"), "P403", ("Ouse", "LOC"))
MILL = make_document(
    "Quillon was started by Ada Brenner to make felt, not an oboe.", ("Quillon", "ORG"), "P112", ("Ada Brenner", "PER")
)


@pytest.fixture
def sampler(tmp_path):
    properties = [
        {"id": id_, "label": label, "aliases": aliases, "description": "flow, flowing", "dataType": "WikibaseItem"}
        | {"count": 99}
        for id_, (label, *aliases) in PROPERTIES.items()
    ]
    entries = [
        {"id": name, "label": name, "description": description, "type": "MISC"} for name, description in ENTRIES.items()
    ]
    (tmp_path / "properties").write_bytes(gzip.compress(json.dumps(properties).encode()))
    (tmp_path / "entities").write_text("\n".join(map(json.dumps, entries)))
    (tmp_path / "empty").write_text("{}")
    empty = ("templates", "constraints", "class_labels", "class_ancestors", "zero_shot_relations", "zero_shot_rows")
    files = dict.fromkeys(empty, "empty") | {"properties": "properties", "entities": "entities"}
    settings = QuestionResources(**{field: str(tmp_path / name) for field, name in files.items()})
    excluded_relations = {"P84": "architect", "P1303": "instrument"}
    return QuestionSampler(
        QuestionTemplates.read(settings, frozenset(excluded_relations)),
        WikidataResources.read(settings, excluded_relations),
    )


def get_answer_texts(document):
    return [get_mention_text(document.text, document.entities[t.object].mentions[0]) for t in document.triples]


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("has founder", "{what} is the founder of {subject}?"),
        ("founded by", "{what} founded {subject}?"),
        ("flows into", "{what} does {subject} flow into?"),
        ("capital of", "{what} is {subject} the capital of?"),
    ],
)
def test_relation_name_becomes_question(name, question):
    assert question in Grammar(["flow, flowing"]).parse_phrase(name).questions


@pytest.mark.parametrize(
    ("augmentation", "document", "word", "answer"),
    [
        (ask_name_category, RIVER, "river", "Ouse"),
        (ask_noun_category, MILL, "textile", "felt"),
        (ask_context_cue, MILL, "started", "Ada Brenner"),
    ],
)
def test_augmentation_question_matches_its_answer(sampler, augmentation, document, word, answer):
    results = [result for _ in range(30) if (result := augmentation(sampler, document, document.triples[0]))]
    assert results
    assert all(word in result.question.question and get_answer_texts(result) == [answer] for result in results)


def test_inserted_fact_shifts_other_mentions(sampler):
    results = [result for _ in range(100) if (result := ask_inserted_fact(sampler, MILL, MILL.triples[0]))]
    assert {bool(result.triples) for result in results} == {True, False}
    for result in results:
        names = [{get_mention_text(result.text, mention) for mention in entity.mentions} for entity in result.entities]
        assert names[:2] == [{"Quillon"}, {"Ada Brenner"}]
        assert names[2:] and all(name <= ENTRIES.keys() for name in names[2:])


def test_augmentations_never_name_excluded_relation(sampler):
    results = list(augment_documents([RIVER, MILL], sampler, 50 * len(AUGMENTATION_WEIGHTS)))
    assert len(results) > 100
    for result in results:
        assert result.question.question.count(SUBJECT) == 1
        assert all(t == LabelledTriple(0, QUESTION_RELATION.id, t.object) for t in result.triples)
        text = f"{result.question} {result.text}"
        assert not any(words in text for words in ("architect", "designed", "instrument"))
