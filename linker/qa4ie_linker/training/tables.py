"""Builds the linker's vocabulary and class tables.

python -m qa4ie_linker.training.tables KNOWLEDGE_BASE CORPUS.jsonl.gz...
"""

import gzip
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import typer

from qa4ie_linker.importers import FileLayout, read_entries
from qa4ie_linker.importers.row_errors import RowErrors
from qa4ie_linker.importers.wikidata import CLASS_TYPES_FILE
from qa4ie_linker.normalization import extract_stems, fold_text, tokenize_name
from qa4ie_linker.ranking.categories import CLASS_CATEGORIES_FILE, Category, categorize_description
from qa4ie_linker.types import NAME_TYPES, Entry
from qa4ie_linker.vocabulary import MAX_RARITY, VOCABULARY_FILE, Vocabulary

_LETTERS = re.compile(r"(?<![\w./@])[^\W\d_]+(?!\w|\.\w)")  # excludes parts of URLs


def count_vocabulary(entries: list[Entry], texts: list[str]) -> Vocabulary:
    people = [name for entry in entries if entry.type == "PER" and len(name := tokenize_name(entry.label)) in (2, 3)]
    return Vocabulary(
        lowercase_fraction=_compute_lowercase_fractions(
            texts, (entry.label for entry in entries if entry.label.islower())
        ),
        rarity=_compute_rarity(texts),
        first_name_counts=_count_frequent(name[0] for name in people if len(name[0]) > 1),
        surname_counts=_count_frequent(name[-1] for name in people),
    )


def count_class_types(entries: list[Entry]) -> dict[str, str]:
    """Map each entity type to the classes whose instances have that type at least 80% of the time."""
    types: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        for class_id in entry.classes if entry.type else ():
            types[class_id][str(entry.type)] += 1
    return {
        entity_type: " ".join(
            sorted(
                class_id
                for class_id, type_counts in types.items()
                if type_counts[entity_type] >= max(3, 0.8 * type_counts.total())
            )
        )
        for entity_type in NAME_TYPES
    }


def count_class_categories(entries: list[Entry]) -> dict[str, str]:
    """Map each category to the classes in which at least 70% of the categorized descriptions have that category."""
    counts: defaultdict[str, Counter[Category]] = defaultdict(Counter)
    for entry in entries:
        if entry.type != "PER" and (category := categorize_description(entry.description)):
            for class_id in entry.classes:
                counts[class_id][category] += 1
    classes: defaultdict[str, list[str]] = defaultdict(list)
    for class_id, class_counts in sorted(counts.items()):
        ((category, count),) = class_counts.most_common(1)
        if count >= max(3, 0.7 * class_counts.total()):
            classes[category.name].append(class_id)
    return {name: " ".join(class_ids) for name, class_ids in sorted(classes.items())}


def _compute_lowercase_fractions(texts: list[str], common_nouns: Iterable[str]) -> dict[str, float]:
    surface_counts = Counter(word for text in texts for word in _LETTERS.findall(text))
    total_counts: Counter[str] = Counter()
    for word, count in surface_counts.items():
        total_counts[fold_text(word)] += count
    lowercase_counts = Counter(
        {word: count for word, count in surface_counts.items() if word.isascii() and word.islower()}
    )
    for noun in set(common_nouns):
        if noun.isascii() and noun.isalpha():
            lowercase_counts[noun] += 2
            total_counts[noun] += 2
    fractions = {
        word: round(count / (total_counts[word] + 1), 2)
        for word, count in sorted(lowercase_counts.items())
        if count > 1
    }
    return {word: fraction for word, fraction in fractions.items() if fraction >= 0.02}


def _compute_rarity(texts: list[str]) -> dict[str, float]:
    counts = _count_frequent((stem for text in texts for stem in extract_stems(text)), min_count=10)
    return {
        stem: round(MAX_RARITY * math.log(len(texts) / count, len(texts) / 10), 2) for stem, count in counts.items()
    }


def _count_frequent(items: Iterable[str], min_count: int = 2) -> dict[str, int]:
    return {item: count for item, count in sorted(Counter(items).items()) if count >= min_count}


def main(knowledge_base: Path, corpora: list[Path]) -> None:
    entries = [entry for _, entry in read_entries(knowledge_base, FileLayout(), RowErrors(skip_bad_rows=True).add)]
    texts = [json.loads(line)["text"] for path in corpora for line in gzip.decompress(path.read_bytes()).splitlines()]
    counts = json.dumps(asdict(count_vocabulary(entries, texts)), separators=(",", ":"))
    VOCABULARY_FILE.write_bytes(gzip.compress(counts.encode(), mtime=0))
    CLASS_TYPES_FILE.write_text(json.dumps(count_class_types(entries), indent=1) + "\n")
    CLASS_CATEGORIES_FILE.write_text(json.dumps(count_class_categories(entries), indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
