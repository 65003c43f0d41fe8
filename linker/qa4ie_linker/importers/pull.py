"""Fetches the Wikidata items with the most sitelinks, in partitions, with one query per field."""

import hashlib
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from qa4ie_linker.files import atomic_write, create_private_directory
from qa4ie_linker.importers.rows import FileLayout, parse_entry
from qa4ie_linker.importers.sparql import QueryTooLargeError, SparqlEndpoint
from qa4ie_linker.importers.wikidata import PLACE_PROPERTIES, START_DATE_PROPERTIES, build_item_row
from qa4ie_linker.types import Entry, KnowledgeBaseError

_ITEM_PREFIX = "http://www.wikidata.org/entity/Q"
_PARTITION_SIZE = 50_000
_MAX_SPLIT_DEPTH = 8
_FIELD_PATTERNS = {
    "sitelinks": "BIND(?n AS ?v)",
    "label": '?i rdfs:label ?v FILTER(LANG(?v) = "en")',
    "shared label": '?i rdfs:label ?v FILTER(LANG(?v) = "mul")',
    "aliases": '?i skos:altLabel ?v FILTER(LANG(?v) = "en")',
    "shared aliases": '?i skos:altLabel ?v FILTER(LANG(?v) = "mul")',
    "demonyms": '?i wdt:P1549 ?v FILTER(LANG(?v) = "en")',
    "description": '?i schema:description ?v FILTER(LANG(?v) = "en")',
    "classes": "?i wdt:P31 ?v FILTER(isIRI(?v))",
    "wikipedia": "?a schema:about ?i; schema:isPartOf <https://en.wikipedia.org/>; schema:name ?v",
    **{property_id: f"?i wdt:{property_id} ?v FILTER(isLiteral(?v))" for property_id in START_DATE_PROPERTIES},
    **{property_id: f"?i wdt:{property_id} ?v FILTER(isIRI(?v))" for property_id in PLACE_PROPERTIES},
}
# Public endpoints have the sitelink count on the item. The raw RDF dump has it on a `data:` node about the item.
_ITEM_SITELINKS = "?i wikibase:sitelinks ?n"
_DATA_NODE_SITELINKS = "?d wikibase:sitelinks ?n; schema:about ?i"
# `wdt:` values have no precision, and a decade or century is written as the 1 January that starts or ends it.
_IMPRECISE_DATE = re.compile(r"(?:0|01)-01-01T")


@dataclass(frozen=True)
class _Partition:
    """The items whose sitelink count is in `sitelink_counts` and whose id ends in `id_suffix`."""

    sitelinks_pattern: str
    sitelink_counts: tuple[int, ...]  # the counts that occur, in descending order
    id_suffix: str = ""

    def build_pattern(self, field: str) -> str:
        suffix_filter = f' FILTER(STRENDS(STR(?i), "{self.id_suffix}"))' if self.id_suffix else ""
        range_filter = f"?n >= {self.sitelink_counts[-1]} && ?n <= {self.sitelink_counts[0]}"
        return f"{{ {self.sitelinks_pattern} FILTER({range_filter}){suffix_filter} {field} }}"

    def split(self) -> list[_Partition]:
        """Bisect by sitelink count or, if there is only one count, split by the next trailing id digit."""
        if middle := len(self.sitelink_counts) // 2:
            halves = self.sitelink_counts[:middle], self.sitelink_counts[middle:]
            return [replace(self, sitelink_counts=half) for half in halves]
        # The "Q" prefix covers the id whose digits are exactly the suffix.
        prefixes = "0123456789Q" if self.id_suffix else "0123456789"
        return [replace(self, id_suffix=prefix + self.id_suffix) for prefix in prefixes]


