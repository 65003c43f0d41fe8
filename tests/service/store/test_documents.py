import random
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from qa4ie.core.errors import InputError
from qa4ie.core.settings import Settings
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store import documents
from tests.service.servers import wait_until
from tests.service.store.factories import THRESHOLD, make_result, make_text, open_store, to_name_triples

BORN = "PER Marie Curie", "P19", "LOC Warsaw", 0.9
DATED = "PER Marie Curie", "P569", "TIME 7 November 1867", 0.8
FOUNDED = "ORG Quillon", "P112", "PER Ada Brenner", 0.7
TEXT = make_text([BORN, DATED, FOUNDED])


def test_resubmission_is_unchanged_and_new_text_replaces(store):
    assert store.add_document("a", BORN, metadata={"source": "wire"})["stored"] == "created"
    repeated = store.add_document("a", BORN, threshold=0.95, inverses=True)
    assert (repeated["stored"], repeated["metadata"], repeated["triples"]) == ("unchanged", {"source": "wire"}, [])
    other = store.add_document("a", FOUNDED)
    assert (other["stored"], other["metadata"]) == ("replaced", {})
    assert to_name_triples(store.list_facts()) == [("Quillon", "P112", "Ada Brenner")]
    store.add_document("a", FOUNDED, metadata={"source": "wire"})
    assert store.add_document("a", FOUNDED, metadata={})["stored"] == "replaced"
    assert store.get_record("a").metadata == {}


def test_one_text_without_an_id_is_one_document_for_each_metadata(store):
    def post(**options):
        response = store.add_document(None, BORN, **options)
        return response["stored"], response["id"]

    (_, first), (status, second) = post(metadata={"by": "wire"}), post(metadata={"by": "blog"})
    assert (status, post(), post(metadata={"by": "wire"})) == ("created", ("unchanged", first), ("unchanged", first))
    assert [store.get_record(id_).metadata["by"] for id_ in (first, second)] == ["wire", "blog"]
    store.delete_document(first)
    assert post(metadata={"by": "blog"}) == ("unchanged", second)


def test_blank_text_and_store_false_do_not_modify_a_document(store):
    store.add_document("a", BORN)
    blank = store.add_document("a", text=" \n")
    assert (blank["stored"], blank["warnings"][0]["code"]) == ("no", "blank-text")
    assert store.add_document("a", FOUNDED, store=False)["stored"] == "no"
    assert to_name_triples(store.list_facts()) == [("Marie Curie", "P19", "Warsaw")]


def test_facts_are_stored_down_to_the_minimum_confidence(store):
    store.add_document("a", BORN, (*DATED[:3], 0.2), (*FOUNDED[:3], 0.05), threshold=0.95)
    assert [len(store.list_facts(threshold=threshold)) for threshold in (None, 0.2, 0)] == [1, 2, 2]


@pytest.mark.parametrize(
    "restriction", [{"relations": ("P19", "P569")}, {"subjects": ("Marie Curie",)}, {"entities": ()}]
)
def test_restricted_request_replaces_only_facts_in_its_scope(store, restriction):
    store.add_document("a", BORN, DATED, FOUNDED, text=TEXT)
    less_confident = (*BORN[:3], 0.6), (*DATED[:3], 0.01)
    assert store.add_document("a", *less_confident, text=TEXT, **restriction)["stored"] == "replaced"
    assert {fact["relation"]["id"]: fact["confidence"] for fact in store.list_facts(threshold=0)} == {
        "P19": 0.6,
        "P112": 0.7,
    }
    assert store.add_document("a", *less_confident, text=TEXT, **restriction)["stored"] == "unchanged"


def test_requesting_an_inverse_relation_replaces_the_canonical_fact(store):
    parent = "ORG Quillon", "P749", "ORG Harbex", 0.9
    store.add_document("a", parent, text=make_text([parent]))
    store.add_document("a", ("ORG Harbex", "P355", "ORG Quillon", 0.2), text=make_text([parent]), relations=("P355",))
    assert [(fact["relation"]["id"], fact["confidence"]) for fact in store.list_facts(threshold=0)] == [("P749", 0.2)]


def test_facts_of_an_unsaved_relation_are_returned_but_not_stored(store):
    adviser = CustomRelation("adviser", "adviser", "Who advises {subject}?")
    response = store.add_document("a", ("ORG Quillon", "adviser", "PER Ada Brenner", 0.9), relations=(adviser,))
    assert (len(response["triples"]), response["warnings"][0]["code"]) == (1, "relation-not-saved")
    assert store.list_facts(threshold=0) == []


def test_deleting_a_relation_in_use_requires_delete_facts(store):
    store.save_relation(CustomRelation("adviser", "adviser", "Who advises {subject}?"), allow_replace=False)
    advised = "ORG Quillon", "adviser", "PER Ada Brenner", 0.9
    store.add_document("a", advised, BORN)
    assert [fact.get("calibrated") for fact in store.list_facts()] == [False, None]
    with pytest.raises(InputError, match="delete_facts"):
        store.delete_relation("adviser", delete_facts=False)
    stale_ontology = store.ontology_cache.get_current()
    store.delete_relation("adviser", delete_facts=True)
    late_request = ExtractionRequest(text=make_text([advised]))
    store.save_result(late_request, make_result(late_request, [advised]), stale_ontology)
    assert to_name_triples(store.list_facts()) == [("Marie Curie", "P19", "Warsaw")]


