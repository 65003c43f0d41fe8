import csv
import io
import json
import tracemalloc
import zipfile
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store, parse

from qa4ie.exporters import graph
from qa4ie.exporters.facts import convert_responses
from qa4ie.exporters.formats import ExportFormat, export_facts

TEXT = "Marie Curie was born in Warsaw on 7 November 1867. Ada Brenner founded Quillon Mills in 1999."
RDF = {
    ExportFormat.TURTLE: RdfFormat.TURTLE,
    ExportFormat.NTRIPLES: RdfFormat.N_TRIPLES,
    ExportFormat.JSONLD: RdfFormat.JSON_LD,
}
XSD = graph.PREFIXES["xsd"]
ANY_TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\<> {}#%/:;,=\r\n\t"), min_size=1, max_size=12)


def make_node(name, key=None, type_="PER", **fields):
    empty = dict.fromkeys(["custom_type", "kb_id", "kb_label", "kb_source", "same_as", "value", "unit"])
    return empty | {"key": key, "name": name, "type": type_} | fields


def make_fact(subject, object_, relation="P19", text="Evidence.", **fields):
    source = {"document": text, "metadata": {"note": text}, "confidence": 0.5}
    source["evidence"] = [{"text": text, "start": 0, "end": 1, "page": 3}]
    ends = {"subject": subject, "relation": {"id": relation, "label": relation}, "object": object_}
    return {"id": "f1", **ends, "confidence": 0.5, "qualifiers": {}, "source_count": 1, "sources": [source], **fields}


QUILLON = make_node("Quillon", "q", "ORG")
TENURES = make_fact(
    make_node("Ada", "a"),
    QUILLON,
    "P108",
    statements=[{"start_time": "2001", "end_time": "2005", "former": True}, {"start_time": "2014-03"}],
)
DEAL = make_fact(
    QUILLON,
    make_node("Stent", "s", "MISC", custom_type="medical device"),
    "qa4ie:acquired",
    id="f2",
    qualifiers={"point_in_time": "2023-05-04", "amount": {"value": 80_000_000, "unit": "USD"}},
    inferred=True,
)


def export_to_bytes(facts, format_, **options):
    return b"".join(export_facts(facts, format_, **options))


def run_sparql(content, format_, query):
    store = Store()
    store.load(content, RDF[format_])
    return [tuple(term.value for term in row) for row in store.query(query, prefixes=graph.PREFIXES)]


