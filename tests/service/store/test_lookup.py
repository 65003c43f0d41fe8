import pytest

from qa4ie.core.errors import InputError
from tests.service.store.factories import to_name_triples

BORN = "PER Marie Curie", "P19", "LOC Warsaw", 0.9


def test_an_entity_is_found_by_id_key_or_name(store):
    response = store.add_document("a", BORN, ("ORG AC/DC Électric", "P159", "LOC Warsaw", 0.8))
    for entity in "Q7186", "wikidata:Q7186", "marie  CURIE":
        assert to_name_triples(store.look_up(entity)["facts"]) == [("Marie Curie", "P19", "Warsaw")]
    key = response["entities"][2]["key"]
    assert store.look_up(key)["entity"]["key"] == store.look_up("ac/dc electric")["entity"]["key"] == key
    proposed = {relation["id"] for relation in store.look_up("Q7186")["candidates"]}
    assert "P19" in proposed and "P36" not in proposed


def test_knowledge_base_entity_has_candidates_without_stored_documents(store):
    for entity in "Q7186", "wikidata:Q7186", "Marie Curie":
        response = store.look_up(entity)
        assert (response["entity"]["kb_label"], response["facts"]) == ("Marie Curie", [])
        assert {"id": "P19", "label": "place of birth"} in response["candidates"]


def test_unknown_name_suggests_similar_names(store):
    store.add_document("a", ("ORG Quillon Mills", "P159", "LOC Warsaw", 0.8))
    with pytest.raises(InputError, match="Did you mean 'Quillon Mills'"):
        store.look_up("Quilon Mils")


def test_fact_and_its_inverse_share_an_id_and_sources(store):
    store.add_document("0", ("ORG Harbex", "P355", "ORG Quillon", 0.95), metadata={"n": 0})
    id_ = store.list_facts()[0]["id"]
    for index, confidence in enumerate([0.9, 0.8, 0.7, 0.6, 0.55, 0.52, 0.2], 1):
        store.add_document(str(index), ("ORG Quillon", "P749", "ORG Harbex", confidence))
    (fact,) = store.look_up("Quillon")["facts"]
    assert (to_name_triples([fact]), fact["confidence"], fact["source_count"]) == (
        [("Quillon", "P749", "Harbex")],
        0.95,
        7,
    )
    assert [source["document"] for source in fact["sources"]] == list("01234")
    assert fact["sources"][0]["metadata"] == {"n": 0}
    store.delete_document("0")
    (fact,) = store.look_up("Harbex", threshold=0)["facts"]
    assert (fact["id"], fact["confidence"], fact["source_count"]) == (id_, 0.9, 7)


def test_equal_dates_are_deduplicated(store):
    store.add_document("a", ("PER Marie Curie", "P569", "TIME 7 November 1867", 0.9))
    store.add_document("b", ("PER Marie Curie", "P569", "TIME November 7, 1867", 0.9))
    (fact,) = store.list_facts()
    assert (fact["object"]["key"], fact["object"]["value"], fact["source_count"]) == (None, "1867-11-07", 2)


def test_catalogue_entry_is_merged_with_its_wikidata_equivalent(store):
    store.add_document("a", BORN)
    store.add_document("b", ("PER Madame C", *BORN[1:]))
    for entity in "Q7186", "E-1", "staff:E-1", "wikidata:Q7186", "Marie Curie":
        (fact,) = store.look_up(entity)["facts"]
        assert (fact["subject"]["key"], fact["subject"]["same_as"], fact["source_count"]) == ("staff:E-1", "Q7186", 2)
    store.delete_document("b")
    assert store.look_up("Q7186")["entity"]["key"] == "wikidata:Q7186"


