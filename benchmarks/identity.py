"""How well the store groups entities across documents when no knowledge base links them.

python -m benchmarks.identity CORPUS [--cache FILE] [--errors N]

CORPUS has entities with `wikipedia` or `kb_id`. Its texts are extracted and stored, and each extracted entity takes the
gold link of the mentions that it has exactly. A pair of such entities from two documents is predicted if they have one
key, and true if they have one link.
"""

import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import typer

from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.regions import find_region
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.graph import DocumentQuery
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store.store import Store
from qa4ie_linker import Linker
from qa4ie_linker.linker import STARTER
from qa4ie_model.data.json_files import read_json_values


class Occurrence(NamedTuple):
    document: str
    name: str
    key: str
    link: str


def extract_results(requests: Sequence[ExtractionRequest], settings: Settings) -> list[ExtractionResult]:
    linker = Linker(settings.data_dir)
    linker.remove_source(STARTER)
    pipeline = Pipeline.load(settings, linker)
    return [pipeline.run(request, pipeline.ontology) for request in requests]


def label_entities(row: dict[str, Any], entities: Iterable[dict[str, Any]]) -> list[Occurrence]:
    links = {
        tuple(mention): link
        for entity in row["entities"]
        if (link := entity.get("wikipedia") or entity.get("kb_id"))
        for mention in entity["mentions"]
    }
    occurrences = []
    for entity in entities:
        votes = Counter(links[span] for m in entity["mentions"] if (span := (m["start"], m["end"])) in links)
        if entity["key"] and votes:
            occurrences.append(Occurrence(row["id"], entity["name"], entity["key"], votes.most_common(1)[0][0]))
    return occurrences


def score_pairs(occurrences: Sequence[Occurrence], error_count: int = 0) -> dict[str, Any]:
    counts, false_pairs, missed_pairs = Counter[tuple[bool, bool]](), Counter[str](), Counter[str]()
    for first, second in combinations(occurrences, 2):
        is_predicted, is_true = first.key == second.key, first.link == second.link
        if (is_predicted or is_true) and first.document != second.document:
            counts[is_predicted, is_true] += 1
            if is_predicted != is_true:
                errors = false_pairs if is_predicted else missed_pairs
                errors[" / ".join(sorted(f"{o.name} ({o.link})" for o in (first, second)))] += 1
    correct, true_count = counts[True, True], counts[True, True] + counts[False, True]
    scores: dict[str, Any] = {
        "true_pairs": true_count,
        "precision": round(100 * correct / max(correct + counts[True, False], 1), 1),
        "recall": round(100 * correct / max(true_count, 1), 1),
    }
    if error_count:
        scores |= {
            "false": dict(false_pairs.most_common(error_count)),
            "missed": dict(missed_pairs.most_common(error_count)),
        }
    return scores


def main(corpus: Path, cache: Path | None = None, errors: int = 0) -> None:
    rows = [row | {"id": str(index)} for index, (_, row) in enumerate(read_json_values(corpus))]
    requests = [ExtractionRequest(text=row["text"], id=row["id"]) for row in rows]
    with tempfile.TemporaryDirectory() as directory:
        settings = Settings(data_dir=Path(directory), database_url=None)
        results = pickle.loads(cache.read_bytes()) if cache and cache.exists() else extract_results(requests, settings)
        if cache:
            cache.write_bytes(pickle.dumps(results))
        with closing(Store(settings)) as store:
            ontology = store.get_ontology(None)
            store.save_results([(request, result, ontology) for request, result in zip(requests, results, strict=True)])
            occurrences = [
                occurrence
                for row in rows
                for occurrence in label_entities(row, store.get_document(row["id"], DocumentQuery())["entities"])
            ]
    others = [o for o in occurrences if not ((region := find_region(o.name)) and region.level != "division")]
    report = {"all": score_pairs(occurrences, errors), "without countries and continents": score_pairs(others)}
    print(json.dumps(report, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    typer.run(main)
