"""Tests `kb pull` against a real SPARQL engine on loopback, with injected failures."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import httpx
import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from qa4ie_linker import KnowledgeBaseError, Linker
from qa4ie_linker.importers.pull import WikidataPull
from qa4ie_linker.importers.sparql import SparqlEndpoint
from qa4ie_linker.types import Entry

TOWNS = [1, 11, 21, 102, 103, 104, 105]
GRAPH = r"""
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix schema: <http://schema.org/> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix wikibase: <http://wikiba.se/ontology#> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
wd:Q900 wikibase:sitelinks 300; rdfs:label "Ruritania"@en, "Ruritanien"@de; skos:altLabel "The \"Realm\", Rur"@en;
    schema:description "a country,\nsmall"@en; wdt:P31 wd:Q6256; wdt:P1549 "Ruritanian"@en .
<https://en.wikipedia.org/wiki/R> schema:about wd:Q900;
    schema:isPartOf <https://en.wikipedia.org/>; schema:name "R"@en .
wd:Q901 wikibase:sitelinks 200; rdfs:label "Category:Towns"@en; wdt:P31 wd:Q4167836 .
wd:Q902 wikibase:sitelinks 100; rdfs:label "Ada Brenner"@mul; skos:altLabel "A. Brenner"@mul; wdt:P31 wd:Q5;
    wdt:P569 "1961-05-04T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime>; wdt:P27 wd:Q900 .
