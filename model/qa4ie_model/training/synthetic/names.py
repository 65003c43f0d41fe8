"""Samples names, dates and quantities, from a knowledge base or from the patterns in `names.toml`."""

import gzip
import json
import re
import tomllib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

from qa4ie_model.training.synthetic.alternatives import SLOT, resolve_alternatives

# The knowledge base is sorted by popularity; its tail is slow to read and has noisier labels.
_MAX_KB_ROWS = 150_000
_CLEAN_LABEL = re.compile(r"[^\W\d_][\w'&.-]*(?: [\w'&.-]+){0,4}")
_FEMALE = re.compile(r"\b(actress|\w*woman|wife|daughter|princess|queen|female|soprano|ballerina)\b")
_MALE = re.compile(r"\b(actor|businessman|statesman|bishop|priest|baseball player|footballer|admiral)\b")
_TITLES = frozenset({"Saint", "Pope", "King", "Queen", "Prince", "Princess", "Lady", "Lord", "Sir", "Emperor", "The"})
# A smaller pool would give repeats, so it is sampled in proportion to its size.
_FULL_POOL_SIZE = 100


@dataclass(frozen=True)
class SlotType:
    """One table of `names.toml`."""

    type: str = ""
    patterns: list[str] = field(default_factory=list)
    words: str = ""
    classes: list[str] = field(default_factory=list)
    kb_fraction: float = 0.5
    article: str = "(?!)"
    nouns: list[str] = field(default_factory=list)


@cache
def load_slot_types() -> dict[str, SlotType]:
    tables = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    return {name: SlotType(**table) for name, table in tables.items()}


class NameSampler:
    def __init__(self, kb_path: Path | None, rng: Random) -> None:
        self._rng = rng
        self._kb_names = _read_pools(kb_path) if kb_path else {}
        self._patterns = {
            name: kind.patterns + [word.strip() for word in kind.words.split(",") if word.strip()]
            for name, kind in load_slot_types().items()
        }

    def sample_name(self, kind: str) -> str:
        """Return a random name of `kind`. `<...>` marks its short form, and `{Y}` is a placeholder for a year."""
        kb_names = self._kb_names.get(kind, [])
        if self._rng.random() < load_slot_types()[kind].kb_fraction * min(1, len(kb_names) / _FULL_POOL_SIZE):
            return self._rng.choice(kb_names)
        return SLOT.sub(self._fill_slot, resolve_alternatives(self._rng.choice(self._patterns[kind]), self._rng))

    def _fill_slot(self, slot: re.Match[str]) -> str:
        if slot[1] == "Y":
            return slot[0]
        if slot[1][0].isdigit():
            low, high = slot[1].split("-")
            return str(self._rng.randint(int(low), int(high))).zfill(len(low))
        return self.sample_name(slot[1])


def _read_pools(kb_path: Path) -> dict[str, list[str]]:
    kind_by_class = {
        (kind.type, class_id): name for name, kind in load_slot_types().items() for class_id in kind.classes
    }
    pools: dict[str, set[str]] = defaultdict(set)
    female_counts: Counter[str] = Counter()
    male_counts: Counter[str] = Counter()
    with gzip.open(kb_path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, islice(lines, _MAX_KB_ROWS)):
            label = row["label"]
            if len(label) < 3 or not label[0].isupper() or not _CLEAN_LABEL.fullmatch(label):
                continue
            for class_id in row.get("classes") or []:
                if kind := kind_by_class.get((row.get("type"), class_id)):
                    pools[kind].add(label)
                    break
            first, _, last = label.partition(" ")
            if row.get("type") == "PER" and first not in _TITLES and _is_name(first) and _is_name(last):
                pools["surname"].add(last)
                # The knowledge base gives no sex, and pronouns need one; descriptions hint at it.
                female_counts[first] += bool(_FEMALE.search(row.get("description") or ""))
                male_counts[first] += bool(_MALE.search(row.get("description") or ""))
    pools["female"] = {name for name in female_counts if female_counts[name] > 2 * male_counts[name]}
    pools["male"] = {name for name in male_counts if male_counts[name] > 1 and not female_counts[name]}
    return {kind: sorted(pool) for kind, pool in pools.items()}


def _is_name(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and word[0].isupper() and not word.isupper()
