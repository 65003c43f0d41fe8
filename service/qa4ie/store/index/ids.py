"""The ids of nodes and facts. Clients store fact ids, so these functions must not change."""

from qa4ie.core.hashing import compute_digest, compute_int64_digest
from qa4ie.schemas.facts import Node
from qa4ie_linker.types import WIKIDATA

type Triple = tuple[int, str, int]  # subject node, relation id, object node

FACT_ID_LENGTH = 20
_LITERAL_KEY_PREFIX = "="


def get_node_key(node: Node) -> str:
    """Return the key by which corrections refer to `node`. A date or a number has a key only here."""
    if node["same_as"]:
        return f"{WIKIDATA}:{node['same_as']}"
    if node["key"]:
        return node["key"]
    if node["value"] is None:
        return f"{_LITERAL_KEY_PREFIX}{compute_int64_digest(node['type'], 'name', node['name'].casefold())}"
    return f"{_LITERAL_KEY_PREFIX}{compute_int64_digest(node['type'], 'value', str(node['value']), node['unit'] or '')}"


def is_literal_key(key: str) -> bool:
    return key.startswith(_LITERAL_KEY_PREFIX) and ":" not in key


def is_linked_key(key: str) -> bool:
    return ":" in key


def compute_key_id(key: str) -> int:
    """Return the id of the node that has `key` as its current key."""
    return int(key[1:]) if is_literal_key(key) else compute_int64_digest(key)


def compute_fact_id(triple: Triple) -> str:
    return compute_digest(str(triple[0]), triple[1], str(triple[2]))[:FACT_ID_LENGTH]


def get_fact_digest(fact_id: str) -> int:
    """Return the value of `facts.digest` for a hexadecimal fact id."""
    return int(fact_id[:16], 16) - 2**63


def compute_pair_id(first_node: int, second_node: int) -> int:
    """Return the value of `facts.pair`. Node ids are uniformly distributed, so their XOR is too."""
    return first_node ^ second_node
