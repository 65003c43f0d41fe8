import pytest

from qa4ie.core.errors import InputError
from qa4ie.core.settings import Settings
from qa4ie.schemas.relations import CustomRelation
from qa4ie.store.backup import restore_backup, write_backup
from qa4ie_linker import Link
from qa4ie_model.data.corpus import parse_document
from tests.service.store.factories import LINKS, make_text, open_store, to_name_triples

FOUNDED = "ORG Quillon", "P112", "PER Ada Brenner", 0.9
BASED = "ORG Quillon", "P159", "LOC Warsaw", 0.8
DATED = "ORG Quillon", "P571", "TIME 1999", 0.3
RIVAL = "ORG Oakline", "P159", "LOC Poland", 0.7
CATALOGUE_LINKS = LINKS | {"Quillon": Link("firms", "F1", "Quillon Ltd", 0.9)}


def find_fact(store, relation, **filters):
    return store.list_facts(relations=[relation], threshold=0, **filters)[0]


@pytest.fixture
def corrected_store(store):
    """A store with one correction of each kind."""
    store.add_document("a", FOUNDED, BASED, DATED)
    store.add_document("b", RIVAL)
    store.add_document("c", ("PER Ada Brenner", "P19", "LOC Poland", 0.9))
    quillon, ada = store.get_key("a", "Quillon"), store.get_key("a", "Ada Brenner")
    store.api.review_fact(find_fact(store, "P159", document="a")["id"], "rejected")
    store.api.review_fact(find_fact(store, "P571")["id"], "accepted")
    store.api.add_fact(quillon, "P169", ada, qualifiers={"start_time": "2014"})
    store.api.merge_entities([quillon, store.get_key("b", "Oakline")])
    store.api.update_entity(quillon, name="Quillon Mills")
    namesake = store.api.split_entity(ada, ["c"])["key"]
    store.api.update_entity(namesake, kb_id="Q7186")
    return store


def assert_corrections_apply(store):
    assert sorted(to_name_triples(store.list_facts())) == [
        ("Marie Curie", "P19", "Poland"),
        ("Quillon Mills", "P112", "Ada Brenner"),
        ("Quillon Mills", "P159", "Poland"),
        ("Quillon Mills", "P169", "Ada Brenner"),
        ("Quillon Mills", "P571", "1999"),
    ]
    assert to_name_triples(store.api.get_document("a")["triples"]) == [
        ("Quillon Mills", "P571", "1999"),
        ("Quillon Mills", "P112", "Ada Brenner"),
    ]
    assert store.api.get_document("c")["entities"][0]["kb_id"] == "Q7186"


def test_corrections_outlast_resending_another_reader_and_relinking(corrected_store):
    store = corrected_store
    assert_corrections_apply(store)
    response = store.add_document("a", FOUNDED, BASED, DATED)
    assert (response["stored"], response["triples"]) == ("unchanged", store.api.get_document("a")["triples"])
    for links in (LINKS, CATALOGUE_LINKS, LINKS):
        store.reextract_document("a", (*BASED[:3], 0.99), (*FOUNDED[:3], 0.6), links=links)
        assert_corrections_apply(store)


def test_corrections_and_keys_outlast_backup_and_restore(corrected_store, tmp_path):
    write_backup(corrected_store.database, tmp_path / "kb", tmp_path / "backup.zip")
    with open_store(Settings(data_dir=tmp_path / "restored")) as restored:
        restore_backup(restored.database, tmp_path / "kb", tmp_path / "backup.zip")
        assert_corrections_apply(restored)
        assert restored.api.list_corrections() == corrected_store.api.list_corrections()
        assert restored.api.search_entities() == corrected_store.api.search_entities()


def test_rejection_applies_to_later_documents_and_to_inverses(store):
    store.add_document("a", ("ORG Quillon", "P749", "ORG Harbex", 0.9))
    _, inverse = store.list_facts(inverses=True)
    store.api.review_fact(inverse["id"], "rejected")
    assert store.add_document("b", ("ORG Harbex", "P355", "ORG Quillon", 0.9))["triples"] == []
    store.delete_document("a")
    assert (
        store.list_facts(inverses=True)
        == store.look_up("Harbex")["facts"]
        == store.api.get_graph("Harbex")["facts"]
        == []
    )
    (fact,) = store.list_facts(review="rejected")
    assert store.api.review_fact(fact["id"], None)["review"] is None
    assert store.api.list_corrections()["corrections"] == []


def test_rejecting_a_fact_uncovers_the_one_that_it_made_redundant(store):
    store.add_document("a", ("LOC Elmbury", "P17", "LOC Poland", 0.9), ("LOC Elmbury", "P131", "LOC Poland", 0.8))
    (country,) = store.list_facts()
    store.api.review_fact(country["id"], "rejected")
    assert to_name_triples(store.list_facts()) == [("Elmbury", "P131", "Poland")]


