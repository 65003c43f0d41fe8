import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa4ie_linker import DocumentEntity, KnowledgeBase
from qa4ie_linker.index.index import Index
from qa4ie_linker.training.catalogue import SyntheticCatalogue
from qa4ie_linker.types import Entry

ROWS = [
    ("007", "Norvik Logistics Ltd"),
    ("7", "Norvik Foods GmbH"),
    ("f3", "Brandt & Söhne Manufacturing AG"),
    ("f4", "Quillon"),
    ("f5", "Halden Precision Tools, Inc."),
    ("p1", "XR-200"),
    ("p2", "Veltrix KP-3400 Pro"),
    ("p3", "Spring"),
    ("p4", "Blue Sky"),
    ("p5", "IN-2020"),
    ("p6", "4000"),
]


@pytest.fixture
def shop_catalogue(add_source):
    add_source("shop", ROWS)


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("Norvik Logistics|ORG", "007"),
        ("NORVIK LOGISTICS LIMITED|ORG", "007"),
        ("Norvik Logisitcs|ORG", "007"),
        ("Nrovik Logistics|ORG", "007"),
        ("Norvik Foods|ORG", "7"),
        ("Brandt and Sohne Mfg.|ORG", "f3"),
        ("Quillon|PER", "f4"),
        ("Quillon Inc.|ORG", "f4"),
        ("XR200|MISC", "p1"),
        ("xr 200|MISC", "p1"),
        ("Spring|MISC", "p3"),
        ("Norvik|ORG", None),
        ("Norvik Marine|ORG", None),
        ("Norvik Logistics Europe|ORG", None),
        ("XR-210|MISC", None),
        ("XR-2000|MISC", None),
        ("XR-200 Mini|MISC", None),
        ("Veltrix KP-3401 Pro|MISC", None),
        ("Veltrix KP-3400 Max|MISC", None),
        ("spring|VALUE", None),
    ],
)
def test_name_variants_link_and_similar_names_do_not(link_ids, shop_catalogue, mention, expected):
    assert link_ids(f"We asked about [{mention}] today.") == [expected]


def test_short_form_inherits_link_of_full_name(link_ids, shop_catalogue):
    assert link_ids("[Norvik Foods|ORG] grew. [Norvik|ORG] hired.") == ["7", "7"]
    assert link_ids("[Halden Precision Tools|ORG] grew. [HPT|ORG] hired.") == ["f5", "f5"]
    assert link_ids("[Halden Marine|ORG] grew. [Halden|ORG] hired.") == [None, None]


def test_catalogue_entry_outranks_wikidata_when_type_matches(link_ids, add_source):
    add_source(
        "own", [{"id": "c1", "label": "Microsoft", "type": "company"}, {"id": "c2", "label": "Warsaw", "type": "ORG"}]
    )
    assert link_ids("[Microsoft|ORG] opened in [Warsaw|LOC].") == ["c1", "Q270"]
    assert link_ids("We bought it from [Warsaw|ORG].") == ["c2"]


def test_untyped_entry_outranks_wikidata_except_for_one_word_location(link_ids, add_source):
    add_source("own", [("c1", "Microsoft"), ("c2", "Warsaw"), ("c3", "Siemens Widgets"), ("c4", "Marie Curie")])
    assert link_ids("[Microsoft|ORG], [Siemens|ORG] and [Marie Curie|PER] in [Warsaw|LOC].") == [
        "c1",
        "Q81230",
        "c4",
        "Q270",
    ]


def test_equal_ids_of_two_catalogues_are_different_entities(linker, add_source, parse_markup):
    add_source("firms", [{"id": "1", "label": "Quillon Robotics", "same_as": "Q42"}])
    add_source("goods", [("1", "XR-200")])
    links = linker.snapshot().link(*parse_markup("[Quillon Robotics|ORG] makes the [XR-200|MISC]."), [])
    assert [(link.source, link.id, link.same_as) for link in links] == [("firms", "1", "Q42"), ("goods", "1", None)]
    assert [match.link.label for match in linker.snapshot().find_by_id("1")] == ["Quillon Robotics", "XR-200"]


