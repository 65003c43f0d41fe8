"""How long the graph's queries take in a large store, and how much memory an export needs.

python -m benchmarks.store DIRECTORY [--facts N]

It fills the store in DIRECTORY, or that of QA4IE_DATABASE_URL, on its first run. A query is timed through the Python
API and serialized as JSON. CPU time includes PostgreSQL's processes on this machine, and unlike wall-clock time it is
little affected by other load.
"""

import json
import random
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing
from itertools import batched, islice
from pathlib import Path
from typing import Any

import numpy as np
import typer
from pydantic_core import to_json

from qa4ie.core.settings import Settings
from qa4ie.exporters.formats import ExportFormat, export_facts
from qa4ie.fact_store import FactStore
from qa4ie.pipeline.entities import serialize_entity
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.result import ExtractedEntity, ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store import documents
from qa4ie.store.sql import select_column
from qa4ie.store.store import Store
from qa4ie_linker import Linker
from qa4ie_model.entities import Entity

HUB, FAMOUS = "Hubton", "Famous Firm"
FACTS_PER_DOCUMENT = 100
_RELATIONS = "P127", "P749", "P361", "P463", "P137", "P176", "P155", "P1365", "P162"
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
_NAME_WIDTH = 24


def make_name(index: int) -> str:
    """Returns a distinct pronounceable name for each index."""
    digits = np.unravel_index(index * 7919 % len(_SYLLABLES) ** 4, [len(_SYLLABLES)] * 4)
    return f"{''.join(_SYLLABLES[digit] for digit in digits).title()} Mills"


def make_extraction(index: int, id_: str | None = None) -> tuple[ExtractionRequest, ExtractionResult]:
    """Builds 100 facts among ten firms, ten of them about the hub, and one fact that every document states."""
    rng = random.Random(index)
    names = [*(make_name(10 * index + offset) for offset in range(10)), HUB, FAMOUS, "Famous Town"]
    request = ExtractionRequest(
        text="".join(name.ljust(_NAME_WIDTH) for name in names), id=id_ or str(index), metadata={"source": "synthetic"}
    )
    entities = [Entity("ORG", (((_NAME_WIDTH * i, _NAME_WIDTH * i + len(name)),),)) for i, name in enumerate(names)]
    triples = [(i, relation, (i + step) % 10) for i in range(10) for step, relation in enumerate(_RELATIONS, 1)]
    triples += [(i, "P159" if index or i else "P740", 10) for i in range(10)] + [(11, "P159", 12)]
    facts = [Fact(*triple, round(rng.uniform(0.7, 1), 4), ((0, 120),)) for triple in triples]
    extracted = tuple(ExtractedEntity(serialize_entity(request.text, request.text_digest, e, None)) for e in entities)
    return request, ExtractionResult(extracted, tuple(facts), (), {"model": "", "kb": "", "ontology": ""})


def fill_store(store: Store, document_count: int) -> None:
    ontology = store.get_ontology(None)
    for indexes in batched(range(documents.count_documents(store.database), document_count), 200, strict=False):
        store.save_results([(*make_extraction(index), ontology) for index in indexes])
    if store.database.dialect == "postgresql":  # as autovacuum would have by now
        with store.database.begin_read() as connection:
            connection.rollback()
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")


def create_cpu_clock(store: Store) -> Callable[[], float]:
    """Returns a function for the CPU seconds of this process and of the store's PostgreSQL backends."""
    if store.database.dialect == "sqlite":
        return time.process_time
    with store.database.begin_read() as connection:
        query = (
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'"
        )
        paths = [Path(f"/proc/{pid}/schedstat") for pid in select_column(connection, query)]
    return lambda: time.process_time() + sum(int(path.read_text().split()[0]) for path in paths if path.exists()) / 1e9


def time_calls(call: Callable[[], Any], count: int, get_cpu_time: Callable[[], float]) -> dict[str, float]:
    call()
    times = []
    for _ in range(count):
        start = time.perf_counter(), get_cpu_time()
        to_json(call())
        times.append((time.perf_counter() - start[0], get_cpu_time() - start[1]))
    (wall_p50, cpu_p50), (wall_p95, cpu_p95) = (1000 * np.percentile(times, [50, 95], axis=0)).round(1).tolist()
    return {"cpu_p50_ms": cpu_p50, "cpu_p95_ms": cpu_p95, "wall_p50_ms": wall_p50, "wall_p95_ms": wall_p95}


def measure_export_megabytes(api: FactStore, fact_count: int) -> float:
    tracemalloc.start()
    for _ in export_facts(islice(api.iterate_facts(), fact_count), ExportFormat.CSV, provenance=True):
        pass
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return round(peak_bytes / 2**20, 1)


def main(directory: Path, facts: int = 1_000_000, requests: int = 100, exported_facts: int = 100_000) -> None:
    settings, rng, document_count = Settings(data_dir=directory), random.Random(1), facts // FACTS_PER_DOCUMENT

    def choose_firm() -> str:
        return make_name(rng.randrange(10 * document_count))

    with closing(Store(settings)) as store:
        fill_store(store, document_count)
        api = FactStore(store, Linker(settings.data_dir))
        cases: dict[str, Callable[[], Any]] = {
            "look-up": lambda: api.get_relations(choose_firm()),
            "look-up of the hub": lambda: api.get_relations(HUB),
            "the same, deep in its pages": lambda: api.get_relations(HUB, cursor=f"{rng.uniform(0.7, 1):.4f}_0"),
            "the same, its rarest relation": lambda: api.get_relations(HUB, relation="P740"),
            "a fact that every document states": lambda: api.get_relations(FAMOUS),
            "review queue": lambda: api.list_facts(review="unreviewed", order="uncertainty"),
            "facts of a document": lambda: api.list_facts(document=str(rng.randrange(document_count))),
            "entity search by prefix": lambda: api.search_entities(choose_firm()[:2]),
            "entity search with a typo": lambda: api.search_entities("X" + choose_firm()[1:]),
            "full-text search, a rare word": lambda: api.list_documents(choose_firm()),
            "full-text search, a word of every document": lambda: api.list_documents(HUB),
            "two steps": lambda: api.get_graph(choose_firm(), depth=2),
            "two steps from the hub": lambda: api.get_graph(HUB, depth=2),
            "shortest paths through the hub": lambda: api.get_graph(choose_firm(), to=choose_firm()),
        }
        get_cpu_time = create_cpu_clock(store)
        for name, call in cases.items():
            print(json.dumps({name: time_calls(call, requests, get_cpu_time)}), flush=True)
        sizes = exported_facts // 10, exported_facts
        print(
            json.dumps({"CSV export, peak MB by facts": {size: measure_export_megabytes(api, size) for size in sizes}})
        )


if __name__ == "__main__":
    typer.run(main)