def test_undoing_a_review_restores_the_previous_one(store):
    store.add_document("a", DATED)
    id_ = find_fact(store, "P571")["id"]
    store.api.review_fact(id_, "rejected")
    store.api.undo_correction(store.api.review_fact(id_, "accepted")["correction"])
    assert (store.api.get_fact(id_)["review"], store.api.get_fact(id_)["confidence"]) == ("rejected", 0.3)


def test_added_fact_needs_no_document_and_is_not_duplicated(store):
    tenures = {"start_time": "1891", "end_time": "1894"}, {"start_time": "1895"}, {"start_time": "1895"}
    fact = [store.api.add_fact("Q7186", "residence", "wikidata:Q90", qualifiers=q) for q in tenures][-1]
    assert (fact["statements"], fact["sources"], fact["added"]) == (list(tenures[:2]), [], True)
    assert len(store.api.list_corrections()["corrections"]) == 2
    assert to_name_triples(store.look_up("Marie Curie")["facts"]) == [("Marie Curie", "P551", "Paris")]
    store.api.delete_fact(fact["id"])
    assert store.count_rows() == {}


def test_changing_a_wrong_link_does_not_affect_later_documents(store):
    store.add_document("a", BASED)
    store.api.add_fact("Q270", "P1082", {"value": 15_000})
    (correction,) = store.api.update_entity("Q270", kb_id="Q999999999")["corrections"]
    store.add_document("b", ("PER Marie Curie", "P19", "LOC Warsaw", 0.9))
    assert [len(store.look_up(id_)["facts"]) for id_ in ("Q270", "Q999999999")] == [1, 2]
    assert store.api.get_entity("Q999999999")["name"] == "Warsaw"
    store.api.undo_correction(correction)
    assert len(store.look_up("Q270")["facts"]) == 3


def test_merge_outlasts_the_documents_of_the_remaining_key(store):
    for name in ("Quillon", "Oakline", "Harbex"):
        store.add_document(name, (f"ORG {name}", "P159", "LOC Warsaw", 0.9))
    first, *others = (store.get_key(name, name) for name in ("Quillon", "Oakline", "Harbex"))
    for other in others:
        store.api.merge_entities([first, other])
    store.delete_document("Quillon")
    entity = store.api.get_entity(first)
    assert (entity["key"], entity["names"], entity["document_count"]) == (first, ["Harbex", "Oakline"], 2)


def test_deleting_a_document_erases_its_text_from_corrections(tmp_path):
    secret = "ORG Zorblat Secretname", "P159", "LOC Warsaw", 0.9
    born = "PER Marie Curie", "P19", "LOC Warsaw", 0.9
    with open_store(Settings(data_dir=tmp_path)) as store:
        store.add_document("other", born)
        store.add_document("a", secret, born, text=f"The hushword was said twice. {make_text([secret, born])}")
        key = store.get_key("a", "Zorblat Secretname")
        store.api.review_fact(find_fact(store, "P159")["id"], "accepted", note="Zorblat confirmed it.")
        store.api.review_fact(find_fact(store, "P19")["id"], "rejected", note="See 'the hushword was said'.")
        store.api.add_fact(key, "P112", "Q7186", note="Zorblat again.")
        store.api.update_entity(key, name="Zorblat Inc", kb_id="Q999999999")
        store.delete_document("a")
        assert to_name_triples(store.list_facts(review="rejected")) == [("Marie Curie", "P19", "Warsaw")]
        content = b"".join(path.read_bytes() for path in tmp_path.glob("store.sqlite*")).lower()
    assert b"zorblat" not in content and b"hushword" not in content


def test_corpus_labels_accepted_added_and_rejected_facts(corrected_store):
    first, second = map(parse_document, corrected_store.api.iterate_corpus())
    assert {triple.relation for triple in first.triples} == {"P571", "P169"}
    assert (first.exhaustive, [triple.relation for triple in first.uncertain]) == ({"P159"}, ["P112"])
    assert (second.id, second.entities[0].kb_id) == ("c", "Q7186")


def test_deleting_a_relation_deletes_its_corrections(store):
    store.save_relation(CustomRelation("adviser", "adviser", "Who advises {subject}?"), allow_replace=False)
    store.add_document("a", ("ORG Quillon", "adviser", "PER Ada Brenner", 0.9))
    store.api.review_fact(store.list_facts()[0]["id"], "accepted")
    store.api.add_fact("Q7186", "adviser", "Q270")
    with pytest.raises(InputError, match="'adviser': 2"):
        store.delete_relation("adviser", delete_facts=False)
    store.delete_relation("adviser", delete_facts=True)
    assert store.list_facts() == store.api.list_corrections()["corrections"] == []