def test_failed_write_is_rolled_back(store, monkeypatch):
    store.add_document("a", BORN)
    before = store.list_facts(), store.count_rows()

    def index_and_fail(*arguments):
        upsert_record(*arguments)
        raise RuntimeError

    upsert_record = documents.upsert_record
    monkeypatch.setattr(documents, "upsert_record", index_and_fail)
    with pytest.raises(RuntimeError):
        store.add_document("a", FOUNDED)
    assert (store.list_facts(), store.count_rows()) == before


def test_concurrent_writes_to_one_id_leave_one_version(store, settings):
    def write_document(job):
        writer, index = job
        return writer.add_document("a", (f"ORG Firm {index}", "P159", "LOC Warsaw", 0.9))["stored"]

    with open_store(settings) as other, ThreadPoolExecutor(4) as pool:
        stored = list(pool.map(write_document, zip([store, other] * 20, range(40), strict=True)))
    assert sorted(stored) == ["created"] + ["replaced"] * 39
    ((firm, _, _),) = to_name_triples(store.list_facts())
    assert f"[{firm}]" in store.get_record("a").text
    assert store.count_rows()["nodes"] == 2


def test_special_characters_round_trip(store):
    special = "a\0'; DROP TABLE facts; --%_\\ 😀/"
    long_id = special + random.Random(0).randbytes(2000).hex()
    store.add_document(long_id, (f"ORG Quillon {special}", "P159", "LOC Warsaw", 0.9), metadata={special: special})
    (source,) = store.look_up(f"quillon {special}")["facts"][0]["sources"]
    assert (source["document"], source["metadata"]) == (long_id, {special: special})
    assert special in source["evidence"][0]["text"]
    store.delete_document(long_id)
    assert store.count_rows() == {}


ENTITY_SPECS = st.sampled_from(["ORG Quillon", "ORG Harbex", "LOC Poland", "LOC Polish", "LOC Warsaw", "TIME 1999"])
FACTS = st.tuples(
    ENTITY_SPECS, st.sampled_from(["P749", "P355", "P47", "P17"]), ENTITY_SPECS, st.sampled_from([0.05, 0.3, 0.6, 0.9])
)
STEPS = st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.lists(FACTS, max_size=5)), min_size=2, max_size=7)


def _canonicalize(subject, relation, object_):
    subject, object_ = (name.replace("Polish", "Poland") for name in (subject, object_))
    if relation == "P355" or (relation == "P47" and subject > object_):
        return object_, {"P355": "P749"}.get(relation, relation), subject
    return subject, relation, object_


@hypothesis_settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_facts_match_remaining_documents_after_any_write_sequence(store, steps):
    remaining = {}
    for id_, facts in steps:
        if facts is not None:
            store.add_document(id_, *facts)
            remaining[id_] = facts
        elif remaining.pop(id_, None) is not None:
            store.delete_document(id_)
    expected = {}
    for id_, facts in remaining.items():
        for subject, relation, object_, confidence in sorted(facts, key=lambda fact: fact[3]):
            triple = _canonicalize(subject.split()[1], relation, object_.split()[1])
            if triple[0] != triple[2] and confidence >= THRESHOLD:
                expected.setdefault(triple, {})[id_] = confidence
    actual = store.list_facts()
    for id_ in remaining:
        store.delete_document(id_)

    assert len(actual) == len(expected)
    for triple, fact in zip(to_name_triples(actual), actual, strict=True):
        sources = expected[_canonicalize(*triple)]
        assert {source["document"]: source["confidence"] for source in fact["sources"]} == sources
        assert (fact["confidence"], fact["source_count"]) == (max(sources.values()), len(sources))
    assert store.count_rows() == {}


def _read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize("is_large", [False, True])
def test_deleted_data_is_absent_from_database_files(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("qa4ie.store.erasure.MAX_INLINE_VACUUM_BYTES", 0)
        monkeypatch.setattr("qa4ie.store.erasure.IDLE_SECONDS", 0)
    rng = random.Random(0)
    words = [rng.randbytes(6).hex().translate(str.maketrans("0123456789", "ghijklmnop")) for _ in range(100)]
    with open_store(Settings(data_dir=tmp_path)) as store:
        for word in words:
            facts = [(f"ORG {word} {part}", "P112", f"PER {part} {word}", 0.9) for part in ("Mills", "Oak", "Elm")]
            store.add_document(word, *facts, BORN, metadata={"by": word})
        deleted = rng.sample(words, 20)
        for word in deleted:
            store.delete_document(word)
        if is_large:
            wait_until(lambda: not any(word.encode() in _read_all_files(tmp_path) for word in deleted), "the erasure")
        content = _read_all_files(tmp_path)
    assert {word for word in words if word.encode() in content} == set(words) - set(deleted)


def test_store_text_false_stores_only_names_and_offsets(tmp_path):
    with open_store(Settings(data_dir=tmp_path, store_text=False)) as store:
        response = store.add_document("a", BORN, text=f"A private remark. {TEXT}")
        assert "private remark" in response["triples"][0]["evidence"][0]["text"]
        assert store.list_facts()[0]["sources"][0]["evidence"] == [{"text": None, "start": 0, "end": len(TEXT) + 18}]
        assert b"private remark" not in _read_all_files(tmp_path)


@pytest.mark.parametrize("existing_mode", [None, 0o2775])
def test_new_files_are_private_and_an_existing_directory_keeps_its_mode(tmp_path, existing_mode):
    directory = tmp_path / "data"
    if existing_mode:
        directory.mkdir()
        directory.chmod(existing_mode)
    with open_store(Settings(data_dir=directory)) as store:
        store.add_document("a", BORN)
        assert stat.S_IMODE(directory.stat().st_mode) == (existing_mode or 0o700)
        assert {stat.S_IMODE(path.stat().st_mode) for path in directory.rglob("*")} == {0o600}
