import re
import tracemalloc

import pytest
from sqlalchemy import event

from qa4ie.core.errors import InputError
from qa4ie.core.settings import Settings
from qa4ie.store.index import feed
from tests.service.store.factories import make_text, open_store, to_name_triples

CHIEF = "ORG Quillon", "P169", "PER Ada Brenner", 0.9
BASED = "ORG Quillon", "P159", "LOC Warsaw", 0.8


def collect_pages(get_page, field, **options):
    items, cursor = [], None
    while True:
        page = get_page(limit=2, cursor=cursor, **options)
        items += page[field]
        if not (cursor := page["next"]):
            return items


def test_each_period_is_one_statement_and_valid_at_uses_them(store):
    store.add_document("a", (*CHIEF, {"start_time": "2010"}), (*CHIEF, {"start_time": "2020"}))
    store.add_document("b", (*CHIEF, {"start_time": "2010-03", "end_time": "2014"}), BASED)
    store.add_document("c", CHIEF, ("ORG Quillon", "P169", "PER Tom Vale", 0.9, {"former": True}), date="2016")
    store.add_document("d", (*CHIEF[:3], 0.2, {"start_time": "1900"}))
    ada = next(fact for fact in store.list_facts() if fact["object"]["name"] == "Ada Brenner")
    assert ada["statements"] == [{"start_time": "2010-03", "end_time": "2014"}, ada["qualifiers"]]
    assert ada["qualifiers"] == {"start_time": "2020"}
    for date, names in {
        "2009": {"Tom Vale"},
        "2014-12-31": {"Tom Vale", "Ada Brenner"},
        "2017": set(),
        "2021": {"Ada Brenner"},
    }.items():
        facts = collect_pages(store.api.list_facts, "facts", valid_at=date)
        assert {fact["object"]["name"] for fact in facts} == names | {"Warsaw"}, date


def test_inferred_and_redundant_facts_are_returned_on_request(store):
    town = "LOC Elmbury"
    store.add_document("a", (town, "P17", "LOC Poland", 0.9), (town, "P131", "LOC Poland", 0.8), (*BASED, {}, True))
    store.add_document("b", ("ORG Quillon", "P749", "ORG Harbex", 0.7))

    def list_relations(**options):
        return [(fact["relation"]["id"], *["inferred"] * ("inferred" in fact)) for fact in store.list_facts(**options)]

    assert list_relations() == [("P17",), ("P749",)]
    assert list_relations(inferred=True) == [("P17",), ("P159", "inferred"), ("P749",)]
    assert list_relations(inverses=True) == [("P17",), ("P131",), ("P749",), ("P355",)]
    assert to_name_triples(store.look_up("Harbex", inverses=True, direction="out")["facts"]) == [
        ("Harbex", "P355", "Quillon")
    ]
    store.add_document("c", (*BASED[:3], 0.6))
    assert [
        (f["confidence"], f["source_count"])
        for i in (False, True)
        for f in store.list_facts(relations=["P159"], inferred=i)
    ] == [(0.6, 1), (0.8, 2)]


def test_facts_are_dated_by_their_documents(store):
    store.add_document("a", CHIEF, date="2020-02-01")
    store.add_document("b", CHIEF, date="2023")
    store.add_document("c", BASED)
    chief, based = store.list_facts()
    assert (chief["first_seen"], chief["last_seen"], based["last_seen"]) == (
        "2020-02-01",
        "2023",
        store.get_record("c").stored_at,
    )
    assert [store.list_facts(since="2023-06"), store.list_facts(since="2024")] == [[chief, based], [based]]
    assert [store.list_facts(until="2020-02"), store.list_facts(until="2020-01")] == [[chief], []]
    store.delete_document("a")
    assert store.list_facts()[0]["first_seen"] == "2023"