class WikidataPull:
    """A resumable download. Verified responses are cached under `directory`."""

    def __init__(self, endpoint: SparqlEndpoint, directory: Path) -> None:
        self._endpoint = endpoint
        self._cache_directory = directory / f"pull-{_compute_digest(endpoint.url)}"

    def fetch_entries(
        self, count: int, on_progress: Callable[[int], None] = lambda _: None
    ) -> Iterator[tuple[int, Entry]]:
        """Yield (rank, entry) for the `count` linkable items with the most sitelinks.

        Raises:
            KnowledgeBaseError: The endpoint fails, or cannot complete even the smallest partition.
        """
        create_private_directory(self._cache_directory)
        entries = (entry for partition in self._build_partitions(count) for entry in self._fetch_partition(partition))
        try:
            for rank, entry in enumerate(islice(entries, count), 1):
                on_progress(rank)
                yield rank, entry
        except QueryTooLargeError as error:
            raise KnowledgeBaseError(
                f"{self._endpoint.url} cannot complete even the smallest query: {error}. "
                "Run the same command later to resume."
            ) from error

    def clear_cache(self) -> None:
        """Delete the cached responses, so that the next pull fetches current data."""
        shutil.rmtree(self._cache_directory, ignore_errors=True)

    def _build_partitions(self, count: int) -> Iterator[_Partition]:
        sitelinks_pattern = self._detect_sitelinks_pattern()
        grouped = "?n (COUNT(?i) AS ?v) { ?i wikibase:sitelinks ?n FILTER(?n > 0) } GROUP BY ?n"
        rows = self._fetch_cached(grouped, lambda: self._fetch_verified(f"{{ SELECT {grouped} }}", ("n", "v")))
        sitelink_counts = sorted(((int(sitelinks), int(item_count)) for sitelinks, item_count in rows), reverse=True)
        start = size = 0
        for end, (_, item_count) in enumerate(sitelink_counts, 1):
            size += item_count
            if end == len(sitelink_counts) or size >= count or size + sitelink_counts[end][1] > _PARTITION_SIZE:
                yield _Partition(sitelinks_pattern, tuple(sitelinks for sitelinks, _ in sitelink_counts[start:end]))
                start, size = end, 0

    def _detect_sitelinks_pattern(self) -> str:
        probe = f"?i {{ {_ITEM_SITELINKS} }} LIMIT 1"
        if not (rows := self._endpoint.select(probe, ("i",))):
            raise KnowledgeBaseError(f"{self._endpoint.url} has no wikibase:sitelinks triples. Check --endpoint.")
        return _DATA_NODE_SITELINKS if "/Special:EntityData/" in rows[0][0] else _ITEM_SITELINKS

    def _fetch_partition(self, partition: _Partition) -> Iterator[Entry]:
        items: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, field in _FIELD_PATTERNS.items():
            for item, value in sorted(self._fetch_rows(partition, field)):
                items[item][name].append(value)
        # An item that moved to another partition between two queries has no sitelink count in this one.
        complete_items = [
            item for item, fields in items.items() if item.startswith(_ITEM_PREFIX) and fields["sitelinks"]
        ]
        for item in sorted(complete_items, key=lambda item: (-int(items[item]["sitelinks"][0]), len(item), item)):
            fields = items[item]
            row = build_item_row(
                item.rpartition("/")[2],
                labels=[label for label in fields["label"] + fields["shared label"] if label.strip()],
                aliases=fields["aliases"] + fields["shared aliases"] + fields["demonyms"],
                description=" ".join(fields["description"]),
                classes=_extract_item_ids(fields["classes"]),
                sitelinks=int(fields["sitelinks"][0]),
                wikipedia=" ".join(fields["wikipedia"]),
                start_dates=[
                    date for name in START_DATE_PROPERTIES for date in fields[name] if not _IMPRECISE_DATE.search(date)
                ],
                places=_extract_item_ids([iri for name in PLACE_PROPERTIES for iri in fields[name]]),
            )
            if row:
                yield parse_entry(row, FileLayout())

    def _fetch_rows(self, partition: _Partition, field: str, depth: int = 0) -> list[list[str]]:
        pattern = partition.build_pattern(field)
        split_marker = self._cache_directory / f"{_compute_digest(pattern)}.split"
        if not split_marker.exists():
            try:
                return self._fetch_cached(pattern, lambda: self._fetch_verified(pattern, ("i", "v")))
            except QueryTooLargeError:
                if depth == _MAX_SPLIT_DEPTH or len(partition.id_suffix) == 2:
                    raise
                split_marker.touch()
        return [row for part in partition.split() for row in self._fetch_rows(part, field, depth + 1)]

    def _fetch_verified(self, pattern: str, columns: tuple[str, str]) -> list[list[str]]:
        """Fetch rows and compare them with a COUNT query, which detects truncation at a line boundary."""
        total = self._endpoint.select(f"(COUNT(*) AS ?total) {pattern}", ("total",))
        rows = self._endpoint.select(f"?{columns[0]} ?{columns[1]} {pattern}", columns)
        if total != [[str(len(rows))]]:
            raise QueryTooLargeError(f"the response was truncated after {len(rows)} rows")
        return rows

    def _fetch_cached(self, query: str, fetch: Callable[[], list[list[str]]]) -> list[list[str]]:
        path = self._cache_directory / f"{_compute_digest(query)}.json"
        if not path.exists():
            with atomic_write(path) as temporary_path:
                temporary_path.write_text(json.dumps(fetch()))
        rows: list[list[str]] = json.loads(path.read_text())
        return rows


def _extract_item_ids(iris: list[str]) -> list[str]:
    return [iri.rpartition("/")[2] for iri in iris if iri.startswith(_ITEM_PREFIX)]


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
