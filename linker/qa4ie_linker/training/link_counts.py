"""Counts how often each name links to each entity."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from qa4ie_linker.index.index import Index
from qa4ie_linker.index.keys import build_full_key
from qa4ie_linker.normalization import normalize_name
from qa4ie_linker.ranking.link_counts import UNLINKED, CountsByKey
from qa4ie_linker.ranking.queries import build_queries
from qa4ie_linker.training.examples import Example

_MIN_TABLE_LINKS = 3


def list_document_links(example: Example) -> list[tuple[str, str]]:
    """Return the distinct (full key, id) pairs of a labelled document."""
    queries = build_queries(example.text, example.entities)
    # A longer name without an id may have one in a larger knowledge base, so it is not counted as unlinked.
    return sorted(
        {
            (build_full_key(query.name), entry_id or UNLINKED)
            for index, entry_id in example.ids.items()
            if (query := queries[index]) and not query.country and (entry_id or len(query.name) == 1)
        }
    )


def count_links(links: Iterable[tuple[str, str]]) -> CountsByKey:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, entry_id in sorted(links):
        counts[key][entry_id] += 1
    return counts


def count_table_links(path: Path, indexes: Sequence[Index]) -> CountsByKey:
    """Sum link counts by normalized name, for frequent names. Ids that `indexes` lack count as UNLINKED.

    Args:
        path: Gzipped JSON Lines of {"alias": name, "candidates": [[title, id or null, count], ...]}.
        indexes: The knowledge base.
    """
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    ids = sorted({entry_id for row in rows for _, entry_id, _ in row["candidates"] if entry_id})
    known_ids = {entry_id for index in indexes for entry_id in index.get_labels(ids)}
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        if (name := normalize_name(row["alias"])) and not name[0].isdigit():
            for _, entry_id, count in row["candidates"]:
                counts[build_full_key(name)][entry_id if entry_id in known_ids else UNLINKED] += count
    return {
        key: id_counts
        for key, id_counts in counts.items()
        if id_counts.total() >= _MIN_TABLE_LINKS and id_counts.keys() != {UNLINKED}
    }
