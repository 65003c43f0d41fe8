"""The index of one source: a write-once SQLite database."""

import hashlib
import json
import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import batched
from pathlib import Path
from typing import NamedTuple, Self

from qa4ie_linker.index import keys
from qa4ie_linker.normalization import extract_stems
from qa4ie_linker.types import WIKIDATA, Entry, ErrorCallback, KnowledgeBaseError

FORMAT_VERSION = 2

# Each key stores only its most popular entries, so that look-up cost is independent of the index size.
_MAX_ENTRIES_PER_FULL_KEY = 8
_MAX_ENTRIES_PER_OTHER_KEY = 3
_NEIGHBOUR_COUNT = 3  # in each direction
_BATCH_SIZE = 5000
_MAX_PLACE_DEPTH = 4  # town, district, county, region
# "(born 1961)" or "(1867-1934)" in a person's description. A shorter range is often a term of office.
_MIN_LIFESPAN = 50
_BIRTH_YEAR = re.compile(r"\bborn (\d{4})\b|\((\d{4}) ?[–-] ?(\d{4})\)")

# Column names are part of the file format: `place` is an entry's rank under a key, and `filed` its KeyType.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -64000;
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE about (catalogue, size, digest);
CREATE TABLE entries (line INTEGER PRIMARY KEY, id TEXT, label TEXT, description TEXT, stems TEXT, type TEXT,
                      classes TEXT, popularity REAL, has_article, same_as TEXT, custom_type TEXT, start_year INTEGER,
                      place_stems TEXT);
CREATE TABLE custom_types (id TEXT);
CREATE TABLE keys (key TEXT, place, line, filed, alias TEXT, PRIMARY KEY (key, place)) WITHOUT ROWID;
CREATE TEMP TABLE unsorted (key TEXT, popularity, line, filed, alias TEXT);
CREATE TEMP TABLE parents (line INTEGER, parent TEXT, PRIMARY KEY (line, parent)) WITHOUT ROWID;
"""
# Presents a file of format 1 with the columns and tables of the current format.
_FORMAT_1_VIEWS = """
PRAGMA temp_store = MEMORY;
CREATE TEMP VIEW entries AS SELECT *, NULL AS custom_type, NULL AS start_year, '' AS place_stems FROM main.entries;
CREATE TEMP VIEW custom_types AS SELECT NULL AS id WHERE 0;
"""
# A parent that is an id gives that entry's label and its parents in turn. Any other parent is a name.
_RESOLVE_PLACES = f"""
UPDATE entries AS child SET place_stems = join_stems(place_stems, (
    WITH RECURSIVE ancestors (id, depth) AS (
        SELECT parent, 1 FROM parents WHERE parents.line = child.line
        UNION SELECT parent, depth + 1 FROM ancestors CROSS JOIN entries USING (id) CROSS JOIN parents USING (line)
        WHERE depth < {_MAX_PLACE_DEPTH})
    SELECT group_concat(coalesce(label, iif(id GLOB 'Q[1-9]*', '', id)), ' ')
    FROM ancestors LEFT JOIN entries USING (id)
)) WHERE line IN (SELECT line FROM parents)
"""
_SELECT_DUPLICATE_IDS = """
SELECT later.line, id, first FROM (SELECT id, min(line) AS first FROM entries GROUP BY id HAVING count(*) > 1)
JOIN entries AS later USING (id) WHERE later.line > first ORDER BY later.line
"""
_SORT_KEYS = f"""
INSERT INTO keys SELECT * FROM (
    SELECT key, row_number() OVER (PARTITION BY key ORDER BY popularity DESC, filed, line) AS place, line, filed, alias
    FROM unsorted)
WHERE place <= {_MAX_ENTRIES_PER_OTHER_KEY}
   OR (place <= {_MAX_ENTRIES_PER_FULL_KEY} AND key GLOB '{keys.FULL}*')
