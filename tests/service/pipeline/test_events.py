import pickle
from datetime import date

import pytest

from qa4ie import InputError
from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.relations import CustomRelation
from tests.service.pipeline.scripted import ScriptedAnswer, ScriptedReader

DEAL = "Norvane bought Quillon for $80 million on Thursday."
NAMES = {"Norvane": "ORG", "Quillon": "ORG", "Thursday": "TIME", "Ada": "PER", "Leeds": "LOC", "England": "LOC"}
ACQUISITION = ScriptedAnswer(
    "Norvane", "qa4ie:acquired", "Quillon", qualifiers={"point_in_time": "Thursday", "amount": "80"}
)
ACQUIRED, OWNED = ("Norvane", "qa4ie:acquired", "Quillon"), ("Quillon", "P127", "Norvane")
ONTOLOGY = Ontology(ScriptedReader.relations, 0.5)


def get_qualifiers(result):
    qualifiers = {(t.subject.name, t.relation.id, t.object.name): t.qualifiers.model_dump() for t in result.triples}
    assert len(qualifiers) == len(result.triples)
    return qualifiers


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (DEAL, {"date": "2024-03-15"}),
        (DEAL, {"date": "2024-03-15T23:30:00-05:00"}),
        (DEAL, {"date": date(2024, 3, 15)}),
        (f"LEEDS, March 15, 2024 (Reuters) - {DEAL}", {}),
        (f"LEEDS, June 1, 2024 (Reuters) - {DEAL}", {"date": "2024-03-15"}),
    ],
)
def test_acquisition_has_qualifiers_and_starts_an_ownership(create_extractor, text, options):
    extractor, _ = create_extractor(NAMES, [ACQUISITION])
    result = extractor.extract(text, **options)
    assert result.date == "2024-03-15"
    assert get_qualifiers(result) == {
        ACQUIRED: {"point_in_time": "2024-03-14", "amount": {"value": 80_000_000, "unit": "USD"}},
        OWNED: {"start_time": "2024-03-14"},
    }
    assert [entity.value for entity in result.entities if entity.name == "Thursday"] == ["2024-03-14"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        *(({"relations": [name]}, {ACQUIRED}) for name in ("acquired", "qa4ie:acquired")),
        ({"relations": ["owned by"]}, {OWNED}),
        ({"relations": ["owner of"]}, {("Norvane", "P1830", "Quillon")}),
        ({"subjects": ["Quillon"]}, {OWNED}),
        ({"subjects": ["Norvane"]}, {ACQUIRED, ("Norvane", "P1830", "Quillon")}),
    ],
)
def test_restricted_request_gets_only_what_it_names(create_extractor, options, expected):
    extractor, _ = create_extractor(NAMES, [ACQUISITION])
    assert get_qualifiers(extractor.extract(DEAL, **options)).keys() == expected


def test_derived_and_predicted_ownership_are_one_fact(create_extractor):
    sale = ScriptedAnswer("Norvane", "P1830", "Quillon", 0.7, {"end_time": "2025"}, former=True)
    extractor, _ = create_extractor(NAMES, [ACQUISITION, sale, ScriptedAnswer(*OWNED, 0.95)])
    result = extractor.extract(f"{DEAL} It sold it in 2025.", date="2024-03-15")
    assert get_qualifiers(result)[OWNED] == {"start_time": "2024-03-14", "end_time": "2025", "former": True}
    assert result.triples[0].confidence == 0.95


@pytest.mark.parametrize("value", ["15/03/2024", "2024-02-30", "2024-13", "yesterday", "", 2024])
def test_invalid_date_is_rejected(client, value):
    response = client.post("/extract", json={"text": DEAL, "date": value})
    assert response.status_code == 422
    assert response.json()["detail"].startswith("date: ")


def test_bound_and_exact_mention_of_a_year_are_separate_entities(create_extractor):
    extractor, _ = create_extractor({"1900": "TIME"})
    entities = extractor.extract("Ada was born before 1900, and Bo in 1900.").entities
    assert [(entity.name, entity.value) for entity in entities] == [("before 1900", None), ("1900", "1900")]


