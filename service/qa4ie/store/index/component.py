"""Loads the variants, keys and corrections whose grouping can affect each other."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum

from sqlalchemy import Connection

from qa4ie.store.corrections.records import Correction, select_corrections_by_keys
from qa4ie.store.index.ids import compute_key_id, is_literal_key
from qa4ie.store.index.variants import Variant
from qa4ie.store.sql import select_in


class KeyRank(IntEnum):
    MERGED = 0  # no stored document has it, but a merge names it
    FORMER = 1
    CURRENT = 2
    FIXED = 3  # a variant's `fixed_key`


@dataclass(slots=True)
class VariantRow:
    id: int
    reference_count: int
    visible_count: int
    base: int
    node: int
    variant: Variant


@dataclass(frozen=True, slots=True)
class KeyRow:
    key: str
    variant: int
    rank: int
    node: int


@dataclass
class Component:
    variants: dict[int, VariantRow] = field(default_factory=dict)
    keys: dict[int, KeyRow] = field(default_factory=dict)
    corrections: dict[int, Correction] = field(default_factory=dict)  # merges, links and renames, by row number


def load_component(
    connection: Connection, variant_ids: Collection[int], key_ids: Collection[int], has_corrections: bool
) -> Component:
    """Load everything that is connected to the given variants and keys by a node, a name or a correction."""
    component = Component()
    seen_nodes: set[int] = set()
    seen_names: set[int] = set()
    seen_keys: set[int] = set()
    nodes = {node for (node,) in select_in(connection, "SELECT node FROM variants WHERE id IN (??)", variant_ids)}
    names: set[int] = set()
    keys = set(key_ids)
    while nodes or names or keys:
        by_name = "SELECT DISTINCT node FROM variant_names JOIN variants ON id = variant WHERE name IN (??)"
        by_key = "SELECT node FROM entity_keys WHERE id IN (??)"
        rows = [*select_in(connection, by_name, names), *select_in(connection, by_key, keys - component.keys.keys())]
        nodes = (nodes | {node for (node,) in rows}) - seen_nodes
        seen_nodes |= nodes
        seen_names |= names
        seen_keys |= keys
        names, found_keys = _load_nodes(connection, component, nodes)
        if has_corrections:
            corrections = select_corrections_by_keys(connection, keys, is_about_fact=False)
            component.corrections |= corrections
            found_keys |= {compute_key_id(key) for correction in corrections.values() for key in correction.keys}
        nodes, names, keys = set(), names - seen_names, found_keys - seen_keys
    return component


def _load_nodes(connection: Connection, component: Component, nodes: set[int]) -> tuple[set[int], set[int]]:
    """Add the variants and keys of `nodes` to `component`, and return the ids of their names and keys."""
    names, keys = set(), set()
    query = "SELECT id, reference_count, visible_count, base, node, body FROM variants WHERE node IN (??)"
    for id_, reference_count, visible_count, base, node, body in select_in(connection, query, nodes):
        variant = Variant.from_json(body)
        component.variants[id_] = VariantRow(id_, reference_count, visible_count, base, node, variant)
        names |= variant.get_name_ids()
        if variant.fixed_key and not is_literal_key(variant.fixed_key):
            keys.add(compute_key_id(variant.fixed_key))
    query = "SELECT id, key, variant, rank, node FROM entity_keys WHERE node IN (??)"
    for id_, key, variant_id, rank, node in select_in(connection, query, nodes):
        component.keys[id_] = KeyRow(key.decode(), variant_id, rank, node)
        keys.add(id_)
    return names, keys
