"""Index keys. The first character of a key is a prefix that identifies how it was derived."""

from enum import IntEnum

from qa4ie_linker.normalization import FUNCTION_WORDS, Words, get_initials, normalize_name
from qa4ie_linker.types import Entry

FULL, PARTIAL, UNORDERED, REVERSED, FIRST_TOKEN = "=", "~", "*", "<", "^"
MIN_FUZZY_KEY_LENGTH = 6


class KeyType(IntEnum):
    """The part of an entry that a key comes from. The index stores the values, and ranking.json the names."""

    LABEL = 0
    ALIAS = 1
    LAST_WORD = 2
    FIRST_WORD = 3
    SHORTENED = 4
    ACRONYM = 5


def build_full_key(name: Words) -> str:
    # Spaces are dropped, so "Data Flow" equals "DataFlow".
    return FULL + "".join(name)


def build_partial_key(name: Words) -> str:
    return PARTIAL + "".join(name)


def reverse_key(key: str) -> str:
    """Convert between a full key and its reversal, which sorts names with early typos next to each other."""
    return (REVERSED if key[0] == FULL else FULL) + key[:0:-1]


def build_unordered_key(name: Words) -> str:
    """Build a key that is the same for "University of Hokkaido" and "Hokkaido University"."""
    return UNORDERED + "".join(sorted([word for word in name if word not in FUNCTION_WORDS]))


def build_entry_keys(entry: Entry, *, catalogue: bool) -> dict[str, tuple[KeyType, str]]:
    """Map each key of `entry` to its type and the alias that it comes from ("" for the label)."""
    keys: dict[str, tuple[KeyType, str]] = {}
    for alias in ("", *entry.aliases, *([entry.wikipedia] if entry.wikipedia not in ("", entry.label) else ())):
        surface_form = alias or entry.label
        name = normalize_name(surface_form)
        if not name:
            continue
        origin = (KeyType.ALIAS if alias else KeyType.LABEL, alias)
        key = build_full_key(name)
        keys.setdefault(key, origin)
        if surface_form.endswith(")") and (
            unqualified := normalize_name(surface_form.rpartition("(")[0])
        ):  # "Mercury (planet)"
            keys.setdefault(build_full_key(unqualified), (KeyType.ALIAS, surface_form.rpartition("(")[0].strip()))
        if catalogue:
            keys.setdefault(FIRST_TOKEN + name[0], origin)
        # Wikidata aliases are numerous and noisy, so only labels get approximate keys.
        if catalogue or not alias:
            if len(key) > MIN_FUZZY_KEY_LENGTH:
                keys.setdefault(reverse_key(key), origin)
            if len(name) > 1 and (catalogue or not surface_form.islower()):
                for approximate_key, key_type in _build_approximate_keys(name, entry.type):
                    keys.setdefault(approximate_key, (key_type, alias))
    return keys


def _build_approximate_keys(name: Words, entity_type: str | None) -> list[tuple[str, KeyType]]:
    keys = [(PARTIAL + name[0], KeyType.FIRST_WORD)]
    if entity_type != "LOC":
        keys.append((PARTIAL + name[-1], KeyType.LAST_WORD))
    if entity_type != "PER":
        keys.append((build_unordered_key(name), KeyType.LABEL))
    if len(name) > 2:
        keys.append((build_partial_key(name[:-1]), KeyType.SHORTENED))
        if entity_type == "PER":
            keys.append((build_partial_key((name[0], name[-1])), KeyType.SHORTENED))
        else:
            keys.append((build_partial_key(name[1:]), KeyType.SHORTENED))
            if len(letters := get_initials(name)) > 2:
                keys.append((PARTIAL + letters, KeyType.ACRONYM))
    return keys