def test_inferred_fact_is_returned_on_request_and_supersedes_no_stated_fact(create_extractor):
    answers = [
        ScriptedAnswer("Leeds", "P17", "England", inferred=True),
        ScriptedAnswer("Leeds", "P131", "England", 0.8),
    ]
    extractor, _ = create_extractor(NAMES, answers)

    def list_flags(**options):
        triples = extractor.extract("Leeds, England", **options).model_dump()["triples"]
        return [(triple["relation"]["id"], triple.get("inferred")) for triple in triples]

    assert list_flags() == [("P131", None)]
    assert list_flags(inferred=True) == [("P17", True), ("P131", None)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"P17"}),
        ({"subjects": ["Leeds"]}, {"P17"}),
        ({"subjects": ["England"]}, {"P150"}),
        ({"inverses": True}, {"P17", "P131", "P150"}),
        ({"relations": ["P17", "P131"]}, {"P17", "P131"}),
    ],
)
def test_redundant_fact_is_returned_only_on_request(create_extractor, options, expected):
    answers = [ScriptedAnswer("Leeds", relation, "England") for relation in ("P17", "P131")]
    extractor, _ = create_extractor(NAMES, [*answers, ScriptedAnswer("England", "P150", "Leeds")])
    assert {triple.relation.id for triple in extractor.extract("Leeds, England", **options).triples} == expected


def test_demonym_keeps_its_name_and_takes_the_key_of_its_country(extract):
    entities = extract("Piet Smit is a Dutch painter. He lives in the Netherlands.")["entities"]
    keys = {mention["text"]: entity["key"] for entity in entities for mention in entity["mentions"]}
    assert keys["Dutch"] == keys["Netherlands"] == "wikidata:Q55"


def test_language_mention_of_a_demonym_does_not_take_the_key_of_the_country(create_extractor):
    extractor, _ = create_extractor({"Dutch": "LOC"})
    nationality, language = extractor.extract("She is a Dutch painter, and speaks Dutch.").entities
    assert nationality.key == "wikidata:Q55" != language.key


@pytest.mark.parametrize("name", ["invested in", "invested_in", "qa4ie:invested_in"])
def test_event_relation_is_found_by_any_of_its_names(name):
    assert ONTOLOGY.get_relation_id(name) == "qa4ie:invested_in"


def test_saved_relation_wins_the_label_of_an_event_relation():
    own = CustomRelation("bought", "Acquired", "What did {subject} buy?")
    assert ONTOLOGY.find_conflict(own) is None
    assert ONTOLOGY.find_conflict(CustomRelation("wife", "spouse", own.question)) == "P26"

    ontology = ONTOLOGY.with_saved([own])
    assert [ontology.get_relation_id(name) for name in ("acquired", "qa4ie:acquired")] == ["bought", "qa4ie:acquired"]
    assert ontology.defaults == ONTOLOGY.defaults - {"qa4ie:acquired"} | {"bought"}
    assert pickle.loads(pickle.dumps(ontology)).version == ontology.version


def test_inline_relation_may_have_the_name_of_an_event_relation_but_not_its_prefix(create_extractor):
    extractor, _ = create_extractor(NAMES, [ACQUISITION, ScriptedAnswer("Norvane", "acquired", "Quillon")])
    own = {"id": "acquired", "label": "acquired", "question": "What did {subject} buy?"}
    (triple,) = extractor.extract(DEAL, relations=[own, "acquired"]).triples
    assert (triple.relation.id, triple.calibrated) == ("acquired", False)
    with pytest.raises(InputError, match=r"relations\[0\].id: the prefix"):
        extractor.extract(DEAL, relations=[own | {"id": "qa4ie:bought"}])


@pytest.mark.parametrize("gap", [" " * 200_000, "\u200b" * 200_000, " \t" * 100_000], ids=["space", "invisible", "tab"])
def test_whitespace_does_not_make_evidence_or_mentions_large(extract, gap):
    text = f"Marie Curie was born in Warsaw{gap}and married Pierre{gap}Curie in Paris."
    response = extract(text, threshold=0.1)
    passages = [passage for triple in response["triples"] for passage in triple["evidence"]]
    assert "Marie Curie was born in Warsaw" in {passage["text"] for passage in passages}
    assert all(text[passage["start"] : passage["end"]] == passage["text"] for passage in passages)
    assert len(str(response)) < 50_000
