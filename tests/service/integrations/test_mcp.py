import asyncio
import sys

import pytest
from mcp import Client

import qa4ie
from qa4ie.core.settings import Settings
from qa4ie.integrations.mcp import replies
from qa4ie.integrations.mcp.server import MAX_ITEMS, MAX_TEXT_CHARACTERS, create_server

TEXTS = (
    "Iva Kral was born in Brno.",
    "Iva Kral, who was born in Brno, works for Siemens.",
    "Jon Berg works for Siemens.",
)


@pytest.fixture
def extractor(pipeline, tmp_path):
    with qa4ie.Extractor(pipeline, Settings(data_dir=tmp_path)) as extractor:
        for index, text in enumerate(TEXTS):
            extractor.extract(text, id=f"d{index}", store=True)
        yield extractor


@pytest.fixture
def store(extractor, tmp_path):
    with qa4ie.open_store(tmp_path) as store:
        yield store


@pytest.fixture
def call_tool(extractor, store):
    def call(name, *, allow_writes=False, **arguments):
        async def run():
            async with Client(create_server(lambda: extractor, lambda: store, allow_writes=allow_writes)) as client:
                return await client.call_tool(name, arguments)

        return asyncio.run(run())

    return call


def get_triples(facts):
    return [(fact["subject"]["name"], fact["relation"], fact["object"]["name"]) for fact in facts]


def test_search_leads_to_facts_with_evidence(call_tool):
    [entity] = call_tool("search_entities", query="Iva Kr").structured_content["entities"]

    facts = call_tool("get_facts", entity=entity["key"], relations=["place of birth"]).structured_content["facts"]

    assert get_triples(facts) == [("Iva Kral", "place of birth", "Brno")]
    assert {(source["document"], source["evidence"]) for source in facts[0]["sources"]} == {
        ("d0", TEXTS[0]),
        ("d1", TEXTS[1]),
    }


def test_walk_finds_the_neighbourhood_and_a_path(call_tool):
    neighbourhood = call_tool("walk_graph", entity="Siemens").structured_content
    graph = call_tool("walk_graph", entity="Iva Kral", to="Jon Berg").structured_content

    expected = [("Iva Kral", "employer", "Siemens"), ("Jon Berg", "employer", "Siemens")]
    facts_by_id = {fact["id"]: fact for fact in graph["facts"]}
    assert set(get_triples(neighbourhood["facts"])) >= set(expected)
    assert expected in [get_triples(map(facts_by_id.get, path)) for path in graph["paths"]]


def test_server_is_read_only_by_default(call_tool, store):
    fact_id = store.list_facts()["facts"][0]["id"]

    extracted = call_tool("extract", text="Uma Rao was born in Pune.", store=True).structured_content

    assert get_triples(extracted["facts"]) == [("Uma Rao", "place of birth", "Pune")]
    assert call_tool("store_document", text="Uma Rao was born in Pune.").is_error
    assert call_tool("review_fact", id=fact_id, review="rejected").is_error
    assert len(store.list_documents()["documents"]) == len(TEXTS)
    assert store.get_fact(fact_id)["review"] is None


def test_writes_can_be_allowed(call_tool):
    stored = call_tool("store_document", allow_writes=True, text="Uma Rao was born in Pune.", id="new")
    [fact] = call_tool("get_facts", document="new").structured_content["facts"]
    reviewed = call_tool("review_fact", allow_writes=True, id=fact["id"], review="rejected")

    assert (stored.structured_content["stored"], reviewed.structured_content["review"]) == ("created", "rejected")
    assert call_tool("get_facts", document="new").structured_content["facts"] == []


def test_oversized_reply_is_paged_without_skipping_facts(call_tool, store, monkeypatch):
    monkeypatch.setattr(replies, "MAX_REPLY_CHARACTERS", 1000)
    fact_ids, cursor = [], None
    while cursor or not fact_ids:
        result = call_tool("get_facts", limit=MAX_ITEMS, cursor=cursor)
        assert len(result.content[0].text) <= 1000
        fact_ids += [fact["id"] for fact in result.structured_content["facts"]]
        cursor = result.structured_content["next"]

    assert fact_ids == [fact["id"] for fact in store.list_facts()["facts"]]
    assert len(fact_ids) > 2


def test_extraction_reports_truncation(call_tool):
    reply = call_tool("extract", text=TEXTS[1], limit=1).structured_content

    assert (len(reply["facts"]), reply["truncated"]) == (1, True)
    assert reply["fact_count"] > 1


@pytest.mark.parametrize(
    ("name", "arguments", "expected_message"),
    [
        ("extract", {"text": "x" * (MAX_TEXT_CHARACTERS + 1)}, "at most 100000 characters"),
        ("extract", {"text": "x", "relations": ["plase of birth"]}, "Did you mean 'place of birth'"),
        ("get_facts", {"limit": MAX_ITEMS + 1}, "less than or equal to 100"),
        ("get_facts", {"valid_at": "last year"}, "ISO 8601"),
        ("walk_graph", {"entity": "Nobody Atall"}, "Nobody Atall"),
    ],
    ids=["text", "relation", "limit", "date", "entity"],
)
def test_invalid_argument_gets_a_short_error_that_names_the_cause(call_tool, name, arguments, expected_message):
    result = call_tool(name, **arguments)

    assert result.is_error
    assert expected_message in result.content[0].text
    assert len(result.content[0].text) < 1000


def test_command_names_the_missing_extra(run_cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "qa4ie.integrations.mcp.server")
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)

    with pytest.raises(qa4ie.SetupError, match=r"\[mcp\]"):
        run_cli("mcp")
