import asyncio

import pytest
from langchain_core.documents import Document

import qa4ie
from qa4ie.integrations.edge_names import build_question
from qa4ie.integrations.langchain import QA4IEGraphTransformer

TEXT = "Iva Kral was born in Brno on 4 May 1970. She works for Siemens. Verro Glass was founded by Iva Kral."


def get_edges(graph_document):
    return {(edge.source.id, edge.type, edge.target.id) for edge in graph_document.relationships}


def convert_text(extractor, text=TEXT, **options):
    return QA4IEGraphTransformer(extractor, **options).process_response(Document(text))


def test_default_graph_has_scalar_properties(extractor):
    graph = convert_text(extractor)

    assert {("Iva Kral", "PLACE_OF_BIRTH", "Brno"), ("Iva Kral", "DATE_OF_BIRTH", "1970-05-04")} <= get_edges(graph)
    assert {("Iva Kral", "Person"), ("1970-05-04", "Date")} <= {(node.id, node.type) for node in graph.nodes}
    assert graph.source.page_content == TEXT
    for edge in graph.relationships:
        assert edge.source in graph.nodes
        assert edge.target in graph.nodes
        assert 0 < edge.properties["confidence"] <= 1
        assert edge.properties["evidence"].split(". ")[0] in TEXT
    values = [value for item in (*graph.nodes, *graph.relationships) for value in item.properties.values()]
    assert {type(value) for value in values} <= {str, int, float, bool}


def test_schema_names_the_nodes_and_edges(extractor):
    graph = convert_text(
        extractor,
        allowed_nodes=["PERSON", "Organisation", "Place"],
        allowed_relationships=["BORN_IN", "worksAt", "FOUNDED", "FOUNDED_BY"],
    )

    assert {node.type for node in graph.nodes} == {"PERSON", "Organisation", "Place"}
    assert get_edges(graph) - {("Iva Kral", "worksAt", "Verro Glass")} == {
        ("Iva Kral", "BORN_IN", "Brno"),
        ("Iva Kral", "worksAt", "Siemens"),
        ("Iva Kral", "FOUNDED", "Verro Glass"),
        ("Verro Glass", "FOUNDED_BY", "Iva Kral"),
    }


@pytest.mark.parametrize("strict_mode", [True, False])
def test_strict_mode_enforces_the_types_of_a_relationship(extractor, strict_mode):
    schema = {"allowed_nodes": ["Person", "Date", "Location"], "allowed_relationships": [("Person", "BORN_IN", "Date")]}

    graph = convert_text(extractor, "Iva Kral was born in Brno in 1970.", strict_mode=strict_mode, **schema)

    assert {edge.target.id for edge in graph.relationships} == ({"1970"} if strict_mode else {"1970", "Brno"})


def test_unknown_names_become_custom_types_and_relations(catalogue_path):
    graph = convert_text(
        qa4ie.load(knowledge_base=catalogue_path),
        "Iva Kral was born in Brno. She takes zentamab.",
        allowed_nodes=["Person", "Location", "Drug"],
        allowed_relationships=[("Person", "HAILS_FROM", "Location")],
        questions={"HAILS_FROM": "Where was {subject} born?"},
    )

    assert ("zentamab", "Drug") in {(node.id, node.type) for node in graph.nodes}
    assert get_edges(graph) == {("Iva Kral", "HAILS_FROM", "Brno")}
    assert graph.relationships[0].properties.items() >= {"calibrated": False, "relation_id": "HAILS_FROM"}.items()


@pytest.mark.parametrize(
    ("name", "target_type", "expected"),
    [
        ("TREATS", "Disease", "{subject} treats which disease?"),
        ("REPORTS_TO", None, "{subject} reports to whom or what?"),
        ("ADVISED_BY", "Person", "{subject} is advised by which person?"),
        ("MENTOR_OF", None, "{subject} is mentor of whom or what?"),
        ("HAS_SIDE_EFFECT", None, "Who or what is the side effect of {subject}?"),
        ("boss", None, "Who or what is the boss of {subject}?"),
    ],
)
def test_question_is_derived_from_the_edge_name(name, target_type, expected):
    assert build_question(name, target_type) == expected


def test_node_ids_are_stable_across_chunks(catalogue_path):
    transformer = QA4IEGraphTransformer(qa4ie.load(knowledge_base=catalogue_path), allowed_relationships=["WORKS_AT"])
    texts = "Iva Kral was born in Brno. She works for Verro Glass.", "Iva Kral, who married Jon Berg, works for Verro."

    graphs = asyncio.run(transformer.aconvert_to_graph_documents([Document(text) for text in texts]))

    assert all(("Iva Kral", "WORKS_AT", "Verro Glass") in get_edges(graph) for graph in graphs)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"allowed_relationships": [("Person", "KNOWS", "Person")]}, "both types in allowed_nodes"),
        ({"allowed_nodes": ["?"]}, "no letters"),
        ({"questions": {"KNOWS": "Whom does {subject} know?"}}, "not in allowed_relationships"),
        ({"allowed_relationships": ["KNOWS"], "questions": {"KNOWS": "Who?"}}, "must contain {subject}"),
        ({"threshold": 2}, "threshold"),
    ],
)
def test_invalid_schema_fails_in_the_constructor(extractor, options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        QA4IEGraphTransformer(extractor, **options)
