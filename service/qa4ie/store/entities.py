"""Queries for stored entities."""

from collections.abc import Collection, Iterable, Sequence

from pydantic_core import from_json
from rapidfuzz import fuzz, process
from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.facts import Node
from qa4ie.schemas.graph import EntityPage, EntityResponse, EntitySummary, SearchQuery
from qa4ie.store.cursors import parse_number_cursor
from qa4ie.store.index.ids import is_literal_key
from qa4ie.store.index.nodes import (
    LATER_WORD_PREFIX,
    NAME_PREFIX,
    REVERSED_NAME_PREFIX,
    make_id_entry,
    make_name_entry,
)
from qa4ie.store.index.update import resolve_key
from qa4ie.store.index.variants import Variant
from qa4ie.store.sql import run_query, select_column, select_in

MAX_MATCHES = 50
_MAX_PREFIX_MATCHES = 1000  # per kind of entry
_NEIGHBOUR_COUNT = 150  # before and after a name, in sort order
_MIN_SIMILARITY = 75
_MIN_FUZZY_LENGTH = 3
_MAX_NAMES = 100
_MAX_ENTRY_ROWS = 5000  # the namesakes among which the most often named are chosen


def load_nodes(connection: Connection, node_ids: Collection[int]) -> dict[int, Node]:
    """Return the description of each node that exists, in the order of `node_ids`."""
    found = dict(select_in(connection, "SELECT node, description FROM nodes WHERE node IN (??)", node_ids))
    return {node: from_json(found[node]) for node in node_ids if node in found}


def find_by_id(connection: Connection, id_or_key: str) -> list[int]:
    """Return the nodes that have this knowledge base id, or this current or former key."""
    node = None if is_literal_key(id_or_key) else resolve_key(connection, id_or_key)
    return _select_by_entry(connection, make_id_entry(id_or_key)) if node is None else [node]


def find_by_name(connection: Connection, name: str) -> list[int]:
    """Return the nodes with this name, by descending number of documents."""
    return _select_by_entry(connection, make_name_entry(name))


def get_node_by_key(connection: Connection, key: str) -> int:
    """Return the one node that has this key or knowledge base id, or raise `InputError`."""
    nodes = find_by_id(connection, key)
    if len(nodes) > 1:
        keys = ", ".join(str(node["key"]) for node in load_nodes(connection, nodes).values())
        raise InputError(ErrorCode.INVALID_REQUEST, f"Several entities have the id {key[:200]!r}. Use a key: {keys}.")
    if not nodes:
        detail = f"No stored entity has the key {key[:200]!r}. GET /entities?q= finds keys by name."
        raise InputError(ErrorCode.UNKNOWN_ENTITY, detail, near=[])
    return nodes[0]


def find_similar_nodes(connection: Connection, name: str) -> list[int]:
    """Return the nodes whose name, or a later part of it, is spelt nearly like `name`, most similar first.

    A misspelt name has a correct start or a correct end, so it sorts near the right one forwards or reversed.
    """
    folded = make_name_entry(name)[1:]
    candidates = [
        (other[::-1] if prefix == REVERSED_NAME_PREFIX else other, node)
        for prefix, entry in ((NAME_PREFIX, folded), (LATER_WORD_PREFIX, folded), (REVERSED_NAME_PREFIX, folded[::-1]))
        for other, node in _select_neighbours(connection, prefix, entry)
    ]
    choices = [other for other, _ in candidates]
    similar = process.extract(folded, choices, scorer=_score_similarity, score_cutoff=_MIN_SIMILARITY, limit=None)
    return list(dict.fromkeys(candidates[index][1] for _, _, index in similar))