def test_filters_for_relation_direction_and_confidence(store):
    store.add_document(
        "a",
        ("ORG Quillon", "P159", "LOC Warsaw", 0.9),
        ("ORG Harbex", "P749", "ORG Quillon", 0.8),
        ("PER Ada Brenner", "P108", "ORG Quillon", 0.3),
        ("PER Ada Brenner", "P26", "PER Tom Vale", 0.7),
    )

    def look_up_triples(entity="Quillon", **filters):
        return to_name_triples(store.look_up(entity, **filters)["facts"])

    based, owned = ("Quillon", "P159", "Warsaw"), ("Harbex", "P749", "Quillon")
    assert look_up_triples() == [based, owned]
    assert (look_up_triples(direction="out"), look_up_triples(direction="in"), look_up_triples(threshold=0.85)) == (
        [based],
        [owned],
        [based],
    )
    assert look_up_triples(relations=["employer"], threshold=0.3) == [("Ada Brenner", "P108", "Quillon")]
    assert look_up_triples(relations=["P355"], direction="out") == [("Quillon", "P355", "Harbex")]
    assert look_up_triples(relations=["P355"], direction="in") == []
    for first, other in ("Ada Brenner", "Tom Vale"), ("Tom Vale", "Ada Brenner"):
        assert (
            look_up_triples(first, direction="out")
            == look_up_triples(first, relations=["P26"])
            == [(first, "P26", other)]
        )
        assert look_up_triples(first, direction="in") == [(other, "P26", first)]
    with pytest.raises(InputError, match="nonsense"):
        look_up_triples(relations=["nonsense"])


def test_redundant_relation_is_omitted_unless_requested(store):
    store.add_document("a", ("PER Tom Vale", "P22", "PER Ian Vale", 0.9), ("PER Ian Vale", "P40", "PER Tom Vale", 0.8))
    assert (
        to_name_triples(store.list_facts())
        == to_name_triples(store.look_up("Ian Vale")["facts"])
        == [("Tom Vale", "P22", "Ian Vale")]
    )
    assert to_name_triples(store.look_up("Ian Vale", relations=["child"])["facts"]) == [("Ian Vale", "P40", "Tom Vale")]


def test_pagination_returns_each_fact_once_by_descending_confidence(store):
    outgoing = [("LOC Warsaw", "P190", f"LOC Town {index}", 0.5 + index % 3 / 10) for index in range(12)]
    store.add_document("a", *outgoing, *((f"ORG Firm {index}", "P159", "LOC Warsaw", 0.6) for index in range(12)))
    pages = [store.look_up("Warsaw", limit=6)]
    while pages[-1]["next"]:
        pages.append(store.look_up("Warsaw", limit=6, cursor=pages[-1]["next"]))
    facts = [fact for page in pages for fact in page["facts"]]
    assert (len(pages), len({fact["id"] for fact in facts})) == (4, 24)
    assert [fact["confidence"] for fact in facts] == sorted((fact["confidence"] for fact in facts), reverse=True)
    for cursor in "x", "nan_1", "0.5_" + "9" * 30:
        with pytest.raises(InputError, match="cursor"):
            store.look_up("Warsaw", cursor=cursor)


def test_fact_iterator_paginates_and_filters(store):
    store.add_document("a", BORN, *((f"ORG Firm {index}", "P159", "LOC Warsaw", 0.6) for index in range(7)))
    store.add_document("b", (*BORN[:3], 0.7), ("ORG Firm 0", "P17", "LOC Poland", 0.8))

    def list_facts(**filters):
        return store.list_facts(max_sources=10_000, **filters)  # forces a page size of 2

    assert (len(list_facts()), len(list_facts(entity="Warsaw")), len(list_facts(relations=["P159"]))) == (9, 8, 7)
    assert [(fact["confidence"], fact["source_count"]) for fact in list_facts(document="b")] == [(0.7, 1), (0.8, 1)]
    assert to_name_triples(list_facts(document="b", entity="Firm 0")) == [("Firm 0", "P17", "Poland")]
    with pytest.raises(InputError, match="No document"):
        list_facts(document="c")