def test_every_order_and_all_sources_are_paginated(store):
    for index in range(7):
        store.add_document(str(index), CHIEF, (f"ORG Firm {index}", *BASED[1:3], 0.5 + index % 3 / 10))
    for entity, count in (None, 8), ("Warsaw", 7):
        for order in "stored", "confidence", "uncertainty":
            facts = collect_pages(store.api.list_facts, "facts", order=order, entity=entity)
            confidences = [fact["confidence"] for fact in facts]
            assert len({fact["id"] for fact in facts}) == len(facts) == count
            assert order == "stored" or confidences == sorted(confidences, reverse=order == "confidence")
    chief = store.look_up("Quillon")["facts"][0]
    sources = collect_pages(store.api.get_fact, "sources", id=chief["id"])
    assert (len(chief["sources"]), chief["source_count"], sorted(s["document"] for s in sources)) == (
        5,
        7,
        list("0123456"),
    )


def test_entities_are_found_by_prefix_word_and_near_spelling(store):
    names = ["Quillon Mills", "Quillon", "Quill Press", "Łódź Textiles", "Harbex"]
    store.add_document("a", *((f"ORG {name}", "P571", "TIME 1999", 0.9) for name in names))
    store.add_document("b", ("ORG Quill Press", "P571", "TIME 1999", 0.9))

    def search_names(text):
        return [entity["name"] for entity in collect_pages(store.api.search_entities, "entities", q=text)]

    assert search_names("quil") == ["Quill Press", "Quillon", "Quillon Mills"]
    assert search_names("QUILLON")[:2] == ["Quillon", "Quillon Mills"]
    for text, name in (
        ("mills", "Quillon Mills"),
        ("lodz", "Łódź Textiles"),
        ("Garbex", "Harbex"),
        ("Quilon Mils", names[0]),
    ):
        assert search_names(text)[0] == name
    assert (sorted(search_names(None)), search_names("%"), search_names("zzz")) == (sorted(names), [], [])


def test_documents_are_found_by_words_phrases_and_metadata(store):
    filler = "Nothing happened. " * 200
    store.add_document("a", BASED, text=f"{filler}The Łódź plant won a prize. {filler}{make_text([BASED])}")
    store.add_document("b", CHIEF, text=f"A prize plant. {make_text([CHIEF])}", metadata={"title": "Annual report"})
    store.add_document("c", text="A plant.")

    def search_ids(text, **options):
        return "".join(d["id"] for d in collect_pages(store.api.list_documents, "documents", q=text, **options))

    assert [search_ids(q) for q in ("PLANT", "plant prize", '"prize plant"', "lodz", "annual", "plan")] == [
        "abc",
        "ab",
        "b",
        "a",
        "b",
        "",
    ]
    assert [search_ids(q) for q in ('plant" OR *', "'; --", "\0")] == ["", "", ""]
    assert (
        search_ids("plant", order="newest"),
        search_ids("plant", entity="Q270"),
        search_ids(None, entity="Q270"),
    ) == ("cba", "a", "a")
    (document,) = store.api.list_documents("lodz")["documents"]
    snippet = document["snippet"]
    assert "The Łódź plant" in snippet["text"] == store.get_record("a").text[snippet["start"] : snippet["end"]]
    assert (len(snippet["text"]) < 300, document["preview"]) == (True, filler[:100])
    store.add_document("c", text="A tree.")
    store.delete_document("b")
    assert (search_ids("plant"), search_ids("tree")) == ("a", "c")


