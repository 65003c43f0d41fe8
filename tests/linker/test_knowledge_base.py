"""The shipped ranking on the starter table, and on small Wikidata sources beside it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa4ie_linker import DocumentEntity, KnowledgeBase
from qa4ie_linker.linker import load_starter_index
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.features import FEATURES


def test_starter_links_names_but_not_dates(linker, parse_markup):
    text, entities = parse_markup("[Marie Curie|PER] was born in [Warsaw|LOC] on [7 November 1867|TIME].")
    curie, warsaw, date = linker.snapshot().link(text, entities, [(0, "P19", 1), (0, "P569", 2)])
    assert (curie.source, curie.id, curie.label, warsaw.id, date) == ("wikidata", "Q7186", "Marie Curie", "Q270", None)
    assert 0.6 < curie.confidence <= 1


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("born in [WARSAW|LOC]", "Q270"),
        ("born in [warsaw|LOC]", "Q270"),
        ("born in [Bogota|LOC]", "Q2841"),
        ("a [Polish|LOC] chemist", "Q36"),
        ("born in [the U.S.|LOC]", "Q30"),
        ("born in [Warsaw, Poland|LOC]", "Q270"),
        ("software from [Microsoft Corp.|ORG]", "Q2283"),
        ("software from [Mircosoft|ORG]", "Q2283"),
        ("the physicist [Einstein|PER]", "Q937"),
    ],
)
def test_name_variants_link(link_ids, markup, expected):
    assert link_ids(markup) == [expected]


@pytest.mark.parametrize(
    "markup",
    [
        "[Ada Brenner|PER] founded a firm.",
        "[Michael Jordan|PER], our accountant, sent the invoice.",
        "[Angela|PER] from accounting called.",
        "[Johnson|PER] signed for the parcel.",
        "She lives in [Paris|LOC], [Texas|LOC].",
        "It cost [Warsaw|NUM].",
    ],
)
def test_a_namesake_stays_unlinked(link_ids, markup):
    assert link_ids(markup)[0] is None


def test_location_list_is_not_parsed_as_town_and_region(link_ids):
    assert link_ids("She saw [Paris|LOC], [Berlin|LOC] and [Rome|LOC].") == ["Q90", "Q64", "Q220"]


def test_description_disambiguates_common_name(link_ids):
    assert link_ids("[Michael Jordan|PER] was an American basketball player.") == ["Q41421"]


def test_surname_inherits_link_of_full_name(link_ids):
    assert link_ids("[Marie Curie|PER] won. [Curie|PER] spoke.") == ["Q7186", "Q7186"]
    assert link_ids("[Bob Einstein|PER] is a physicist. [Dr Einstein|PER] spoke.") == [None, None]


def test_full_name_outside_given_entities_is_used(link_ids):
    assert link_ids("The prize went to Marie Curie in 1911. [Curie|PER] spoke.") == ["Q7186"]
    assert link_ids("We met the physicist Bob Einstein there. [Einstein|PER] spoke.") == [None]
    assert link_ids("Chancellor Angela Merkel Tuesday met the press. [Merkel|PER] spoke.") == ["Q567"]


def test_first_name_links_through_nearby_surname(link_ids):
    assert link_ids("[Marie Curie|PER] worked with her husband [Pierre|PER].") == ["Q7186", "Q37463"]
    assert link_ids("She worked with her husband [Pierre|PER].") == [None]


@pytest.fixture
def namesake_towns(add_source):
    town = {"label": "Ravensholm", "type": "LOC", "popularity": 12}
    add_source(
        "towns",
        [
            town | {"id": "Q900001", "description": "town in Tasmania"},
            town | {"id": "Q900002", "description": "town in Manitoba"},
        ],
    )


def test_context_disambiguates_namesakes(link_ids, namesake_towns):
    assert link_ids("[Ravensholm|LOC] is a town in Tasmania.") == ["Q900001"]
    assert link_ids("[Ravensholm|LOC] is a town in Manitoba.") == ["Q900002"]
    assert link_ids("[Ravensholm|LOC] is a town.") == [None]


def test_fact_raises_related_feature_of_matching_candidate(linker, parse_markup, namesake_towns):
    text, entities = parse_markup("[Ravensholm|LOC] is far from [Tasmania|LOC], in [Manitoba|LOC].")
    document = Document.build(text, entities, [(0, "P131", 2)])
    candidates, features = linker.snapshot().wikidata.find_candidates(document)
    related = dict(
        zip(
            [candidate.hit.id for candidate in candidates[document.queries[0]]],
            features[:, FEATURES.index("related")],
            strict=False,
        )
    )
    assert related["Q900002"] > related["Q900001"] == 0


def test_a_common_noun_links_only_to_a_common_noun(link_ids, add_source):
    job = {"id": "Q169470", "label": "physicist", "description": "scientist", "type": "MISC", "popularity": 20}
    add_source("nouns", [job, {"id": "Q900000003", "label": "Mother", "type": "MISC", "popularity": 300}])
    assert link_ids("She was a [physicist|VALUE] and a [mother|VALUE].") == ["Q169470", None]


def test_wikidata_sources_share_their_ids(linker, add_source):
    add_source("more", [{"id": "Q270", "label": "Warsaw", "aliases": ["Varsovia"], "type": "LOC", "popularity": 300}])
    assert [match.link.id for match in linker.snapshot().search("Warsaw")].count("Q270") == 1
    assert linker.snapshot().search("Varsovia")[0].link.source == "wikidata"
    assert [(match.link.label, match.classes) for match in linker.snapshot().find_by_id("Q270")] == [
        ("Warsaw", ("Q515",))
    ]
    assert linker.snapshot().find_by_id("Q0") == linker.snapshot().find_by_id("\ud800") == []


def test_classes_require_unambiguous_name_and_matching_type(linker, parse_markup, namesake_towns):
    _, entities = parse_markup("[Marie Curie|PER] [Marie Curie|ORG] [Ravensholm|LOC] [Ada Brenner|PER] [1867|TIME]")
    assert linker.snapshot().find_unambiguous_classes(entities) == [("Q5",), (), (), (), ()]


def test_long_document_links_identically_across_threads(linker, parse_markup):
    page = "[Marie Curie|PER] was born in [Warsaw|LOC]. " + "Nothing happened. " * 50 + "[Curie|PER] left. "
    knowledge_base, document = linker.snapshot(), parse_markup(page * 100)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: knowledge_base.link(*document, []), range(8)))
    assert all(result == results[0] for result in results)
    assert [link.id for link in results[0]] == ["Q7186", "Q270", "Q7186"] * 100


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_arbitrary_spans_give_one_result_per_entity(data):
    fragments = st.sampled_from(["Marie", "Curie", "Paris", ", ", " ", "Inc.", "'", '"', "%", "\0", "Dr", "é", "S.A."])
    text = "".join(data.draw(st.lists(fragments | st.text(max_size=3), max_size=15)))
    offset = st.integers(0, len(text))
    types = st.sampled_from(["PER", "ORG", "LOC", "MISC", "VALUE", "TIME"])
    typed_spans = data.draw(st.lists(st.tuples(types, st.tuples(offset, offset).map(sorted)), max_size=5))
    entities = [
        DocumentEntity(entity_type, (text[start:end],), ((start, end),)) for entity_type, (start, end) in typed_spans
    ]
    knowledge_base = KnowledgeBase([load_starter_index()])
    links = knowledge_base.link(text, entities, [(0, "P17", index) for index in range(len(entities))])
    assert len(links) == len(knowledge_base.find_unambiguous_classes(entities)) == len(entities)
    assert all(0.5 <= link.confidence <= 1 for link in links if link)
    assert sum(match.link.confidence for match in knowledge_base.search(text)) <= 1.001
