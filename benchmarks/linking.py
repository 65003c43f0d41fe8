"""Measures the linker's accuracy and speed on the knowledge base in the data directory. See `--help`."""

import gc
import gzip
import json
import random
import statistics
import string
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import httpx
import typer

from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline, to_linker_entities
from qa4ie.tools.train_linker import read_examples
from qa4ie_linker import DocumentEntity, Linker
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.training.catalogue import SyntheticCatalogue
from qa4ie_linker.types import Fact
from qa4ie_model.data.corpus import read_corpus

app = typer.Typer(no_args_is_help=True)

# The ranking is fitted on catalogues of other seeds.
CATALOGUE_SEED = 2027


@app.command("candidates")
def measure_candidate_recall(documents: Path) -> None:
    """The percentage of labelled mentions whose entity is among the candidates."""
    pipeline = Pipeline.load(Settings())
    wikidata = pipeline.linker.snapshot().wikidata
    counts: Counter[str] = Counter()
    for example in read_examples(pipeline, [documents]):
        document = Document.build(example.text, example.entities, example.facts)
        candidates, _ = wikidata.find_candidates(document)
        for entity_index, gold_id in example.ids.items():
            if gold_id:
                mention_count = len(example.entities[entity_index].spans)
                counts["labelled"] += mention_count
                counts["in_base"] += mention_count * any(index.get_labels([gold_id]) for index in wikidata.indexes)
                if query := document.queries[entity_index]:
                    counts["candidate_recall"] += mention_count * any(
                        candidate.hit.id == gold_id for candidate in candidates.get(query, ())
                    )
    _print_metrics({name: 100 * counts[name] / counts["labelled"] for name in ("in_base", "candidate_recall")})


@app.command("speed")
def measure_speed(documents: Path) -> None:
    """Processor time for each 200 words of labelled documents, each seen once, with their entities and facts."""
    gc.collect()  # otherwise the collection that the imports triggered would count as load time
    start_time = time.process_time()
    knowledge_base = Linker(Settings().data_dir).snapshot()
    metrics = {"start_ms": 1000 * (time.process_time() - start_time)}
    knowledge_base.link("Warsaw", [DocumentEntity("LOC", ("Warsaw",), ((0, 6),))], ())
    corpus = [
        (
            document.text,
            to_linker_entities(document.text, document.entities),
            [(triple.subject, triple.relation, triple.object) for triple in document.triples],
        )
        for document in read_corpus(documents)
    ]
    steps: dict[str, Callable[[str, list[DocumentEntity], list[Fact]], object]] = {
        "link": knowledge_base.link,
        "sure_classes": lambda text, entities, facts: knowledge_base.find_unambiguous_classes(entities),
        "find_names": lambda text, entities, facts: knowledge_base.find_names(text),
    }
    for name, step in steps.items():
        times = []
        for text, entities, facts in corpus:
            start_time = time.process_time()
            step(text, entities, facts)
            times.append(1000 * (time.process_time() - start_time) * 200 / len(text.split()))
        metrics |= {
            f"{name}_ms": statistics.mean(times),
            f"{name}_p95_ms": statistics.quantiles(times, n=20)[-1],
        }
    _print_metrics(metrics)


@app.command()
def write_catalogue(out: Path) -> None:
    """Write 20,000 generated firms and products, with an id and a name each, for `qa4ie kb import`."""
    entries = SyntheticCatalogue(20_000, CATALOGUE_SEED).build_entries()
    out.write_text("".join(json.dumps({"id": entry.id, "label": entry.label}) + "\n" for entry in entries))


@app.command("catalogue")
def measure_catalogue_accuracy(url: str = "http://127.0.0.1:8000", texts: int = 300) -> None:
    """Precision and recall of a running service that has imported the file of `write-catalogue`."""
    examples = list(SyntheticCatalogue(20_000, CATALOGUE_SEED).generate_examples(texts))
    with httpx.Client(base_url=url, timeout=120) as client:
        for setting in ("mentions_given", "raw_text"):
            correct_count = linked_count = gold_count = 0
            for example in examples:
                entity_fields = {"entities": [{"mentions": entity.spans} for entity in example.entities]}
                body = {"text": example.text, "store": False} | (entity_fields if setting == "mentions_given" else {})
                response = client.post("/extract", json=body).raise_for_status().json()
                gold = {
                    (*example.entities[entity_index].spans[0], id_) for entity_index, id_ in example.ids.items() if id_
                }
                linked = [
                    (mention["start"], mention["end"], entity["kb_id"])
                    for entity in response["entities"]
                    for mention in entity["mentions"]
                    if entity["kb_source"] not in (None, "wikidata")
                ]
                correct_count += sum(_has_matching_link(mention, linked) for mention in gold)
                linked_count, gold_count = linked_count + len(linked), gold_count + len(gold)
            _print_metrics(
                {
                    f"{setting}_precision": 100 * correct_count / linked_count,
                    f"{setting}_recall": 100 * correct_count / gold_count,
                }
            )


@app.command("enlarge")
def enlarge_knowledge_base(base: Path, out: Path, times: int = 10) -> None:
    """Write a knowledge base `times` as large. In each copy, 20% keep their names and the rest get scrambled names."""
    rng = random.Random(0)
    with gzip.open(out, "wt", compresslevel=1) as file:
        for copy in range(times):
            substitution = str.maketrans(string.ascii_lowercase, "".join(rng.sample(string.ascii_lowercase, 26)))
            with gzip.open(base, "rt") as lines:
                for row in map(json.loads, lines):
                    if copy:
                        row |= {"id": f"Q{copy}{int(row['id'][1:]):010}", "popularity": 1, "wikipedia": ""}
                        row |= {"birth_date": rng.randrange(1800, 2000), "located_in": [f"Q{rng.randrange(1, 5000)}"]}
                    if copy and rng.random() > 0.2:
                        row["label"] = row["label"].translate(substitution)
                        row["aliases"] = [alias.translate(substitution) for alias in row.get("aliases", ())]
                    file.write(json.dumps(row) + "\n")


def _has_matching_link(mention: tuple[int, int, str], others: Iterable[tuple[int, int, str]]) -> bool:
    """A link is correct if it has the same id and overlaps the mention, so `Acme Inc` matches `Acme Inc.`."""
    return any(start < mention[1] and mention[0] < end and id_ == mention[2] for start, end, id_ in others)


def _print_metrics(metrics: dict[str, float]) -> None:
    print(json.dumps({name: round(value, 2) for name, value in metrics.items()}))


if __name__ == "__main__":
    app()