def search_entities(connection: Connection, query: SearchQuery) -> EntityPage:
    """Return the entities with this name or key, then those with this prefix, then those with a near spelling."""
    if not (query.q and query.q.strip()):
        after = parse_number_cursor(query.cursor, first=-(2**63))
        statement = "SELECT node FROM nodes WHERE node > ? AND is_entity = 1 ORDER BY node LIMIT ?"
        nodes = select_column(connection, statement, after, query.limit + 1)
        cursor = str(nodes[query.limit - 1]) if len(nodes) > query.limit else None
        return EntityPage(entities=load_summaries(connection, nodes[: query.limit]), next=cursor)
    start = parse_number_cursor(query.cursor)
    end, folded = start + query.limit, make_name_entry(query.q)[1:]
    statement = """SELECT name, node, (SELECT document_count FROM nodes WHERE node = names.node)
        FROM names WHERE name >= ? AND name < ? ORDER BY name, node LIMIT ?"""
    ranked = (
        [
            (name != (NAME_PREFIX + folded).encode(), -document_count, len(name), name, node)
            for first in ((prefix + folded).encode(errors="replace") for prefix in (NAME_PREFIX, LATER_WORD_PREFIX))
            for name, node, document_count in run_query(
                connection, statement, first, first + b"\xff", _MAX_PREFIX_MATCHES
            )
        ]
        if folded
        else []
    )
    nodes = list(dict.fromkeys([*find_by_id(connection, query.q), *(entry[-1] for entry in sorted(ranked))]))
    if len(nodes) <= end and len(folded) >= _MIN_FUZZY_LENGTH:
        nodes = list(dict.fromkeys([*nodes, *find_similar_nodes(connection, query.q)]))
    return EntityPage(
        entities=load_summaries(connection, nodes[start:end]), next=str(end) if len(nodes) > end else None
    )


def load_summaries(connection: Connection, node_ids: Sequence[int]) -> list[EntitySummary]:
    rows = select_in(connection, "SELECT node, description, document_count FROM nodes WHERE node IN (??)", node_ids)
    summaries = {node: from_json(description) | {"document_count": count} for node, description, count in rows}
    return [summaries[node] for node in node_ids]


def describe_entity(connection: Connection, node: int) -> EntityResponse:
    """Return an entity with its other names, its former keys, and the other entities that have its name."""
    (summary,) = load_summaries(connection, [node])
    bodies = select_column(connection, "SELECT body FROM variants WHERE node = ? AND visible_count > 0", node)
    variants = list(map(Variant.from_json, bodies))
    names = sorted({spelling for variant in variants for spelling in variant.spellings})[:_MAX_NAMES]
    keys = {key.decode() for key in select_column(connection, "SELECT key FROM entity_keys WHERE node = ?", node)}
    own_names = {summary["name"], *(variant.description["name"] for variant in variants)}
    namesakes = dict.fromkeys(
        other for name in sorted(own_names)[:_MAX_NAMES] for other in find_by_name(connection, name)
    )
    return EntityResponse(
        **summary,
        names=names,
        former_keys=sorted(keys - {summary["key"]}),
        namesakes=load_summaries(connection, [other for other in namesakes if other != node][:MAX_MATCHES]),
    )


def _select_by_entry(connection: Connection, entry: str) -> list[int]:
    query = """SELECT node FROM (SELECT node FROM names WHERE name = ? ORDER BY node LIMIT ?) AS named
        JOIN nodes USING (node) ORDER BY document_count DESC, node LIMIT ?"""
    return select_column(connection, query, entry.encode(errors="replace"), _MAX_ENTRY_ROWS, MAX_MATCHES)


def _select_neighbours(connection: Connection, prefix: str, name: str) -> Iterable[tuple[str, int]]:
    first, entry = prefix.encode(), (prefix + name).encode(errors="replace")
    query = "SELECT name, node FROM names WHERE name >= ? AND name < ? ORDER BY name {} LIMIT ?"
    after = run_query(connection, query.format("ASC"), entry, first + b"\xff", _NEIGHBOUR_COUNT)
    before = run_query(connection, query.format("DESC"), first, entry, _NEIGHBOUR_COUNT)
    return ((other[1:].decode(), node) for other, node in (*after, *before))


def _score_similarity(query: str, name: str, **_: object) -> float:
    """The query may be the misspelt start of the name."""
    return max(fuzz.ratio(query, name), fuzz.ratio(query, name[: len(query)]) - 5)