def test_duplicate_name_is_unlinked_unless_legal_form_disambiguates(link_ids, add_source):
    add_source("own", [("uk", "Norvik Marine Ltd"), ("de", "Norvik Marine GmbH")])
    assert link_ids("[Norvik Marine|ORG] paid.") == [None]
    assert link_ids("[Norvik Marine GmbH|ORG] paid.") == ["de"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The XR-200 failed, so send an xr200 or an XR 200.", ["XR-200", "xr200", "XR 200"]),
        ("An XR-200-based design, and the XR-200's case.", ["XR-200", "XR-200"]),
        ("The XR-2000, XR-200B, XR-200-S, AXR-200 and XR-200 Pro differ.", []),
        (
            "Halden Precision Tools, Inc. sued Norvik\nLogistics as planned.",
            ["Halden Precision Tools, Inc", "Norvik\nLogistics"],
        ),
        (
            "Ask Brandt & Söhne Manufacturing about the Quillon XR-200.",
            ["Brandt & Söhne Manufacturing", "Quillon", "XR-200"],
        ),
        ("Spring came with a blue sky. Blue sky is rare. In 2020 we sold 4000.", []),
        ("We ship Blue Sky with the IN-2020.", ["Blue Sky", "IN-2020"]),
        ("It went to Norvik. Logistics are hard.", []),
        ("Marie Curie was born in Warsaw.", []),
    ],
)
def test_find_names_matches_catalogue_names_but_not_common_words(linker, shop_catalogue, text, expected):
    assert [text[start:end] for start, end, *_ in linker.snapshot().find_names(text)] == expected


def test_find_names_returns_entry_type(linker, add_source):
    add_source("own", [{"id": "1", "label": "Quillon", "type": "ORG"}, ("2", "Veltrix"), ("3", "XR-200")])
    assert [name.type for name in linker.snapshot().find_names("Quillon, Veltrix, XR-200")] == [
        "ORG",
        None,
        "MISC",
    ]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from([label for _, label in ROWS] + [" ", " ", ", ", "'s "]) | st.text(max_size=2)))
def test_find_names_returns_sorted_disjoint_spans(fragments):
    text = "".join(fragments)
    knowledge_base = KnowledgeBase([Index.in_memory("shop", [Entry(*row) for row in ROWS], catalogue=True)])
    offsets = [0, *(offset for start, end, *_ in knowledge_base.find_names(text) for offset in (start, end)), len(text)]
    assert offsets == sorted(offsets)


def test_precision_and_recall_on_held_out_synthetic_catalogue():
    generated = SyntheticCatalogue(2000, seed=99)
    knowledge_base = KnowledgeBase([Index.in_memory("own", generated.build_entries(), catalogue=True)])
    pairs = [
        (link and link.id, example.ids[index])
        for example in generated.generate_examples(150, wrong_type_rate=0.2)
        for index, link in enumerate(knowledge_base.link(example.text, example.entities, ()))
    ]
    correct_count = sum(bool(predicted) and predicted == expected for predicted, expected in pairs)
    assert correct_count >= 0.95 * sum(bool(predicted) for predicted, _ in pairs)
    assert correct_count >= 0.85 * sum(bool(expected) for _, expected in pairs)


@pytest.fixture
def term_catalogue(add_source):
    terms = {
        "atrial fibrillation": "disease",
        "type 2 diabetes": "disease",
        "Heart failure": "disease",
        "stroke": "disease",
        "vitamin D": "drug",
        "Metformin": "drug",
        "Spring": "software",
        "Quillon": "supplier",
        "Veltrix": "org",
    }
    add_source("terms", [{"id": label, "label": label, "type": type_id} for label, type_id in terms.items()])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has atrial fibrillation and type 2 diabetes.", ["atrial fibrillation", "type 2 diabetes"]),
        ("Atrial fibrillation causes heart failure or stroke.", ["Atrial fibrillation", "heart failure", "stroke"]),
        ("Take metformin with vitamin D.", ["metformin", "vitamin D"]),
        ("He got type 1 diabetes last spring.", []),
    ],
)
def test_lowercase_terms_are_found_and_linked(linker, term_catalogue, text, expected):
    knowledge_base = linker.snapshot()
    names = knowledge_base.find_names(text)
    assert [text[name.start : name.end] for name in names] == expected
    entities = [DocumentEntity(name.type, (text[name.start : name.end],), (name[:2],)) for name in names]
    links = knowledge_base.link(text, entities, ())
    assert [link and link.id.lower() for link in links] == [name.lower() for name in expected]
    assert [link.custom_type for link in links] == [name.custom_type for name in names]


def test_own_type_values_are_custom_types(linker, term_catalogue):
    assert linker.snapshot().custom_types == {"disease", "drug", "software", "supplier"}
    assert [name[2:] for name in linker.snapshot().find_names("Quillon and Veltrix sell metformin.")] == [
        ("ORG", "supplier"),
        ("ORG", None),
        ("MISC", "drug"),
    ]
