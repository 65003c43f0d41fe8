"""Types, places, dates and facts in a document, against the entries."""

import shutil
from pathlib import Path

import pytest

from qa4ie_linker.ranking.categories import Category, categorize_description
from qa4ie_linker.ranking.countries import find_countries
from qa4ie_linker.ranking.sports import detect_sport


@pytest.mark.parametrize(
    ("markup", "facts", "expected"),
    [
        ("She was born in [Halden|LOC], [Kent|LOC].", [], None),
        ("[Halden|LOC] is a quiet town.", [], None),
        ("[Halden|PER] was born in [1970|TIME].", [(0, "P569", 1)], None),
        ("They swam in [Lake Orvik|LOC], [Ohio|LOC].", [], None),
        ("[Halden|ORG] reported higher sales.", [], "1"),
        ("[Halden Corporation|LOC] reported higher sales.", [], "1"),
        ("[Quillon|PER] reported higher sales.", [], "3"),
    ],
)
@pytest.mark.parametrize("entry_type", ["ORG", None])
def test_town_or_person_does_not_link_to_company(link_ids, add_source, entry_type, markup, facts, expected):
    labels = {"1": "Halden Corporation", "2": "Lake Orvik Inc.", "3": "Quillon"}
    add_source("firms", [{"id": id_, "label": label, "type": entry_type} for id_, label in labels.items()])
    assert link_ids(markup, facts)[0] == expected


@pytest.mark.parametrize(
    ("name", "date", "expected"),
    [
        ("Marie Curie", "2003", None),
        ("Marie Curie", "7 November 1867", "Q7186"),
        ("Marie Curie", "the 1860s", "Q7186"),
        ("Albert Einstein", "May 1991", None),
    ],
)
def test_stated_birth_year_must_agree_with_entry(link_ids, add_source, name, date, expected):
    markup, facts = f"[{name}|PER] was born in [{date}|TIME].", [(0, "P569", 1)]
    assert link_ids(markup, facts)[0] == expected
    add_source("more", [{"id": "Q7186", "label": "Marie Curie", "type": "PER", "popularity": 300}])
    assert link_ids(markup, facts)[0] == expected


@pytest.mark.parametrize(
    "markup", ["Our new intern, [Marie Curie|PER], starts today.", "[Albert Einstein|PER] is my dentist."]
)
def test_authors_associate_is_not_famous_namesake(link_ids, add_source, markup):
    assert link_ids(markup) == [None]
    add_source("staff", [("1", "Marie Curie"), ("2", "Albert Einstein")])
    assert link_ids(markup)[0] in ("1", "2")


def test_birth_year_selects_among_namesakes(link_ids, add_source):
    person = {"label": "Ingrid Valtersen", "type": "PER", "popularity": 20}
    rows = [
        person | {"id": "Q90001", "birth_date": "1931-02-03"},
        person | {"id": "Q90002", "description": "rower (born 1988)"},
    ]
    add_source("people", rows)
    markup = "[Ingrid Valtersen|PER] was born in [{}|TIME]."
    assert [link_ids(markup.format(year), [(0, "P569", 1)])[0] for year in (1931, 1988)] == ["Q90001", "Q90002"]


def test_term_of_office_is_not_a_birth_year(link_ids, add_source):
    row = {"id": "Q90001", "label": "Ingrid Valtersen", "type": "PER", "description": "mayor (1998-2005)"}
    add_source("people", [row | {"popularity": 30}])
    assert link_ids("Mayor [Ingrid Valtersen|PER] was born in [1944|TIME].", [(0, "P569", 1)])[0] == "Q90001"


def test_containing_place_selects_among_namesakes(link_ids, add_source):
    town = {"label": "Ravensholm", "type": "LOC", "description": "town", "popularity": 12}
    rows = [
        town | {"id": "Q90001", "located_in": ["Q90003"]},
        town | {"id": "Q90002", "located_in": "Manitoba", "country": "Canada"},
        {"id": "Q90003", "label": "Brell District", "located_in": ["Q90004", "Q99999"]},
        {"id": "Q90004", "label": "Tasmania", "located_in": ["Q90003"]},
    ]
    add_source("towns", rows)
    links = [link_ids(f"in [Ravensholm|LOC], [{region}|LOC].")[0] for region in ("Tasmania", "Manitoba", "Texas")]
    assert links == ["Q90001", "Q90002", None]


@pytest.mark.parametrize(
    "markup",
    [
        "Sanctions by [Western|LOC] countries hurt.",
        "[Western|LOC] leaders met in [Western Australia|LOC].",
        "[Northern|LOC] states voted.",
    ],
)
def test_common_adjective_does_not_link_to_longer_name(link_ids, markup):
    assert link_ids(markup)[0] is None


def test_towns_of_one_name_in_different_regions_link_separately(link_ids):
    links = link_ids("She left [Paris|LOC], [Texas|LOC] for [Paris|LOC], [France|LOC]. [Paris|LOC] was cold.")
    assert links[::2] == [None, "Q90", "Q90"]
    assert link_ids("[Paris|LOC] is small. She was born in [Paris|LOC], [Texas|LOC].")[:2] == [None, None]


def test_generic_institution_takes_country_of_document(link_ids, add_source):
    rows = [
        {"id": id_, "label": f"Senate of {country}", "description": f"upper house of {country}", "type": "ORG"}
        for id_, country in [("Q90001", "Kenya"), ("Q90002", "Chile")]
    ]
    add_source("senates", [row | {"aliases": ["Senate"], "popularity": 20} for row in rows])
    markup = "[{0}|LOC] passed a law. The [Senate|ORG] met in the capital of [{0}|LOC]."
    assert [link_ids(markup.format(country))[1] for country in ("Kenya", "Chile")] == ["Q90001", "Q90002"]


def test_descriptions_give_category_and_country():
    assert categorize_description("association football club in Leeds, England") == Category.TEAM
    assert categorize_description("capital city of the state of Ohio") == Category.SETTLEMENT
    assert [country.id for country in find_countries("town in New Mexico")] == ["Q30"]
    assert (detect_sport("The bowler took a wicket."), detect_sport("Our goal is growth.")) == ("cricket", "")


def test_source_of_format_1_links(linker, link_ids):
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "release_0_1" / "kb", linker.directory)
    assert link_ids("[Norvane Robotics|ORG] grew.") == ["F2"]
    assert linker.snapshot().custom_types == frozenset()
