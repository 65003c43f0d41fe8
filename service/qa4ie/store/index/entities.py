"""Regroups the entities that a write touched, and updates `variants`, `entity_keys`, `nodes` and `names`."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pydantic_core import from_json, to_json
from sqlalchemy import Connection

from qa4ie.store.index.component import Component, load_component
from qa4ie.store.index.grouping import Group, Grouping, group_variants
from qa4ie.store.index.ids import compute_key_id
from qa4ie.store.index.nodes import describe_node, list_entries
from qa4ie.store.sql import execute_many, select_in

_UPSERT_KEY = """INSERT INTO entity_keys VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET variant = excluded.variant, rank = excluded.rank, node = excluded.node"""
_UPSERT_NODE = """INSERT INTO nodes VALUES (?, 0, ?, ?, ?, ?) ON CONFLICT (node) DO UPDATE
    SET is_renamed = excluded.is_renamed, description = excluded.description, entries = excluded.entries"""


@dataclass
class EntityChanges:
    nodes_by_variant: dict[int, int] = field(default_factory=dict)
    moved_variants: dict[int, int] = field(default_factory=dict)  # the previous node of each
    changed_keys: set[int] = field(default_factory=set)  # these resolve to another node, or began or ceased to resolve
    created_keys: set[int] = field(default_factory=set)
    redescribed_nodes: set[int] = field(default_factory=set)
    replaced_links: dict[str, str] = field(default_factory=dict)


def regroup_entities(
    connection: Connection,
    variant_ids: Collection[int],
    key_ids: Collection[int],
    *,
    key_hints: Mapping[int, str],
    successors: Mapping[int, int],
    has_corrections: bool,
) -> EntityChanges:
    """Regroup everything that is connected to the given variants and keys. `group_variants` has the other arguments."""
    hinted_ids = map(compute_key_id, key_hints.values())
    component = load_component(connection, variant_ids, {*key_ids, *hinted_ids}, has_corrections)

    def is_key_stored(key_id: int) -> bool:
        return bool(select_in(connection, "SELECT id FROM entity_keys WHERE id IN (??)", [key_id]))

    grouping = group_variants(component, key_hints, successors, is_key_stored)
    changes = EntityChanges(replaced_links=grouping.replaced_links)
    _write_variants(connection, component, grouping, changes)
    _write_keys(connection, component, grouping, changes)
    _write_nodes(connection, component, grouping, changes)
    return changes


def _write_variants(connection: Connection, component: Component, grouping: Grouping, changes: EntityChanges) -> None:
    updates = []
    for group in grouping.groups:
        base, node = compute_key_id(group.key), compute_key_id(group.node_key)
        for row in group.rows:
            changes.nodes_by_variant[row.id] = node
            if (row.base, row.node) != (base, node):
                updates.append((base, node, row.id))
            if row.base and row.node != node:
                changes.moved_variants[row.id] = row.node
    execute_many(connection, "UPDATE variants SET base = ?, node = ? WHERE id = ?", updates)
    unused = [row for row in component.variants.values() if not row.reference_count]
    select_in(connection, "DELETE FROM variants WHERE id IN (??)", [row.id for row in unused])
    unused_names = [(name_id, row.id) for row in unused for name_id in row.variant.get_name_ids()]
    execute_many(connection, "DELETE FROM variant_names WHERE name = ? AND variant = ?", unused_names)


def _write_keys(connection: Connection, component: Component, grouping: Grouping, changes: EntityChanges) -> None:
    old_keys, new_keys = component.keys, grouping.keys
    select_in(connection, "DELETE FROM entity_keys WHERE id IN (??)", old_keys.keys() - new_keys.keys())
    updates = [(id_, row) for id_, row in new_keys.items() if row != old_keys.get(id_)]
    execute_many(connection, _UPSERT_KEY, [(id_, r.key.encode(), r.variant, int(r.rank), r.node) for id_, r in updates])
    changes.created_keys = new_keys.keys() - old_keys.keys()
    changes.changed_keys = old_keys.keys() ^ new_keys.keys()
    changes.changed_keys |= {id_ for id_, row in updates if id_ in old_keys and old_keys[id_].node != row.node}


def _write_nodes(connection: Connection, component: Component, grouping: Grouping, changes: EntityChanges) -> None:
    groups_by_node: defaultdict[int, list[Group]] = defaultdict(list)
    for group in grouping.groups:
        groups_by_node[compute_key_id(group.node_key)].append(group)
    custom_names = {
        key_row.node: correction.name
        for _, correction in sorted(component.corrections.items())
        if correction.name and (key_row := grouping.keys.get(compute_key_id(correction.keys[0])))
    }
    new_rows = {}
    for node, groups in groups_by_node.items():
        if any(row.visible_count for group in groups for row in group.rows):
            description = describe_node(groups, custom_names.get(node))
            flags = int(description["key"] is not None), int(node in custom_names)
            new_rows[node] = (*flags, to_json(description), to_json(list_entries(description, groups)))
    node_ids = {*groups_by_node, *(row.node for row in component.variants.values() if row.base)}
    query = "SELECT node, is_entity, is_renamed, description, entries FROM nodes WHERE node IN (??)"
    old_rows = {node: tuple(columns) for node, *columns in select_in(connection, query, node_ids)}

    updated = [node for node, row in new_rows.items() if row != old_rows.get(node)]
    removed = old_rows.keys() - new_rows.keys()
    execute_many(connection, _UPSERT_NODE, [(node, *new_rows[node]) for node in updated])
    select_in(connection, "DELETE FROM nodes WHERE node IN (??)", removed)
    old_entries, new_entries = (
        {(entry.encode(), node) for node in (*updated, *removed) if node in rows for entry in from_json(rows[node][3])}
        for rows in (old_rows, new_rows)
    )
    execute_many(connection, "DELETE FROM names WHERE name = ? AND node = ?", list(old_entries - new_entries))
    execute_many(connection, "INSERT INTO names VALUES (?, ?)", list(new_entries - old_entries))

    changes.redescribed_nodes = {
        node for node in updated if node in old_rows and old_rows[node][2] != new_rows[node][2]
    }
    created_or_removed = old_rows.keys() ^ new_rows.keys()
    changes.changed_keys |= created_or_removed
    changes.changed_keys |= {id_ for id_, row in grouping.keys.items() if row.node in created_or_removed}
