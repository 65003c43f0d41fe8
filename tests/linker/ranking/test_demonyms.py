import pytest

from qa4ie_linker.linker import load_starter_index
from qa4ie_linker.ranking.countries import load_countries

NETHERLANDS, POLAND, FRANCE, FRENCH, GERMAN = "Q55", "Q36", "Q142", "Q150", "Q188"


@pytest.fixture(params=["starter", "full"], autouse=True)
def knowledge_base(request, add_source):
    if request.param == "full":
        rows = [
            {"id": "Q200569", "label": "Dutch people", "aliases": ["Dutch"], "type": "MISC", "popularity": 900},
            {"id": FRENCH, "label": "French", "description": "Romance language", "type": "MISC", "popularity": 3000},
            {"id": FRANCE, "label": "France", "type": "LOC", "popularity": 400},
        ]
        add_source("full", rows)


@pytest.mark.parametrize("entity_type", ["LOC", "MISC"])
@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("a [Dutch|*] painter", [NETHERLANDS]),
        ("She is [Polish|*].", [POLAND]),
        ("The [French|*] won, in [Dutch|*] waters.", [FRANCE, NETHERLANDS]),
        ("He studied [French|*] history.", [FRANCE]),
        ("It was sold to [French|*] and [Polish|*] investors.", [FRANCE, POLAND]),
        ("They spoke to [Germans|*].", ["Q183"]),
        ("She speaks [French|*] and [German|*] fluently.", [FRENCH, GERMAN]),
        ("It was written in [French|*] by a [French|*] poet.", [FRENCH, FRANCE]),
        ("a [German|*]-language paper", [GERMAN]),
        ("[French|*] is the official language.", [FRENCH]),
        ("Cologne ([German|*]: Köln)", [GERMAN]),
    ],
)
def test_demonym_links_to_country_unless_it_names_the_language(link_ids, markup, entity_type, expected):
    assert link_ids(markup.replace("*", entity_type)) == expected


def test_surname_and_company_short_form_are_not_demonyms(link_ids):
    assert FRANCE not in link_ids("[Ada French|PER] left. [French|PER] returned.")
    assert POLAND not in link_ids("[Polish Widgets|ORG] grew. [Polish|ORG] hired.")


def test_every_demonym_links_to_its_country(link_ids):
    countries = {demonym: country.id for country in load_countries() for demonym in country.demonyms}
    assert load_starter_index().get_labels(list(countries.values())).keys() == set(countries.values())
    for name, country_id in countries.items():
        assert link_ids(f"a [{' '.join(name).title()}|LOC] firm") == [country_id], name
