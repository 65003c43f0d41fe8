"""Exports a zip archive of the two CSV files that `neo4j-admin database import` reads."""

import io
import re
import sqlite3
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from qa4ie.core.hashing import compute_digest
from qa4ie.exporters.chunks import encode_chunks
from qa4ie.exporters.facts import (
    QUALIFIER_COLUMNS,
    SOURCE_COLUMNS,
    STATUS_COLUMNS,
    get_node_id,
    get_node_label,
    get_qualifier_cells,
    get_status_cells,
    get_top_source_cells,
    list_statements,
)
from qa4ie.exporters.flat import format_csv_line
from qa4ie.schemas.facts import Node, StoredFact

_LABELS = {"PER": "Person", "ORG": "Organization", "LOC": "Place", "TIME": "Date", "NUM": "Number", "VALUE": "Value"}
_NODE_COLUMNS = "key:ID", ":LABEL", "name", "kb_id", "kb_source", "date", "number:double", "unit", "custom_type"
_COLUMN_TYPES = {"page": ":int", "amount": ":double", "former": ":boolean", "inferred": ":boolean"}
_RELATIONSHIP_COLUMNS = (
    *(":START_ID", ":END_ID", ":TYPE", "relation", "confidence:double", "calibrated:boolean", "source_count:int"),
    *(column + _COLUMN_TYPES.get(column, "") for column in (*SOURCE_COLUMNS, *QUALIFIER_COLUMNS, *STATUS_COLUMNS)),
)
# Responses may give one entity a custom type in some documents only.
_ADD_NODE = """INSERT INTO nodes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET line = excluded.line, is_typed = 1
    WHERE excluded.is_typed > is_typed"""


class _StreamBuffer(io.BytesIO):
    """A buffer that appears unseekable, so that `ZipFile` writes in one pass and the output can be streamed."""

    def tell(self) -> int:
        raise OSError

    def drain(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content


def serialize_archive(facts: Iterable[StoredFact]) -> Iterator[bytes]:
    buffer = _StreamBuffer()
    # Deduplicate nodes in a temporary database, which spills to disk and so bounds memory use.
    with closing(sqlite3.connect("", check_same_thread=False)) as nodes:
        nodes.execute("CREATE TABLE nodes (key TEXT PRIMARY KEY, line TEXT, is_typed INTEGER) WITHOUT ROWID")
        with ZipFile(buffer, "w") as archive:
            for name, columns, lines in (
                ("relationships.csv", _RELATIONSHIP_COLUMNS, _iterate_relationship_lines(facts, nodes)),
                ("nodes.csv", _NODE_COLUMNS, _iterate_node_lines(nodes)),
            ):
                with archive.open(_describe_member(name), "w", force_zip64=True) as member:
                    for chunk in encode_chunks(chain([_format_line(columns)], lines)):
                        member.write(chunk)
                        yield buffer.drain()
    yield buffer.drain()


def _describe_member(name: str) -> ZipInfo:
    member = ZipInfo(name, time.localtime()[:6])
    member.compress_type, member.compress_level = ZIP_DEFLATED, 1
    member.external_attr = (stat.S_IFREG | 0o644) << 16  # the importer usually runs as another user
    return member


def _iterate_relationship_lines(facts: Iterable[StoredFact], nodes: sqlite3.Connection) -> Iterator[str]:
    for fact in facts:
        endpoints = [(_get_import_id(node), node) for node in (fact["subject"], fact["object"])]
        nodes.executemany(
            _ADD_NODE, [(key, _format_node(key, node), bool(node["custom_type"])) for key, node in endpoints]
        )
        relation = fact["relation"]
        relationship_type = "_".join(re.findall(r"\w+", relation["label"])).upper() or relation["id"]
        scores = fact["confidence"], "false" if "calibrated" in fact else "true", fact["source_count"]
        first_cells = endpoints[0][0], endpoints[1][0], relationship_type, relation["id"], *scores
        for qualifiers in list_statements(fact):
            statement_cells = *get_top_source_cells(fact, qualifiers), *get_qualifier_cells(qualifiers)
            yield _format_line((*first_cells, *statement_cells, *get_status_cells(fact)))


def _get_import_id(node: Node) -> str:
    """Return the node's id. Line breaks become spaces in the file, so a digest keeps such an id distinct."""
    node_id = get_node_id(node)
    return f"{node_id}-{compute_digest(node_id)[:12]}" if "\n" in node_id or "\r" in node_id else node_id


def _iterate_node_lines(nodes: sqlite3.Connection) -> Iterator[str]:
    for (line,) in nodes.execute("SELECT line FROM nodes"):
        yield line


def _format_node(key: str, node: Node) -> str:
    value = node["value"]
    date, number = (value, None) if isinstance(value, str) else (None, value)
    custom_label = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", node["custom_type"] or ""))
    labels = dict.fromkeys(filter(None, (_LABELS.get(node["type"], "Thing"), node["key"] and "Entity", custom_label)))
    cells = get_node_label(node), node["kb_id"], node["kb_source"], date, number, node["unit"], node["custom_type"]
    return _format_line((key, ";".join(labels), *cells))


def _format_line(cells: Iterable[Any]) -> str:
    """Format a CSV line. Newlines are replaced, because the importer rejects multiline fields by default."""
    return format_csv_line(cells)[:-2].replace("\r", " ").replace("\n", " ") + "\n"
