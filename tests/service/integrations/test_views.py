import networkx
import pytest
from selectolax.lexbor import LexborHTMLParser

import qa4ie
from qa4ie.schemas.property_graph import NodeIdRegistry, get_edge_properties

TEXT = "Iva Kral <img src=x onerror=alert(1)> was born in Brno."


@pytest.fixture(scope="module")
def result(extractor):
    result = extractor.extract(TEXT, relations=["P19"])
    amount = qa4ie.Amount(value=10**20, unit="USD")
    result.triples[0].qualifiers = qa4ie.Qualifiers(start_time="2014", amount=amount, former=True)
    return result


def test_qualifiers_become_scalar_properties(result):
    properties = get_edge_properties(result.triples[0])

    assert properties.items() >= {"start_time": "2014", "amount": 1e20, "amount_unit": "USD", "former": True}.items()
    assert type(properties["amount"]) is float  # it does not fit in 64 bits
    assert "end_time" not in properties


def test_data_frame_has_a_row_per_triple_and_fixed_columns(result, extractor):
    frame = result.to_pandas()

    assert frame[["subject", "relation", "object", "evidence", "start_time", "former"]].to_numpy().tolist() == [
        ["Iva Kral", "place of birth", "Brno", TEXT, "2014", True]
    ]
    assert list(extractor.extract("").to_pandas().columns) == list(frame.columns)
    assert len(qa4ie.to_pandas(iter([result, result]))) == 2


def test_graph_joins_results_and_can_be_written(result, extractor, tmp_path):
    graph = qa4ie.to_networkx([result, extractor.extract("Iva Kral works for Siemens.")])
    networkx.write_graphml(graph, tmp_path / "facts.graphml")

    assert set(networkx.read_graphml(tmp_path / "facts.graphml")["Iva Kral"]) == {"Brno", "Siemens"}
    assert result.to_networkx()["Iva Kral"]["Brno"][0]["relation"] == "place of birth"


def test_namesakes_get_distinct_node_ids(result):
    def make_entity(name, type_, key, kb_id=None):
        return result.entities[0].model_copy(update={"name": name, "type": type_, "key": key, "kb_id": kb_id})

    entities = [
        *(make_entity("Paris", "LOC", f"wikidata:{kb_id}", kb_id) for kb_id in ("Q90", "Q830149", "Q90")),
        *(make_entity(name, "PER", key) for name in ("Kral", "Iva Kral") for key in ("local-1", "local-2")),
    ]

    ids = list(map(NodeIdRegistry().get_id, entities))

    assert ids == ["Paris", "Paris (Q830149)", "Paris", "Kral", "Kral (local-2)", "Iva Kral", "Iva Kral"]


def test_html_highlights_mentions_and_escapes_text(result):
    tree = LexborHTMLParser(result._repr_html_())

    assert [mark.text() for mark in tree.css("mark")] == ["Iva Kral", "Brno"]
    assert tree.css("td")[-1].text() == TEXT
    assert tree.css("img") == []
