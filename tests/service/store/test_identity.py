import random

import pytest

from qa4ie.core.settings import Settings
from qa4ie.pipeline.entity_keys import make_unlinked_key
from qa4ie.pipeline.namesakes import split_namesakes
from qa4ie_linker import Link
from qa4ie_model.entities import Entity
from tests.service.store.factories import open_store, to_name_triples
from tests.service.store.test_consistency import make_random_fact

VARGA, SMITH, APEX = "PER Helena Varga", "PER John Smith", "ORG Apex Ltd"


@pytest.fixture
def database_url():
    """Grouping has no SQL of its own, and `test_consistency.py` runs it on PostgreSQL."""


def add_documents(store, *documents):
    """Store each list of triples, and return the final key of each document's first entity."""
    for index, triples in enumerate(documents):
        store.add_document(str(index), *((*triple, 0.9) for triple in triples))
    return [store.api.get_document(str(index))["entities"][0]["key"] for index in range(len(documents))]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ([(VARGA, "P69", "ORG Elmbury College")], [("PER Dr Helena Varga", "P26", "PER Tom Vale")], True),
        ([(VARGA, "P569", "TIME 1961")], [(VARGA, "P569", "TIME 4 May 1961")], True),
        ([(VARGA, "P569", "TIME 1961")], [(VARGA, "P569", "TIME 1988")], False),
        ([(VARGA, "P19", "LOC Leeds")], [(VARGA, "P19", "LOC England")], True),
        ([(VARGA, "P19", "LOC Leeds")], [(VARGA, "P19", "LOC Porto")], False),
        ([(VARGA, "P106", "VALUE chemist")], [(VARGA, "P106", "VALUE footballer")], False),
        ([(VARGA, "P27", "LOC Hungary"), (VARGA, "P108", "ORG Quillon")], [(VARGA, "P27", "LOC Canada")], False),
        (
            [(VARGA, "P27", "LOC Hungary"), (VARGA, "P108", "ORG Quillon")],
            [(VARGA, "P27", "LOC Canada"), ("ORG Quillon", "P112", VARGA)],
            True,
        ),
        ([("PER Helena M. Varga", "P108", "ORG Quillon")], [("PER Helena Maria Varga", "P108", "ORG Harbex")], True),
        ([("PER Tom Vale Jr.", "P108", "ORG Quillon")], [("PER Tom Vale Sr.", "P108", "ORG Quillon")], False),
        ([(SMITH, "P108", "ORG Quillon")], [(SMITH, "P108", "ORG Harbex")], False),
        ([(SMITH, "P27", "LOC Poland")], [(SMITH, "P27", "LOC Poland")], False),
        ([(SMITH, "P108", "ORG Quillon")], [(SMITH, "P463", "ORG Quillon Ltd")], True),
        ([("PER Mr. Brenner", "P108", "ORG Quillon")], [("PER Mr. Brenner", "P108", "ORG Quillon")], False),
        (
            [("ORG Northgate Ventures LLC", "P571", "TIME 1999")],
            [("ORG the NORTHGATE Ventures", "P17", "LOC Poland")],
            True,
        ),
        ([("ORG Acme Inc", "P17", "LOC Poland")], [("ORG Acme GmbH", "P17", "LOC Poland")], False),
        ([(APEX, "P159", "LOC Leeds")], [(APEX, "P159", "LOC Sydney")], False),
        ([(APEX, "P159", "LOC Leeds")], [(APEX, "P740", "LOC Sydney")], False),
        ([(APEX, "P112", VARGA)], [(APEX, "P112", "PER Tom Vale")], False),
        ([(APEX, "P159", "LOC Leeds")], [(APEX, "P571", "TIME 1999")], True),
        ([("ORG Quillon", "P112", VARGA)], [("ORG Quillon", "P112", "PER Tom Vale")], True),
        ([("ORG Quillon", "P571", "TIME 1999")], [("MISC Quillon", "P577", "TIME 1999")], True),
        ([("LOC St. Elmbury", "P571", "TIME 1999")], [("LOC Saint Elmbury", "P17", "LOC Poland")], True),
        ([("ORG the Board", "P749", "ORG Quillon")], [("ORG the Board", "P749", "ORG Quillon")], False),
        ([("ORG Harbex Water Trust|HWT", "P17", "LOC Poland")], [("ORG HWT", "P571", "TIME 1999")], True),
        ([("ORG Harbex|Quillon", "P17", "LOC Poland")], [("ORG Quillon", "P571", "TIME 1999")], False),
        ([("LOC Springdale", "P131", "LOC Arkansas")], [("LOC Springdale", "P131", "LOC Utah")], False),
        ([("LOC Springdale", "P131", "LOC Utah")], [("LOC Springdale", "P17", "LOC United States")], True),
        ([("LOC Springdale", "P131", "LOC Utah")], [("LOC Springdale", "P17", "LOC Canada")], False),
        ([("LOC Springdale", "P131", "LOC Utah")], [("LOC Springdale", "P131", "LOC Washington County")], True),
        ([("LOC Łęczna", "P571", "TIME 1467")], [("LOC Leczna", "P17", "LOC Poland")], True),
        ([("LOC the Netherlands", "P571", "TIME 1581")], [("MISC Dutch", "P571", "TIME 1581")], True),
        ([("ORG किरण मिल", "P571", "TIME 1999")], [("ORG कोरण माल", "P571", "TIME 1999")], False),
    ],
)
def test_two_documents_share_an_entity_on_evidence(store, first, second, is_same):
    assert len(set(add_documents(store, first, second))) == 2 - is_same