wd:Q900 wdt:P571 "1901-01-01T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime>; wdt:P131 [] .
wd:Q903 wikibase:sitelinks 90; rdfs:label "Nur Deutsch"@de .
""" + "".join(f'wd:Q{index} wikibase:sitelinks 3; rdfs:label "Town {index}"@en .' for index in TOWNS)
ALL_ENTRIES = [
    Entry("Q900", "Ruritania", ('The "Realm", Rur', "Ruritanian"), "a country, small", "LOC", ("Q6256",), 300, "R"),
    Entry(
        "Q902",
        "Ada Brenner",
        ("A. Brenner",),
        type="PER",
        classes=("Q5",),
        popularity=100,
        start_year=1961,
        places=("Q900",),
    ),
    *(Entry(f"Q{index}", f"Town {index}", popularity=3) for index in TOWNS),
]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"][0]
        self.server.paths.append(self.path)
        self.server.requests.append((query, self.headers["User-Agent"]))
        body = self.server.store.query(query).serialize(format=QueryResultsFormat.CSV)
        status, headers, body = self.server.override_response(query, body) or (200, {}, body)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.store, server.paths = Store(), []
        server.store.load(GRAPH, RdfFormat.TURTLE)
        server.requests, server.sleep_durations, server.override_response = [], [], lambda query, body: None
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def pull_entries(server, tmp_path):
    with httpx.Client(trust_env=False) as client:
        endpoint = SparqlEndpoint(server.url, client, server.sleep_durations.append)
        yield lambda count=100: [entry for _, entry in WikidataPull(endpoint, tmp_path).fetch_entries(count)]


@pytest.mark.parametrize("count", [1, 2, 4, 100])
def test_items_are_sorted_by_sitelinks_and_excluded_items_are_not_counted(pull_entries, count):
    assert pull_entries(count) == ALL_ENTRIES[:count]


@pytest.mark.parametrize(
    "failure",
    [
        lambda body: (200, {}, b"".join(body.splitlines(True)[:-1])),
        lambda body: (200, {}, body[:-4]),
        lambda body: (200, {}, body[:-4] + b"\n !!!!>># An error has occurred\n"),
        lambda body: (200, {}, body[:-4] + b"\njava.util.concurrent.TimeoutException\n"),
        lambda body: (200, {"Content-Length": len(body)}, body[:-4]),
        lambda body: (429, {}, b'{"exception": "Operation timed out"}'),
        lambda body: (502, {}, b"Bad Gateway"),
        lambda body: (500, {}, b'{"exception": "Tried to allocate 2.1 GB, but only 1.4 GB were available"}'),
    ],
    ids=["whole lines", "mid-line", "QLever", "Blazegraph", "connection", "429 time-out", "502", "out of memory"],
)
def test_truncated_response_is_refetched_in_smaller_partitions(pull_entries, server, failure):
    server.override_response = lambda query, body: failure(body) if body.count(b"Town ") > 2 else None
    assert pull_entries() == ALL_ENTRIES
    assert any("STRENDS" in query for query, _ in server.requests)


def test_retry_uses_retry_after_or_exponential_backoff(pull_entries, server):
    error_responses = [(429, {"Retry-After": 120}, b"slow down"), (503, {}, b"busy")]
    server.override_response = lambda query, body: error_responses.pop(0) if error_responses else None
    assert pull_entries() == ALL_ENTRIES
    assert server.sleep_durations == [120, 4]


def test_transient_bad_gateway_is_retried_without_splitting(pull_entries, server, tmp_path):
    # The first queries cannot be split.
    server.override_response = lambda query, body: (502, {}, b"") if len(server.requests) in (1, 3, 4, 9) else None
    assert pull_entries() == ALL_ENTRIES
    assert not list(tmp_path.glob("pull-*/*.split"))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_redirect_repeats_the_query_at_the_new_location(pull_entries, server, status):
    server.override_response = lambda query, body: (
        (status, {"Location": "/moved"}, b"") if server.paths[-1] == "/sparql" else None
    )
    assert pull_entries() == ALL_ENTRIES
    assert (server.paths.count("/sparql") == 1) == (status in (301, 308))


def test_sitelink_counts_on_data_nodes_are_found(pull_entries, server):
    data_node = r"<https://www.wikidata.org/wiki/Special:EntityData/\1> schema:about wd:\1; \2 . wd:\1"
    server.store = Store()
    server.store.load(re.sub(r"wd:(Q\d+) (wikibase:sitelinks \d+);", data_node, GRAPH), RdfFormat.TURTLE)
    server.override_response = lambda query, body: (504, {}, b"") if body.count(b"Town ") > 2 else None
    assert pull_entries() == ALL_ENTRIES


def test_endpoint_without_sitelink_counts_is_reported(pull_entries, server):
    server.store = Store()
    with pytest.raises(KnowledgeBaseError, match="no wikibase:sitelinks"):
        pull_entries()


def test_interrupted_pull_resumes_from_cache(pull_entries, server):
    server.override_response = lambda query, body: (
        (429, {"Retry-After": 86400}, b"banned") if "P1549" in query else None
    )
    with pytest.raises(KnowledgeBaseError, match="after 86400 seconds"):
        pull_entries()
    completed_queries = {query for query, _ in server.requests[1:-1]}
    server.requests, server.override_response = [], lambda query, body: None
    assert pull_entries() == ALL_ENTRIES
    assert completed_queries.isdisjoint(query for query, _ in server.requests)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((200, {}, b"<html>Sign in</html>"), "did not return SPARQL results"),
        ((302, {"Location": "/sparql"}, b""), "redirects more than"),
        ((403, {}, b"Forbidden"), "status 403"),
        ((500, {}, b"Oops"), "status 500"),
        ((429, {}, b"timed out"), "cannot complete even the smallest query"),
    ],
)
def test_request_count_is_bounded_on_persistent_failure(pull_entries, server, response, message):
    server.override_response = lambda query, body: response if "rdfs:label" in query else None
    with pytest.raises(KnowledgeBaseError, match=message):
        pull_entries()
    assert len(server.requests) < 30


def test_command_sends_contact_in_user_agent_and_imports_entries(run_cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    arguments = ["pull", "--endpoint", server.url, "--contact", "ada@example.org", "-n", "2"]
    assert run_cli("kb", *arguments, data_dir=tmp_path) == "Added the Wikidata source wikidata: 2 entries.\n"
    assert all(agent.startswith("qa4ie/") and agent.endswith("(ada@example.org)") for _, agent in server.requests)
    assert Linker(tmp_path).snapshot().search("Ruritanian")[0].link.id == "Q900"
    assert not list(tmp_path.glob("kb/pull-*"))