def test_neighbourhood_and_paths_are_bounded(store, monkeypatch):
    spokes = [(f"ORG Firm {index}", "P159", "LOC Warsaw", 0.9) for index in range(30)]
    dated = [(f"ORG {name}", "P571", "TIME 1999", 0.9) for name in ("Quillon", "Harbex")]
    store.add_document("a", CHIEF, BASED, ("PER Ada Brenner", "P26", "PER Tom Vale", 0.6), *spokes, *dated)
    first_step = store.api.get_graph("Quillon")
    assert ({e["name"] for e in first_step["entities"]}, first_step["truncated"]) == (
        {"Quillon", "Ada Brenner", "Warsaw"},
        False,
    )
    complete, bounded = (store.api.get_graph("Quillon", depth=2, limit=limit) for limit in (34, 6))
    assert (len(complete["facts"]), complete["truncated"], len(bounded["facts"]), bounded["truncated"]) == (
        34,
        False,
        6,
        True,
    )
    assert "Tom Vale" in {entity["name"] for entity in bounded["entities"]}

    def find_paths(start, end, **options):
        graph = store.api.get_graph(start, to=end, **options)
        relations = {fact["id"]: fact["relation"]["id"] for fact in graph["facts"]}
        return [[relations[id_] for id_ in path] for path in graph["paths"]]

    assert find_paths("Tom Vale", "Firm 7") == [["P26", "P169", "P159", "P159"]]
    assert find_paths("Tom Vale", "Firm 7", depth=3) == find_paths("Quillon", "Harbex") == []
    monkeypatch.setattr("qa4ie.store.traversal._MAX_PATH_STEP_FACTS", 2)
    assert find_paths("Warsaw", "Quillon") == [["P159"]]


def test_postgresql_reads_a_page_of_a_large_entity_without_sorting_its_facts(postgres, tmp_path):
    def record_plan(connection, cursor, statement, parameters, *_):
        if "LATERAL" in statement:
            plans.append(str(cursor.execute(f"EXPLAIN {statement}", parameters).fetchall()))

    plans = []
    with open_store(Settings(data_dir=tmp_path, database_url=postgres.create_database())) as store:
        store.add_document("a", *((f"ORG Firm {index}", *BASED[1:]) for index in range(200)))
        event.listen(store.database._engine, "before_cursor_execute", record_plan)
        assert len(store.look_up("Warsaw")["facts"]) == 50
    assert [("Sort" in plan, re.search(r"using (\w+)", plan)[1]) for plan in plans] == [
        (False, "facts_out"),
        (False, "facts_in"),
    ]


def test_feed_reports_each_kind_and_expires(store, monkeypatch):
    cursor = first_cursor = store.api.list_changes("now")["cursor"]

    def read_changes():
        nonlocal cursor
        page = store.api.list_changes(cursor)
        cursor = page["cursor"]
        return [(change["change"], change["fact"] and change["fact"]["source_count"]) for change in page["changes"]]

    store.add_document("a", BASED, (*CHIEF[:3], 0.2))
    assert read_changes() == [("added", 1)]
    store.add_document("a", BASED, (*CHIEF[:3], 0.2))
    assert read_changes() == []
    store.add_document("b", BASED)
    assert read_changes() == [("changed", 2)]
    store.delete_document("a")
    store.delete_document("b")
    assert read_changes() == [("removed", None)]
    assert "Quillon" not in str(store.api.list_changes(first_cursor))
    with pytest.raises(InputError, match="another `threshold`"):
        store.api.list_changes(cursor, threshold=0.123)

    monkeypatch.setattr(feed, "RETENTION_SECONDS", -10)
    store._next_expiry_time = 0
    store.add_document("c", CHIEF)
    assert read_changes() == [("added", 1)]
    with pytest.raises(InputError, match="expired"):
        store.api.list_changes(first_cursor)


def test_export_memory_does_not_grow_with_metadata_times_sources(store):
    facts = [(f"ORG Firm {index}", "P159", "LOC Warsaw", 0.9) for index in range(40)]
    for index in range(20):
        store.add_document(str(index), *facts, metadata={"numbers": list(range(1000, 3000))})
    tracemalloc.start()
    source_count = sum(len(fact["sources"]) for fact in store.api.iterate_facts())
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (source_count, peak_bytes < 10 * 2**20) == (800, True)  # a copy for each source takes 60 MB