"""
_ENTRY_COLUMNS = """entries.id, label, description, stems, entries.type, classes, popularity, has_article, same_as,
custom_type, start_year, place_stems"""
_SELECT_BY_IDS = f"""
SELECT requested.key, {keys.KeyType.LABEL}, label, {_ENTRY_COLUMNS}
FROM json_each(?) AS requested CROSS JOIN entries ON entries.id = requested.value
"""
_SELECT_BY_KEYS = f"""
SELECT requested.key, filed, coalesce(nullif(alias, ''), label), {_ENTRY_COLUMNS}
FROM json_each(?) AS requested CROSS JOIN keys ON keys.key = requested.value CROSS JOIN entries USING (line)
"""
_SELECT_NEIGHBOURS = f"""
SELECT (SELECT group_concat(key, ' ') FROM (
           SELECT key FROM keys WHERE key > requested.value AND place = 1 ORDER BY key
           LIMIT {_NEIGHBOUR_COUNT})),
       (SELECT group_concat(key, ' ') FROM (
           SELECT key FROM keys WHERE key < requested.value AND place = 1 ORDER BY key DESC
           LIMIT {_NEIGHBOUR_COUNT}))
FROM json_each(?) AS requested
"""


class Hit(NamedTuple):
    """An entry found under a key. A tuple, because hundreds are created per document."""

    key_index: int
    key_type: int
    name: str
    id: str
    label: str
    description: str
    stems: str
    type: str | None
    classes: str
    popularity: float
    has_article: bool
    same_as: str | None
    custom_type: str | None
    start_year: int | None
    place_stems: str


def write_index(
    connection: sqlite3.Connection, rows: Iterable[tuple[int, Entry]], *, catalogue: bool, on_error: ErrorCallback
) -> int:
    """Write (line, entry) rows to an empty database in constant memory, and return the entry count."""
    connection.executescript(_SCHEMA)
    digest = hashlib.sha256()
    for batch in batched(rows, _BATCH_SIZE, strict=False):
        connection.executemany(
            "INSERT INTO entries VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)", [_build_entry_row(*row) for row in batch]
        )
        connection.executemany(
            "INSERT OR IGNORE INTO parents VALUES (?,?)",
            [(line, place) for line, entry in batch for place in entry.places],
        )
        connection.executemany(
            "INSERT INTO unsorted VALUES (?,?,?,?,?)",
            [
                (key, entry.popularity, line, int(key_type), alias)
                for line, entry in batch
                for key, (key_type, alias) in keys.build_entry_keys(entry, catalogue=catalogue).items()
            ],
        )
        digest.update(_serialize_entries([entry for _, entry in batch]))
    connection.execute("CREATE INDEX ids ON entries (id)")
    for line, entry_id, first_line in connection.execute(_SELECT_DUPLICATE_IDS).fetchall():
        on_error(line, f"the id {entry_id!r} is already on line {first_line}")
        connection.execute("DELETE FROM entries WHERE line = ?", (line,))
    connection.create_function("join_stems", 2, lambda *texts: _join_stems(extract_stems(" ".join(texts))))
    connection.execute(_RESOLVE_PLACES)
    connection.execute(_SORT_KEYS)
    connection.execute("INSERT INTO custom_types SELECT DISTINCT custom_type FROM entries WHERE custom_type NOT NULL")
    size: int = connection.execute("SELECT count(*) FROM entries").fetchone()[0]
    connection.execute("INSERT INTO about VALUES (?,?,?)", (catalogue, size, digest.hexdigest()))
    connection.execute("DROP TABLE unsorted")
    connection.execute("DROP TABLE parents")
    connection.commit()
    return size


def _serialize_entries(entries: list[Entry]) -> bytes:
    return json.dumps(
        [
            (
                entry.id,
                entry.label,
                entry.aliases,
                entry.description,
                entry.type,
                entry.classes,
                entry.popularity,
                entry.wikipedia,
                entry.same_as,
                entry.custom_type,
                entry.start_year,
                entry.places,
            )
            for entry in entries
        ]
    ).encode()


def _build_entry_row(line: int, entry: Entry) -> tuple[object, ...]:
    # The article title often disambiguates an entry that has no description: "Southbank, Victoria".
    context_text = f"{entry.description} {entry.wikipedia.removeprefix(entry.label)}"
    stems = _join_stems(extract_stems(context_text) - extract_stems(entry.label)) if len(context_text) > 1 else ""
    # A location's aliases often name its region: "Hereford, England".
    regions = [alias.partition(", ")[2] for alias in entry.aliases if ", " in alias] if entry.type == "LOC" else []
    start_year = entry.start_year
    if start_year is None and entry.type == "PER" and (match := _BIRTH_YEAR.search(context_text)):
        start_year = int(match[1] or match[2]) if match[1] or int(match[3]) - int(match[2]) >= _MIN_LIFESPAN else None
    return (
        line, entry.id, entry.label, entry.description, stems, entry.type, " ".join(entry.classes),
        entry.popularity, int(bool(entry.wikipedia)), entry.same_as, entry.custom_type, start_year,
        _join_stems(extract_stems(" ".join(regions))) if regions else "",
    )  # fmt: skip


def _join_stems(stems: set[str]) -> str:
    return " ".join(sorted(stems))


class Index:
    """A read-only source. It keeps its file open, so it stays valid when an import replaces the file."""

    def __init__(self, name: str, connection: sqlite3.Connection) -> None:
        self.name = name
        self._connection = connection
        self._lock = threading.Lock()
        catalogue, size, digest = connection.execute("SELECT * FROM about").fetchone()
        self.size: int = size
        self.digest: str = digest
        self.id_space = name if catalogue else WIKIDATA
        self.custom_types = frozenset(type_id for (type_id,) in connection.execute("SELECT id FROM custom_types"))

    @classmethod
    def open(cls, path: Path) -> Self:
        hint = f"Import it again, or run `qa4ie kb remove {path.stem}`."
        try:
            connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
            )
            connection.execute("PRAGMA cache_size = -64000")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 1:
                connection.executescript(_FORMAT_1_VIEWS)
            elif version != FORMAT_VERSION:
                raise KnowledgeBaseError(
                    f"The source {path.stem!r} has format {version}; expected {FORMAT_VERSION}. {hint}"
                )
            return cls(path.stem, connection)
        except sqlite3.DatabaseError as error:
            raise KnowledgeBaseError(f"The source {path.stem!r} cannot be read ({error}). {hint}") from error

    @classmethod
    def in_memory(cls, name: str, entries: Iterable[Entry], *, catalogue: bool) -> Self:
        def raise_row_error(line: int, message: str) -> None:
            raise KnowledgeBaseError(f"{name}, entry {line}: {message}")

        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.execute("PRAGMA temp_store = MEMORY")  # start-up must work on a full disk
        write_index(connection, enumerate(entries, 1), catalogue=catalogue, on_error=raise_row_error)
        return cls(name, connection)

    def look_up(self, requested_keys: Collection[str]) -> dict[str, list[Hit]]:
        """Return the entries of each key that has any, by descending popularity."""
        requested_keys = list(requested_keys)
        with self._lock:
            rows = self._connection.execute(_SELECT_BY_KEYS, (json.dumps(requested_keys),)).fetchall()
        hits_by_key = defaultdict(list)
        for hit in map(Hit._make, rows):
            hits_by_key[requested_keys[hit.key_index]].append(hit)
        return hits_by_key

    def find_neighbours(self, requested_keys: list[str]) -> list[list[str]]:
        """Return, for each key, the keys adjacent to it in sort order."""
        with self._lock:
            rows = self._connection.execute(_SELECT_NEIGHBOURS, (json.dumps(requested_keys),)).fetchall()
        return [f"{after or ''} {before or ''}".split() for after, before in rows]

    def find_by_ids(self, ids: Iterable[str]) -> list[Hit]:
        with self._lock:
            return list(map(Hit._make, self._connection.execute(_SELECT_BY_IDS, (json.dumps(list(ids)),))))

    def get_labels(self, ids: list[str]) -> dict[str, str]:
        query = "SELECT id, label FROM entries WHERE id IN (SELECT value FROM json_each(?))"
        with self._lock:
            return dict(self._connection.execute(query, (json.dumps(ids),)))
