from types import SimpleNamespace

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from qa4ie.api.routes.kb import router
from qa4ie.pipeline.class_constraints import get_excluded_relations
from qa4ie_linker import KnowledgeBaseError, Linker

FILM, RIVER, BUSINESS = "Q11424", "Q4022", "Q4830453"
DIRECTOR, MOUTH, AIRLINE_HUB = "P57", "P403", "P113"


@pytest.fixture
def run_kb(run_cli, tmp_path):
    return lambda *arguments: run_cli("kb", *arguments, data_dir=tmp_path / "data")


@pytest.fixture
def search(tmp_path):
    api = FastAPI()
    api.include_router(router)
    api.state.pipeline = SimpleNamespace(linker=Linker(tmp_path / "data"))
    return lambda **query: TestClient(api).get("/kb/search", params=query)


def test_imported_and_removed_sources_take_effect_while_serving(run_kb, search, tmp_path):
    file = tmp_path / "Our firms (2).csv"
    file.write_text("Firm No.;Firm;Also\n007;Quillon Robotics Ltd;QRL/Quillon Bots\n")
    options = ["--id-column", "Firm No.", "--label-column", "firm", "--alias-column", "Also", "--alias-separator", "/"]
    assert search(q="Quillon Bots").json()["candidates"] == []

    assert run_kb("import", file, *options, "--type", "ORG") == "Added the catalogue Our-firms-2: 1 entry.\n"
    (candidate,) = search(q="Quillon Bots").json()["candidates"]
    assert (candidate["key"], candidate["type"], candidate["match"], candidate["linked"]) == (
        "Our-firms-2:007",
        "ORG",
        "exact",
        True,
    )
    assert run_kb("import", file, *options).startswith("Replaced")
    assert run_kb("list").splitlines()[-1].split() == ["Our-firms-2", "1", "Our-firms-2"]

    run_kb("remove", "Our-firms-2")
    assert search(q="Quillon Bots").json()["candidates"] == []


def test_invalid_rows_abort_an_import_unless_skipped(run_kb, search, tmp_path):
    file = tmp_path / "firms.csv"
    file.write_text("id,label\n1,Quillon\n2,\n1,Veltrix\n")
    with pytest.raises(KnowledgeBaseError, match=r"line 3: missing label\n  line 4: the id '1' is already on line 2"):
        run_kb("import", file)
    assert "firms" not in run_kb("list")
    assert "1 entry.\nRows skipped: 2\n" in run_kb("import", file, "--skip-bad-rows")
    assert [len(search(q=name).json()["candidates"]) for name in ("Quillon", "Veltrix")] == [1, 0]


def test_duplicate_wikidata_id_is_reported_and_skipped(run_kb, tmp_path):
    file = tmp_path / "towns.csv"
    file.write_text("id,label\nQ270,Warsaw\nQ270,Warsaw\n")
    assert "1 entry.\nRows skipped: 1\n  line 3: the id 'Q270' is already on line 2" in run_kb("import", file)


def test_import_error_names_the_missing_file(run_kb, tmp_path):
    with pytest.raises(KnowledgeBaseError, match=r"absent\.csv: No such file"):
        run_kb("import", tmp_path / "absent.csv")


def test_search_sorts_candidates_by_descending_score(search):
    candidates = search(q="Curie", type="PER").json()["candidates"]
    assert {"Q7186", "Q37463"} <= {candidate["kb_id"] for candidate in candidates}
    assert [candidate["score"] for candidate in candidates] == sorted(
        (candidate["score"] for candidate in candidates), reverse=True
    )
    assert search(q="Curie", type="PER", limit=1).json()["candidates"] == candidates[:1]


@pytest.mark.parametrize("name", [" ", "'; DROP TABLE keys; --", "%", "*", "\0", "😀"])
def test_search_treats_special_characters_literally(search, name):
    assert search(q=name).json()["candidates"] == []
    assert search(q="warsaw").json()["candidates"][0]["kb_id"] == "Q270"


@pytest.mark.parametrize("query", [{}, {"q": ""}, {"q": "x" * 301}, {"q": "a", "type": "TIME"}, {"q": "a", "limit": 0}])
def test_invalid_search_parameters_return_422(search, query):
    assert search(**query).status_code == 422


def test_entity_class_excludes_incompatible_relations():
    assert get_excluded_relations((FILM,)) & {DIRECTOR, MOUTH} == {MOUTH}
    assert get_excluded_relations((RIVER,)) & {DIRECTOR, MOUTH} == {DIRECTOR}
    assert not get_excluded_relations((FILM, RIVER)) & {DIRECTOR, MOUTH}


def test_broad_or_unknown_class_excludes_few_relations():
    assert AIRLINE_HUB not in get_excluded_relations((BUSINESS,))
    assert get_excluded_relations(()) == get_excluded_relations(("our-own-class",)) == frozenset()