def parse_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def read_neo4j_tables(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return parse_csv(archive.read("nodes.csv")), parse_csv(archive.read("relationships.csv"))


@pytest.fixture
def populated_client(start_service):
    client = start_service()
    client.post("/extract", json={"text": TEXT, "id": "one"})
    client.post("/extract", json={"text": "Marie Curie was born in Warsaw.", "id": "two"})
    return client


@pytest.mark.parametrize("format_", RDF)
def test_rdf_from_store_and_extraction_is_queryable_with_sparql(populated_client, format_):
    stored = populated_client.get("/export", params={"format": format_.value})
    extracted = populated_client.post(
        "/extract", json={"text": TEXT, "id": "one"}, headers={"Accept": format_.media_type}
    )
    query = """SELECT ?place ?name ?document { wd:Q7186 wdt:P19 ?place . ?place rdfs:label ?name .
        [] rdf:subject wd:Q7186 ; rdf:predicate wdt:P19 ; qa:source/qa:document ?document } ORDER BY ?document"""
    warsaw = "http://www.wikidata.org/entity/Q270", "Warsaw"

    assert stored.headers["content-type"].startswith(format_.media_type)
    assert run_sparql(stored.content, format_, query) == [(*warsaw, "one"), (*warsaw, "two")]
    assert run_sparql(extracted.content, format_, query) == [(*warsaw, "one")]
    unlinked = 'SELECT ?it { ?it rdfs:label "Quillon Mills" }'
    assert run_sparql(stored.content, format_, unlinked) == run_sparql(extracted.content, format_, unlinked) != []


def test_export_applies_filters(populated_client):
    def export(**query):
        return [json.loads(line) for line in populated_client.get("/export", params=query).iter_lines()]

    all_facts = export()
    assert len(all_facts) > 2
    assert export(relation="place of birth") == [f for f in all_facts if f["relation"]["id"] == "P19"]
    assert export(entity="Q270") == [f for f in all_facts if "Q270" in (f["subject"]["kb_id"], f["object"]["kb_id"])]
    assert {source["document"] for f in export(document="two") for source in f["sources"]} == {"two"}
    assert export(threshold=1) == [f for f in all_facts if f["confidence"] == 1]
    for invalid_query, status in [
        ("format=xml", 422),
        ("relaton=P19", 422),
        ("relation=P0", 422),
        ("document=three", 404),
    ]:
        assert populated_client.get(f"/export?{invalid_query}").status_code == status


@pytest.mark.parametrize(
    ("accept", "expected_type"),
    [
        ("text/html,*/*;q=0.8", "application/json"),
        ("application/json, text/csv", "application/json"),
        ("application/json;q=0.5, text/turtle", "text/turtle"),
        ("text/csv;q=0", "application/json"),
    ],
)
def test_accept_header_selects_the_format(client, accept, expected_type):
    response = client.post("/extract", json={"text": "", "store": False}, headers={"Accept": accept})

    assert response.headers["content-type"].startswith(expected_type)


def test_non_json_formats_report_warnings_and_errors(client):
    foreign = client.post("/extract?format=csv&store=false", json={"text": "Sie wurde in Warschau geboren."})
    failed = client.post("/extract/batch?format=csv&store=false", json={"documents": [{"text": TEXT}, {"txt": ""}]})

    assert foreign.headers["qa4ie-warnings"] == "not-english"
    assert failed.status_code == 422


def test_converting_a_response_matches_direct_export(client, extract):
    response = extract(TEXT)
    direct = client.post("/extract?format=ttl", json={"text": TEXT, "store": False})

    assert client.post("/export?format=turtle", json=[response]).content == direct.content
    assert client.post("/export", json=[response | {"entities": []}]).status_code == 422
    assert client.post("/export", json={"text": TEXT}).status_code == 422


@pytest.mark.parametrize(
    ("value", "text", "datatype"),
    [
        ("1867", "1867", "gYear"),
        ("1867-11", "1867-11", "gYearMonth"),
        ("1867-11-07", "1867-11-07", "date"),
        (-12, "-12", "integer"),
        (2.5e-7, "0.00000025", "decimal"),
        (None, "as written", "string"),
    ],
)
def test_values_are_typed_literals(value, text, datatype):
    facts = [make_fact(make_node("Ada", "local-1"), make_node("as written", value=value), "P569")]

    [*_, last] = parse(export_to_bytes(facts, ExportFormat.NTRIPLES, provenance=False), RdfFormat.N_TRIPLES)

    assert (last.object.value, last.object.datatype.value) == (text, XSD + datatype)


def test_catalogue_entry_has_its_own_iri_unless_same_as_is_set():
    facts = [make_fact(make_node("Marie", "staff:E 1", same_as="Q7186"), make_node("Plant", "sites:Q270/ü"))]

    assert run_sparql(
        export_to_bytes(facts, ExportFormat.TURTLE),
        ExportFormat.TURTLE,
        "SELECT ?a ?b { wd:Q7186 wdt:P19 ?b ; owl:sameAs ?a }",
    ) == [("urn:qa4ie:entity:staff:E%201", "urn:qa4ie:entity:sites:Q270%2F%C3%BC")]


def test_an_uncalibrated_confidence_is_marked_in_every_format():
    facts = [make_fact(make_node("Ada", "a"), make_node("Bo", "b"), "adviser", calibrated=False)]

    assert json.loads(export_to_bytes(facts, ExportFormat.JSONL))["calibrated"] is False
    assert parse_csv(export_to_bytes(facts, ExportFormat.CSV))[0]["calibrated"] == "false"
    assert read_neo4j_tables(export_to_bytes(facts, ExportFormat.NEO4J))[1][0]["calibrated:boolean"] == "false"
    for format_ in RDF:
        [(confidence,)] = run_sparql(
            export_to_bytes(facts, format_), format_, "SELECT ?c { [] qa:calibrated false ; qa:confidence ?c }"
        )
        assert Decimal(confidence) == Decimal("0.5")


@pytest.mark.parametrize("provenance", [True, False])
@pytest.mark.parametrize("format_", RDF)
def test_rdf_has_qualifiers_as_reified_and_wikidata_statements(format_, provenance):
    content = export_to_bytes([TENURES, DEAL], format_, provenance=provenance)

    def select(query):
        return run_sparql(content, format_, query)

    for pattern in "rdf:subject entity:a ; rdf:predicate wdt:P108", "^p:P108 entity:a ; ps:P108 entity:q":
        assert select(f"SELECT ?start {{ [] {pattern} ; pq:P580 ?start }} ORDER BY str(?start)") == [
            ("2001",),
            ("2014-03",),
        ]
    assert select('SELECT ?start { [] pq:P582 "2005"^^xsd:gYear ; qa:former true ; pq:P580 ?start }') == [("2001",)]
    assert select(
        """SELECT ?amount ?currency { entity:q qa4ie:acquired ?target . ?target a type:medical%20device .
        [] rdf:object ?target ; pq:P585 "2023-05-04"^^xsd:date ; qa:amount ?amount ; qa:currency ?currency ;
           qa:inferred true }"""
    ) == [("80000000", "USD")]
    assert len(select("SELECT ?c { [] qa:confidence ?c ; qa:statement?/pq:P580 [] }")) == 2 * provenance


def test_tabular_formats_have_one_row_for_each_period():
    rows = parse_csv(export_to_bytes([TENURES, DEAL], ExportFormat.CSV))
    nodes, relationships = read_neo4j_tables(export_to_bytes([TENURES, DEAL], ExportFormat.NEO4J))

    for table in rows, [{column.split(":")[0]: cell for column, cell in row.items()} for row in relationships]:
        columns = "start_time", "end_time", "former", "point_in_time", "amount", "amount_unit", "inferred"
        assert [tuple(row[column] for column in columns) for row in table] == [
            ("2001", "2005", "true", "", "", "", "false"),
            ("2014-03", "", "", "", "", "", "false"),
            ("", "", "", "2023-05-04", "80000000", "USD", "true"),
        ]
    assert rows[2]["object_custom_type"] == "medical device"
    assert {row["name"]: row[":LABEL"] for row in nodes}["Stent"] == "Thing;Entity;MedicalDevice"


def test_periods_of_one_triple_in_a_response_become_one_fact(extract):
    response = extract("Marie Curie was born in Warsaw.", relations=["P19"], date="2024-03-15")
    response["triples"] = [response["triples"][0] | {"qualifiers": period} for period in TENURES["statements"]]

    (fact,) = convert_responses([response])

    assert (fact["statements"], fact["first_seen"]) == (TENURES["statements"], "2024-03-15")


@pytest.mark.parametrize("format_", ExportFormat)
def test_fact_without_sources_is_exported(format_):
    assert export_to_bytes([DEAL | {"sources": [], "source_count": 0}], format_) != export_to_bytes([], format_)


def test_given_link_without_a_label_is_labelled_by_its_name():
    facts = [make_fact(make_node("Marie", "wikidata:Q7186", kb_id="Q7186", kb_label="Q7186"), make_node("Bo", "b"))]
    content = export_to_bytes(facts, ExportFormat.TURTLE)

    assert run_sparql(content, ExportFormat.TURTLE, "SELECT ?l { wd:Q7186 rdfs:label ?l }") == [("Marie",)]


def test_neo4j_files_are_world_readable_and_ids_with_line_breaks_stay_distinct():
    content = export_to_bytes([make_fact(make_node("X", "c:x\ny"), make_node("X", "c:x y"))], ExportFormat.NEO4J)

    assert len({row["key:ID"] for row in read_neo4j_tables(content)[0]}) == 2
    assert {member.external_attr >> 16 & 0o777 for member in zipfile.ZipFile(io.BytesIO(content)).infolist()} == {0o644}


@pytest.mark.parametrize("format_", ExportFormat)
def test_chunk_size_is_independent_of_metadata_size(format_):
    fact = make_fact(make_node("Ada", "a"), make_node("Bo", "b"))
    fact["sources"] = [fact["sources"][0] | {"metadata": {"note": "x" * 12_000}}] * 5

    assert max(map(len, export_facts([fact] * 100, format_))) < 250_000


@given(ANY_TEXT, ANY_TEXT, ANY_TEXT, ANY_TEXT)
def test_rdf_serializations_escape_text_and_are_equivalent(name, key, relation, evidence):
    facts = [make_fact(make_node(name, f"c:{key}", custom_type=key), make_node(name, unit=name), relation, evidence)]

    turtle, n_triples, json_ld = (
        set(parse(export_to_bytes(facts, format_), syntax)) for format_, syntax in RDF.items()
    )

    assert turtle == n_triples == json_ld
    query = "SELECT ?name ?text { [] rdf:subject/rdfs:label ?name ; qa:source/qa:evidence ?text }"
    assert run_sparql(export_to_bytes(facts, ExportFormat.TURTLE), ExportFormat.TURTLE, query) == [(name, evidence)]


@given(st.sampled_from(["=", "+", "-", "@", "\t", " =", "\r"]), ANY_TEXT)
def test_csv_cells_cannot_be_formulas(start, rest):
    text = start + rest

    [row] = parse_csv(
        export_to_bytes(
            [make_fact(make_node(text, text), make_node(text, value=-5, unit=text), text, text)], ExportFormat.CSV
        )
    )

    assert (row["subject"], row.pop("value")) == (f"'{text}", "-5")
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in row.values())