@pytest.mark.parametrize(("ending", "is_country"), [(" cities.", True), (".", False)])
def test_demonym_joins_its_country_unless_it_names_the_language(store, ending, is_country):
    (country,) = add_documents(store, [("LOC France", "P571", "TIME 843")])
    fact = "LOC French", "P571", "TIME 1999", 0.2
    store.add_document("a", fact, text=f"[1999] [French] in French{ending}")
    record = store.get_record("a")
    start = record.text.rindex("French")
    entity = record.reading.entities[0] | {"mentions": [{"text": "French", "start": start, "end": start + 6}]}
    store.update_result(
        record, record.reading.with_entities([entity, record.reading.entities[1]]), store.get_ontology(None)
    )
    assert (store.get_key("a", "French") == country) == is_country


def test_keys_retain_combining_marks_and_are_otherwise_unchanged():
    assert make_unlinked_key("ORG", "किरण मिल", "") != make_unlinked_key("ORG", "कोरण माल", "")
    assert make_unlinked_key("ORG", "Apex Ltd", "") == "local-83b4ffe00854f66e"
    assert make_unlinked_key("LOC", "Łódź", "") != make_unlinked_key("LOC", "Lodz", "")


def test_ambiguous_mention_joins_neither_namesake(store):
    utah, arkansas, bare = (
        [("LOC Springdale", *fact)] for fact in [("P131", "LOC Utah"), ("P131", "LOC Arkansas"), ("P571", "TIME 1862")]
    )
    keys = add_documents(store, utah, bare, arkansas)
    assert len(set(keys)) == 3
    assert {namesake["key"] for namesake in store.api.get_entity(keys[0])["namesakes"]} == set(keys[1:])
    store.delete_document("2")
    assert store.api.get_entity(keys[0]) == store.api.get_entity(keys[1])


def test_acronym_never_connects_two_full_names(store):
    documents = (
        [(f"ORG {name}", "P571", "TIME 1999")] for name in ("Harbex Water Trust|HWT", "Hale Wool Traders|HWT", "HWT")
    )
    assert len(set(add_documents(store, *documents))) == 3


def test_later_document_joins_two_entities_until_it_is_deleted(store):
    old, new = add_documents(store, [("ORG Oakline", "P571", "TIME 1999")], [("ORG Veltrix", "P159", "LOC Warsaw")])
    fact = "ORG Veltrix|Oakline", "P17", "LOC Poland", 0.9
    store.add_document("bridge", fact, text="[Veltrix], formerly known as [Oakline], is in [Poland].")
    assert store.api.get_entity(old)["key"] == store.api.get_entity(new)["key"]
    assert len(store.look_up(old)["facts"]) == 3
    store.delete_document("bridge")
    assert [store.get_key("0", "Oakline"), store.get_key("1", "Veltrix")] == [old, new]


def test_key_outlasts_the_document_that_introduced_it(store):
    (key,) = set(add_documents(store, [(VARGA, "P108", "ORG Quillon")], [(VARGA, "P26", "PER Tom Vale")]))
    store.delete_document("0")
    assert store.get_key("1", "Helena Varga") == key


@pytest.mark.parametrize("seed", range(3))
def test_grouping_does_not_depend_on_the_order_of_documents(tmp_path, seed):
    def get_groups(name, ids):
        with open_store(Settings(data_dir=tmp_path / name)) as store:
            for id_ in ids:
                store.add_document(id_, *documents[id_])
            groups = {}
            for id_ in ids:
                for entity in store.api.get_document(id_)["entities"]:
                    groups.setdefault(entity["key"], set()).add((id_, entity["name"]))
            return {frozenset(group) for group in groups.values()}, sorted(
                map(sorted, to_name_triples(store.list_facts()))
            )

    rng = random.Random(seed)
    documents = {str(index): [make_random_fact(rng) for _ in range(3)] for index in range(25)}
    assert get_groups("first", list(documents)) == get_groups("second", rng.sample(list(documents), len(documents)))


def test_name_follows_from_the_stored_documents(store):
    born = "PER Marie Curie", "P19", "LOC Warsaw", 0.9
    store.add_document("a", born)
    given = {"Zorblat Secretname": Link("wikidata", "Q7186", "Q7186", 1)}
    store.add_document("b", ("PER Zorblat Secretname", *born[1:]), links=given)
    assert store.look_up("Zorblat Secretname")["entity"]["name"] == "Marie Curie"
    store.delete_document("a")
    assert [store.look_up("Q7186")["entity"][field] for field in ("name", "kb_label")] == ["Zorblat Secretname", None]
    store.add_document("a", born)
    store.delete_document("b")
    assert store.api.get_entity("Q7186")["names"] == ["Marie Curie"]


@pytest.mark.parametrize(
    ("text", "mention_counts"),
    [
        ("Paris, Texas is not Paris, France. Paris is larger.", [1, 2]),
        ("Paris, Texas is small. Paris, United States is hot.", [2]),
        ("Paris, Rome and Texas. Paris, Oslo and France.", [2]),
    ],
)
def test_places_of_one_name_in_one_text_are_separated_by_their_regions(text, mention_counts):
    def find_entity(name):
        return Entity("LOC", tuple(((i, i + len(name)),) for i in range(len(text)) if text.startswith(name, i)))

    entities = [
        find_entity(name) for name in ("Paris", "Texas", "France", "United States", "Rome", "Oslo") if name in text
    ]
    parts = split_namesakes(text, entities)
    assert [len(e.mentions) for e in parts if text.startswith("Paris", e.mentions[0][0][0])] == mention_counts


def test_places_of_one_name_in_one_text_have_different_keys(extract):
    response = extract("Ada Brenner was born in Springdale, Arkansas. Tom Vale was born in Springdale, Utah.")
    assert len({entity["key"] for entity in response["entities"] if entity["name"].startswith("Springdale")}) == 2
