"""Builds the table for `qa4ie.pipeline.class_constraints` from Wikidata's class statistics.

python -m qa4ie.tools.build_class_table DIRECTORY
"""

import csv
import gzip
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import typer

from qa4ie.pipeline.class_constraints import CLASS_TABLE_PATH
from qa4ie_model.relations import load_built_in_relations

# Texts use these relations far more broadly than Wikidata's constraints allow.
_UNCONSTRAINED_RELATIONS = {
    *("P17", "P30", "P131", "P150", "P205", "P276", "P1001"),  # location
    *("P31", "P279", "P361", "P527", "P155", "P156", "P1365", "P1366"),  # class, part and sequence
    *("P580", "P582", "P585", "P2043", "P2046", "P2048"),  # time and size
    *("P137", "P138", "P166", "P641", "P737"),
}
_MIN_ITEM_COUNT = 50
_MIN_USAGE_FRACTION = 0.001


def build_class_table(directory: Path) -> dict[str, Any]:
    """Map each class to the relations that Wikidata's constraints allow for it or that its items use in practice."""
    ancestors = _read_json(directory / "class-ancestors.json.gz")
    constraints = _read_json(directory / "property-type-constraints.json.gz")
    allowed = {
        relation: set(classes)
        for relation in sorted(load_built_in_relations().keys() - _UNCONSTRAINED_RELATIONS)
        if (classes := constraints.get(relation, {}).get("Subject type constraint"))
    }
    # An item classified only as a business may be an airline, so a class also gets the relations of its subclasses.
    superclasses = {
        r: {name for subclass in classes for name in ancestors.get(subclass, ())} for r, classes in allowed.items()
    }
    relations_by_class = {
        name: " ".join(
            r for r in allowed if r in used or name in superclasses[r] or allowed[r] & {name, *ancestors[name]}
        )
        for name, used in sorted(_read_used_properties(directory / "class-property-pairs.csv.gz").items())
        if name in ancestors
    }
    return {"judged": list(allowed), "kept": relations_by_class}


def _read_used_properties(path: Path) -> dict[str, set[str]]:
    used = defaultdict(set)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["pid1"] == "31" and row["qid1"] and row["context"] == "item":
                fraction = float(row["probability"])
                if fraction >= _MIN_USAGE_FRACTION and int(row["count"]) / fraction >= _MIN_ITEM_COUNT:
                    used[f"Q{row['qid1']}"].add(f"P{row['pid2']}")
    return used


def _read_json(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def main(directory: Path) -> None:
    CLASS_TABLE_PATH.write_bytes(gzip.compress(json.dumps(build_class_table(directory)).encode(), mtime=0))


if __name__ == "__main__":
    typer.run(main)