@given(st.lists(st.tuples(ANY_TEXT, ANY_TEXT), max_size=5))
def test_neo4j_nodes_are_unique_and_fields_are_single_line(pairs):
    year = make_node("1999", type_="TIME", value="1999")
    facts = [make_fact(make_node(a, f"c:{a}"), end, text=b) for a, b in pairs for end in (make_node(b, f"c:{b}"), year)]

    nodes, relationships = read_neo4j_tables(export_to_bytes(facts, ExportFormat.NEO4J))

    keys = [row["key:ID"] for row in nodes]
    assert sorted(keys) == sorted({row[end] for row in relationships for end in (":START_ID", ":END_ID")})
    assert len(relationships) == len(facts)
    assert not any({"\r", "\n"} & set(cell) for row in nodes + relationships for cell in row.values())


@pytest.mark.parametrize("format_", RDF)
def test_empty_export_is_valid_rdf(format_):
    assert list(parse(export_to_bytes([], format_), RDF[format_])) == []


@pytest.mark.parametrize("format_", ExportFormat)
def test_memory_use_is_independent_of_fact_count(format_, monkeypatch):
    monkeypatch.setattr(graph, "_MAX_LABELLED_RESOURCES", 100)

    def measure_peak_memory(count):
        facts = (
            make_fact(make_node(f"A{index}", f"a{index}"), make_node(f"B{index}", f"b{index}"))
            for index in range(count)
        )
        tracemalloc.start()
        for _ in export_facts(facts, format_, provenance=False):
            pass
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert measure_peak_memory(2200) * 1.3 > measure_peak_memory(6600)
