"""Bounded neighbourhoods and shortest paths. Edges are followed in both directions, and never through a value."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from sqlalchemy import Connection

from qa4ie.schemas.graph import GraphQuery, GraphResponse
from qa4ie.store.entities import load_nodes
from qa4ie.store.fact_loading import load_facts
from qa4ie.store.facts import FactFilter, FactRow, get_search_columns, select_top_facts, to_fact_row
from qa4ie.store.index.ids import compute_fact_id, compute_pair_id
from qa4ie.store.lookup import build_filter, find_matches
from qa4ie.store.sql import run_query
from qa4ie.store.store import Store
from qa4ie_linker import KnowledgeBase

_DEFAULT_NEIGHBOURHOOD_DEPTH, _DEFAULT_PATH_DEPTH = 1, 4
_MAX_PATH_STEP_FACTS = 2000  # read in one step of the search
_MAX_JOINED_PAIRS = 5000
_MAX_PATHS = 20


def query_graph(store: Store, knowledge_base: KnowledgeBase, query: GraphQuery) -> GraphResponse:
    """Return the neighbourhood of `query.entity`, or with `query.to` the shortest paths between the two.

    Raises:
        InputError: An entity or a relation is unknown.
    """
    filters = build_filter(store, query)
    with store.database.begin_read() as connection:
        ends = find_matches(connection, knowledge_base, query.entity)
        paths = None
        if query.to is None:
            depth = query.depth or _DEFAULT_NEIGHBOURHOOD_DEPTH
            rows, truncated = _find_neighbourhood(connection, filters, ends, depth, query.limit)
        else:
            targets = find_matches(connection, knowledge_base, query.to)
            paths, truncated = _find_paths(connection, filters, ends, targets, query.depth or _DEFAULT_PATH_DEPTH)
            while len(rows := list(dict.fromkeys(row for path in paths for row in path))) > query.limit:
                paths, truncated = paths[:-1], True
            ends |= targets
        facts = load_facts(connection, rows, filters)
    nodes = [*ends.values(), *(fact[end] for fact in facts for end in ("subject", "object"))]
    response = GraphResponse(
        entities=list({node["key"]: node for node in nodes if node["key"]}.values()), facts=facts, truncated=truncated
    )
    if paths is not None:
        response["paths"] = [[compute_fact_id((r.subject, r.relation, r.object)) for r in path] for path in paths]
    return response


def _find_neighbourhood(
    connection: Connection, filters: FactFilter, start: Collection[int], depth: int, limit: int
) -> tuple[list[FactRow], bool]:
    """Return up to `limit` facts, nearest first, and whether there are more."""
    rows: dict[FactRow, None] = {}
    visited, frontier = set(start), set(start)
    for step in range(1, depth + 1):
        found, is_truncated = _select_edges(connection, filters, frontier, limit + 1, known_count=len(rows))
        rows |= dict.fromkeys(found)
        if len(rows) > limit or is_truncated:
            return list(rows)[:limit], True
        if step == depth or not (frontier := _select_entities(connection, _get_ends(found) - visited)):
            break
        visited |= frontier
    return list(rows), False


def _select_edges(
    connection: Connection, filters: FactFilter, nodes: set[int], limit: int, known_count: int = 0
) -> tuple[list[FactRow], bool]:
    """Return all facts of `nodes` or at least `limit`, and whether some were omitted.

    Each node's best fact comes first, then each one's second, so that a node with many facts displaces no other.
    """
    per_node_limit = min(limit // len(nodes) + 2, limit) if nodes else 0
    ranked: dict[FactRow, int] = {}
    while True:
        saturated = set()
        for column, relation in get_search_columns(filters, "both"):
            counts = Counter[int]()
            for row in sorted(
                select_top_facts(connection, filters, nodes, column, relation, per_node_limit), reverse=True
            ):
                node = row.subject if column == "subject" else row.object
                ranked.setdefault(row, counts[node])
                counts[node] += 1
            saturated |= {node for node, count in counts.items() if count == per_node_limit}
        if not saturated or len(ranked) >= limit + known_count or per_node_limit >= limit:
            rows = sorted(ranked, key=lambda row: (ranked[row], -row.confidence, row.number))
            return list(filter(filters.matches, rows)), bool(saturated)
        nodes, per_node_limit = saturated, min(4 * per_node_limit, limit)


@dataclass
class _SearchTree:
    frontier: set[int]
    parents: dict[int, list[tuple[FactRow, int]]] = field(default_factory=dict)  # empty for a root
    is_truncated: bool = False

    def iterate_paths(self, node: int) -> Iterator[list[FactRow]]:
        """Yield the paths from a root to `node`."""
        if not self.parents[node]:
            yield []
        for row, parent in self.parents[node]:
            yield from ([*path, row] for path in self.iterate_paths(parent))


def _find_paths(
    connection: Connection, filters: FactFilter, start: Collection[int], targets: Collection[int], depth: int
) -> tuple[list[list[FactRow]], bool]:
    """Search from both ends. Returns the shortest paths found, and whether the search omitted facts or paths."""
    forward, backward = (_SearchTree(set(roots), {root: [] for root in roots}) for roots in (start, targets))
    for _ in range(depth):
        if forward.parents.keys() & backward.parents.keys():
            break
        # A step from a node with many facts is truncated, so the other end is tried too.
        options = []
        for tree, other in sorted(((forward, backward), (backward, forward)), key=lambda pair: len(pair[0].frontier)):
            rows, is_truncated = _select_edges(connection, filters, tree.frontier, _MAX_PATH_STEP_FACTS)
            options.append((is_truncated, tree, other, rows))
            if not is_truncated:
                break
        is_truncated, tree, other, rows = options[-1]
        if is_truncated:
            rows += _select_joining_facts(connection, filters, tree.frontier, other.frontier)
        _extend_tree(connection, tree, rows)
        tree.is_truncated |= is_truncated
    paths = (
        [*first, *reversed(second)]
        for node in sorted(forward.parents.keys() & backward.parents.keys())
        for first in forward.iterate_paths(node)
        for second in backward.iterate_paths(node)
    )
    found = list(islice(paths, _MAX_PATHS + 1))
    found.sort(key=lambda path: (len(path), -min((row.confidence for row in path), default=1)))
    shortest = [path for path in found[:_MAX_PATHS] if len(path) == len(found[0])]
    return shortest, forward.is_truncated or backward.is_truncated or len(found) > _MAX_PATHS


def _extend_tree(connection: Connection, tree: _SearchTree, rows: list[FactRow]) -> None:
    reached = _select_entities(connection, _get_ends(rows) - tree.parents.keys())
    for row in dict.fromkeys(rows):
        for parent, child in ((row.subject, row.object), (row.object, row.subject)):
            if parent in tree.frontier and child in reached:
                tree.parents.setdefault(child, []).append((row, parent))
    tree.frontier = reached


def _select_joining_facts(
    connection: Connection, filters: FactFilter, first: set[int], second: set[int]
) -> list[FactRow]:
    pairs = list(islice((compute_pair_id(one, other) for one in first for other in second), _MAX_JOINED_PAIRS))
    condition, parameters = filters.build_condition()
    query = f"SELECT {filters.columns} FROM facts WHERE pair IN (??) AND ({condition}) = TRUE"
    return list(filter(filters.matches, map(to_fact_row, run_query(connection, query, pairs, *parameters))))


def _get_ends(rows: Collection[FactRow]) -> set[int]:
    return {node for row in rows for node in (row.subject, row.object)}


def _select_entities(connection: Connection, node_ids: set[int]) -> set[int]:
    """Two people are not related by sharing a birth year or an occupation."""
    return {
        id_
        for id_, node in load_nodes(connection, node_ids).items()
        if node["key"] and (node["type"] != "VALUE" or node["custom_type"])
    }
