"""Derives the description and the lookup entries of a node from its variants."""

from collections import Counter
from collections.abc import Sequence

from qa4ie.core.hashing import compute_digest
from qa4ie.pipeline.entity_keys import fold_lookup_name
from qa4ie.schemas.facts import Node
from qa4ie.store.index.component import VariantRow
from qa4ie.store.index.grouping import Group
from qa4ie.store.index.ids import is_literal_key
from qa4ie_linker.normalization import FUNCTION_WORDS

# The first character of `names.name` identifies the type of entry.
NAME_PREFIX, ID_PREFIX = "=", "#"
LATER_WORD_PREFIX = "+"  # "curie" for "Marie Curie"
REVERSED_NAME_PREFIX = "<"  # finds a name whose start is misspelt
MAX_ENTRY_LENGTH = 200
_MAX_LATER_WORDS = 4


def make_name_entry(name: str) -> str:
    return NAME_PREFIX + fold_lookup_name(name)[:MAX_ENTRY_LENGTH]


def make_id_entry(id_or_key: str) -> str:
    return ID_PREFIX + compute_digest(id_or_key)[:16]


def describe_node(groups: Sequence[Group], custom_name: str | None) -> Node:
    """Return the description of the node that `groups` form. It does not depend on the order of the documents."""
    key = groups[0].node_key
    all_rows = [row for group in groups for row in group.get_describing_rows()]
    rows = [row for group in groups if group.key == key for row in group.get_describing_rows()] or all_rows
    description = _select_preferred(rows).copy()
    if not description["name"]:  # a link to an entry that the knowledge base lacks
        description["name"] = _select_preferred([row for row in all_rows if row.visible_count])["name"]
    if description["kb_id"] is None and not is_literal_key(key):
        description["key"] = key
    custom_types = (row.variant.description["custom_type"] for row in all_rows)
    description["custom_type"] = description["custom_type"] or min(filter(None, custom_types), default=None)
    if custom_name:
        description["name"], description["kb_label"] = custom_name, description["kb_id"] and custom_name
    return description


def list_entries(description: Node, groups: Sequence[Group]) -> list[str]:
    """Return the node's rows in `names`."""
    if description["key"] is None:
        return []
    variants = [row.variant for group in groups for row in group.get_describing_rows()]
    spellings = {spelling for variant in variants for spelling in (*variant.spellings, variant.description["name"])}
    entries = {make_name_entry(spelling) for spelling in (*spellings, description["name"]) if spelling}
    for other in (variant.description for variant in variants if variant.description["kb_id"]):
        ids = other["kb_id"], other["same_as"], other["same_as"] and other["key"]
        entries |= {make_id_entry(id_) for id_ in ids if id_}
    name = make_name_entry(description["name"])[1:]
    words = name.split(" ")
    starts = [index for index, word in enumerate(words) if index and word not in FUNCTION_WORDS][-_MAX_LATER_WORDS:]
    entries |= {LATER_WORD_PREFIX + " ".join(words[start:]) for start in starts}
    return sorted({*entries, REVERSED_NAME_PREFIX + name[::-1]})


def _select_preferred(rows: Sequence[VariantRow]) -> Node:
    """Prefer a label, a catalogue's to Wikidata's, and the knowledge base's to a request's. Then the usual name."""
    if len(rows) == 1:
        return rows[0].variant.description
    counts = Counter[tuple[str, str]]()
    for row in rows:
        counts[row.variant.description["name"], row.variant.description["type"]] += row.visible_count

    def get_priority(row: VariantRow) -> tuple[object, ...]:
        node = row.variant.description
        authority = node["kb_label"] is not None, node["same_as"] is not None, not row.variant.has_given_link
        return *authority, counts[node["name"], node["type"]], len(node["name"]), node["name"], node["type"], row.id

    return max(rows, key=get_priority).variant.description
