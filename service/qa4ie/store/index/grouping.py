"""Assigns a key and a node to every variant of a component.

Variants are grouped by their evidence first, and manual merges join the groups. A key belongs to one variant and
follows it, so a key that lost to another in a join resolves, and returns if the join is undone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from qa4ie.pipeline.entity_keys import make_local_key
from qa4ie.store.identity.clustering import cluster_profiles
from qa4ie.store.identity.profiles import Profile
from qa4ie.store.index.component import Component, KeyRank, KeyRow, VariantRow
from qa4ie.store.index.ids import compute_key_id, is_linked_key, is_literal_key


@dataclass(eq=False)
class Group:
    """The variants that are one entity without manual merges."""

    rows: list[VariantRow]
    key: str = ""
    node_key: str = ""  # the key of the group that it is merged into, or its own

    def get_describing_rows(self) -> list[VariantRow]:
        return [row for row in self.rows if row.visible_count or row.variant.is_from_correction]


@dataclass
class Grouping:
    groups: list[Group]
    keys: dict[int, KeyRow] = field(default_factory=dict)
    replaced_links: dict[str, str] = field(default_factory=dict)  # the new key of a link that lost its last mention


def group_variants(
    component: Component,
    key_hints: Mapping[int, str],
    successors: Mapping[int, int],
    is_key_stored: Callable[[int], bool],
) -> Grouping:
    """Group the variants that still have references.

    Args:
        component: The variants, keys and corrections.
        key_hints: By variant id, the key to use if its group has none.
        successors: By variant id, the variant that replaced it in a document that was stored again.
        is_key_stored: Returns whether a key id outside `component` is in use.
    """
    grouping = Grouping(_build_groups(component))
    groups_by_variant = {row.id: group for group in grouping.groups for row in group.rows}
    owned_keys = _transfer_keys(component, groups_by_variant, successors)
    used_ids = {key_id for keys in owned_keys.values() for key_id in keys}
    for group in grouping.groups:
        keys = owned_keys.get(group, {})
        owner, rank = group.rows[0].id, KeyRank.FIXED if group.key else KeyRank.CURRENT
        group.key = group.key or _choose_key(group, keys) or _create_key(group, key_hints, used_ids, is_key_stored)
        grouping.keys |= {key_id: replace(row, rank=KeyRank.FORMER) for key_id, row in keys.items()}
        if not is_literal_key(group.key):
            key_id = compute_key_id(group.key)
            grouping.keys[key_id] = KeyRow(group.key, keys[key_id].variant if key_id in keys else owner, rank, 0)
            used_ids.add(key_id)
    _apply_merges(component, grouping, groups_by_variant)
    _find_replaced_links(component, grouping, groups_by_variant, successors)
    return grouping


def _build_groups(component: Component) -> list[Group]:
    rows_by_key: defaultdict[str, list[VariantRow]] = defaultdict(list)
    rows_by_profile: defaultdict[Profile, list[VariantRow]] = defaultdict(list)
    for _, row in sorted(component.variants.items()):
        if row.reference_count and row.variant.profile:
            rows_by_profile[row.variant.profile].append(row)
        elif row.reference_count and row.variant.fixed_key:
            rows_by_key[row.variant.fixed_key].append(row)
    counts = {profile: sum(row.reference_count for row in rows) for profile, rows in rows_by_profile.items()}
    return [Group(rows, key) for key, rows in rows_by_key.items()] + [
        Group([row for profile in profiles for row in rows_by_profile[profile]])
        for profiles in cluster_profiles(counts)
    ]


def _transfer_keys(
    component: Component, groups_by_variant: Mapping[int, Group], successors: Mapping[int, int]
) -> dict[Group, dict[int, KeyRow]]:
    """Return the keys of each group, after each key whose variant is gone has passed to another or been dropped."""
    owned_keys: defaultdict[Group, dict[int, KeyRow]] = defaultdict(dict)
    by_size = sorted(component.variants.values(), key=lambda variant: (variant.reference_count, variant.id))
    largest_by_base = {variant.base: variant for variant in by_size if variant.reference_count}
    for key_id, row in component.keys.items():
        owner: int | None = row.variant
        if row.rank == KeyRank.MERGED:
            continue
        if row.variant not in groups_by_variant:
            largest = largest_by_base.get(component.variants[row.variant].base)
            owner = None if row.rank == KeyRank.FIXED else successors.get(row.variant)
            # The current key stays with the other documents if this one leaves their group.
            if largest and (
                owner is None
                or (row.rank == KeyRank.CURRENT and groups_by_variant[owner] is not groups_by_variant[largest.id])
            ):
                owner = largest.id
        if owner is not None:
            owned_keys[groups_by_variant[owner]][key_id] = replace(row, variant=owner)
    return owned_keys


def _choose_key(group: Group, keys: Mapping[int, KeyRow]) -> str | None:
    """Prefer the key that most of the documents have, because the facts of all others are indexed again."""
    document_counts = Counter[int]()
    for row in group.rows:
        document_counts[row.base] += row.reference_count
    ranked = ((row.rank, document_counts[key_id], row.key) for key_id, row in keys.items())
    return max(ranked)[2] if keys else None


def _create_key(
    group: Group, key_hints: Mapping[int, str], used_ids: set[int], is_key_stored: Callable[[int], bool]
) -> str:
    for row in group.rows:
        if (key := key_hints.get(row.id)) and compute_key_id(key) not in used_ids:
            return key
    candidates = (make_local_key(f"{group.rows[0].id} {attempt}") for attempt in count())
    return next(
        key for key in candidates if not (compute_key_id(key) in used_ids or is_key_stored(compute_key_id(key)))
    )


def _apply_merges(component: Component, grouping: Grouping, groups_by_variant: Mapping[int, Group]) -> None:
    """Set each group's `node_key` and each key's node. A merge keeps its first key, or else a linked one."""
    groups_by_key = {group.key: group for group in grouping.groups}
    base_keys = {row.key: groups_by_variant[row.variant].key for row in grouping.keys.values()}
    merged_sets: dict[str, list[str]] = {}
    for _, correction in sorted(component.corrections.items()):
        if correction.is_merge:
            bases = (base_keys.get(key, key) for key in correction.keys)
            members = list(dict.fromkeys(member for base in bases for member in merged_sets.get(base, [base])))
            merged_sets |= dict.fromkeys(members, members)

    def find_node_key(key: str) -> str:
        members = merged_sets.get(key, [key])
        linked = (
            k for k in members if is_linked_key(k) and k in groups_by_key and groups_by_key[k].get_describing_rows()
        )
        return next(linked, None) or next((k for k in members if not is_linked_key(k)), members[0])

    for group in grouping.groups:
        group.node_key = find_node_key(group.key)
    for key_id, row in grouping.keys.items():
        grouping.keys[key_id] = replace(row, node=compute_key_id(groups_by_variant[row.variant].node_key))
    for key, members in merged_sets.items():
        if key not in groups_by_key and any(member in groups_by_key for member in members):
            grouping.keys[compute_key_id(key)] = KeyRow(key, 0, KeyRank.MERGED, compute_key_id(find_node_key(key)))


def _find_replaced_links(
    component: Component, grouping: Grouping, groups_by_variant: Mapping[int, Group], successors: Mapping[int, int]
) -> None:
    mentioned_keys = {
        group.key for group in grouping.groups if any(not row.variant.is_from_correction for row in group.rows)
    }
    for old_id, new_id in successors.items():
        old_key = component.variants[old_id].variant.fixed_key
        if old_key and is_linked_key(old_key) and old_key not in mentioned_keys:
            grouping.replaced_links[old_key] = groups_by_variant[new_id].key
