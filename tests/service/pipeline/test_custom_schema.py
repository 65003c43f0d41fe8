import pytest

from qa4ie import ErrorCode, InputError
from qa4ie.core import limits
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_linker import Linker
from qa4ie_linker.importers.row_errors import RowErrors
from qa4ie_linker.types import Entry
from tests.service.pipeline.scripted import ScriptedAnswer, ScriptedReader

TEXT = "Metformin treats type 2 diabetes, says the American diabetes Association. Norvane Inc. makes metformin."
NAMES = {"Metformin": "PER", "2": "NUM", "American diabetes Association": "ORG", "Norvane Inc.": "ORG"}
TERMS = {
    "drug or chemical": ["Metformin", "metformin"],
    "disease": ["type 2 diabetes", "diabetes"],
    "company": ["Norvane"],
}
TYPES = [{"id": "drug", "label": "drug or chemical"}, *({"id": id_, "label": id_} for id_ in ("disease", "company"))]
TREATS = {"id": "treats", "label": "treats", "question": "What does {subject} treat?"}
ANSWERS = [
    ScriptedAnswer("metformin", "treats", "type 2 diabetes"),
    ScriptedAnswer("metformin", "treats", "Norvane Inc."),
    ScriptedAnswer("Norvane Inc.", "treats", "type 2 diabetes"),
    ScriptedAnswer("Norvane Inc.", "makes", "metformin"),
    ScriptedAnswer("Norvane Inc.", "P1056", "metformin"),
]


def describe_entities(result):
    return [(e.name, e.type, e.custom_type, len(e.mentions)) for e in result.entities]


def describe_triples(result):
    return {(triple.subject.name, triple.relation.id, triple.object.name) for triple in result.triples}


def test_typed_mentions_become_entities_or_type_the_names_that_they_cover(create_extractor):
    extractor, _ = create_extractor(NAMES, ANSWERS, TERMS)
    result = extractor.extract(TEXT, entity_types=TYPES)
    assert describe_entities(result) == [
        ("Metformin", "MISC", "drug", 2),
        ("type 2 diabetes", "MISC", "disease", 1),
        ("American diabetes Association", "ORG", None, 1),
        ("Norvane Inc.", "ORG", "company", 1),
    ]
    assert describe_triples(result) == {("Norvane Inc.", "P1056", "Metformin")}
    assert extractor.extract(TEXT, entities=result.entities).entities == result.entities


def test_term_has_the_same_key_in_every_document(create_extractor):
    extractor, _ = create_extractor({}, terms=TERMS)
    texts = "She takes metformin.", "Metformin helps."
    assert len({extractor.extract(text, entity_types=TYPES).entities[0].key for text in texts}) == 1


def test_given_entities_keep_their_indexes_and_get_custom_types(create_extractor):
    extractor, _ = create_extractor(NAMES, terms=TERMS)
    start = TEXT.index("Norvane")
    entities = [{"type": "ORG", "mentions": [[start, start + 12]]}, {"type": "MISC", "mentions": [[0, 9]]}]
    assert describe_entities(extractor.extract(TEXT, entities=entities, entity_types=TYPES))[:3] == [
        ("Norvane Inc.", "ORG", "company", 1),
        ("Metformin", "MISC", "drug", 1),
        ("type 2 diabetes", "MISC", "disease", 1),
    ]


def test_relations_are_asked_at_once_and_restricted_to_their_types(create_extractor):
    extractor, reader = create_extractor(NAMES, ANSWERS, TERMS)
    relations = [
        TREATS | {"subjects": ["drug"], "objects": ["disease"]},
        {"id": "makes", "label": "makes", "question": "What does {subject} make?", "subjects": ["ORG"]},
    ]
    assert describe_triples(extractor.extract(TEXT, entity_types=TYPES, relations=relations)) == {
        ("Metformin", "treats", "type 2 diabetes"),
        ("Norvane Inc.", "makes", "Metformin"),
    }
    assert reader.asked == [["treats", "makes"]]


def test_catalogue_types_are_custom_types(create_extractor, tmp_path):
    entries = [Entry("D1", "metformin", custom_type="drug"), Entry("I1", "type 2 diabetes", custom_type="disease")]
    Linker(tmp_path).add_source("medicine", enumerate(entries), RowErrors())
    extractor, reader = create_extractor({"Norvane Inc.": "ORG"}, ANSWERS)
    reader.capabilities = frozenset()
    relation = TREATS | {"subjects": ["drug"], "objects": ["disease"]}
    result = extractor.extract(TEXT, relations=[relation], entity_types=["drug"])
    (triple,) = result.triples
    assert (triple.subject.key, triple.object.key) == ("medicine:D1", "medicine:I1")
    assert [result.entities[end.entity].custom_type for end in (triple.subject, triple.object)] == ["drug", "disease"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"relations": ()}, {"drug"}),
        ({"relations": (), "entity_types": ()}, set()),
        ({"relations": (), "entity_types": ("company",)}, {"company"}),
        ({"entity_types": ()}, {"disease"}),
    ],
)
def test_saved_types_are_selected_by_default_by_id_or_by_a_relation(pipeline, options, expected):
    scripted = ScriptedReader(pipeline.reader, NAMES, terms=TERMS).create_pipeline(pipeline.linker)
    saved_types = [CustomEntityType(**type_, default=type_["id"] == "drug") for type_ in TYPES]
    ontology = scripted.ontology.with_saved([CustomRelation(**TREATS, objects=("disease",))], saved_types)
    entities = scripted.run(ExtractionRequest(text=TEXT, **options), ontology).entities
    assert {entity["custom_type"] for entity in entities} - {None} == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"entity_types": [{"id": f"t{n}", "label": "thing"} for n in range(limits.MAX_ENTITY_TYPES + 1)]},
            f"entity_types: .*{limits.MAX_ENTITY_TYPES}",
        ),
        *(
            ({"relations": [TREATS | {"id": f"r{n}"} for n in range(limit + 1)]}, f"relations: .*{limit}")
            for limit in (limits.MAX_NEW_RELATIONS, limits.MAX_RELATIONS)
        ),
        ({"entity_types": [{"id": "drug", "label": "x" * 101}]}, r"entity_types\[0\].label: .*100"),
        ({"entity_types": [{"id": "drug", "label": " "}]}, r"entity_types\[0\].label"),
        ({"entity_types": [{"id": "PER", "label": "person"}]}, r"entity_types\[0\].id: 'PER' is a built-in"),
        ({"entity_types": [TYPES[0], TYPES[0] | {"label": "pill"}]}, "entity_types: two definitions"),
        ({"entity_types": ["drug"]}, r"entity_types\[0\]: no saved type"),
        ({"relations": [TREATS | {"subjects": ["drug"]}]}, "subjects: .*unknown type 'drug'"),
        ({"relations": [TREATS | {"subjects": ["TIME"]}]}, r"relations\[0\].subjects"),
    ],
)
def test_invalid_schema_is_rejected_with_its_field(create_extractor, options, message):
    extractor, _ = create_extractor(NAMES)
    with pytest.raises(InputError, match=message) as error:
        extractor.extract(TEXT, **options)
    assert error.value.code is ErrorCode.INVALID_REQUEST


def test_reader_without_the_capability_rejects_entity_types(create_extractor):
    extractor, reader = create_extractor(NAMES)
    reader.capabilities = frozenset()
    with pytest.raises(InputError, match="entity_types: this reader was not trained"):
        extractor.extract_many([TEXT], entity_types=TYPES)
