"""Excludes relations by an entity's Wikidata classes: a river has no director, and a film has no mouth."""

import gzip
import json
from functools import cache, lru_cache
from pathlib import Path

CLASS_TABLE_PATH = Path(__file__).with_name("class_relations.json.gz")


@lru_cache(maxsize=4096)
def get_excluded_relations(classes: tuple[str, ...]) -> frozenset[str]:
    """Return the ids of the relations that none of `classes` allows.

    Classes that are not in the table are ignored, and relations that are not in the table are never excluded.
    """
    covered_relations, allowed_by_class = _load_class_table()
    allowed = [allowed_by_class[class_id].split() for class_id in classes if class_id in allowed_by_class]
    return covered_relations.difference(*allowed) if allowed else frozenset()


@cache
def _load_class_table() -> tuple[frozenset[str], dict[str, str]]:
    table = json.loads(gzip.decompress(CLASS_TABLE_PATH.read_bytes()))
    return frozenset(table["judged"]), table["kept"]
