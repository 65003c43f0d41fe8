"""The Wikidata data that augmentation uses: properties with their names and valid answers, and entity categories."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from qa4ie_model.data.json_files import read_json_values
from qa4ie_model.entities import VALUE
from qa4ie_model.training.augmentation.phrases import PREPOSITIONS, Grammar, Phrase
from qa4ie_model.training.recipe import QuestionResources

MIN_PROPERTY_USES = 30
MIN_ANSWERS = 5
MAX_CLASS_MEMBERS = 300  # the most popular are kept

_HUMAN = "Q5"
_LITERALS = {"Quantity": "NUM", "Time": "TIME"}
_WIKIMEDIA_INTERNAL = re.compile(r"\b(categor|wiki|template|property|list\b|item\b)", re.IGNORECASE)
_NOUN_PHRASE_END = re.compile(rf" (?:{'|'.join(PREPOSITIONS)}|and|or|that|which|who|used|located|based|\w+ed)\b|[,;(/]")
_NAME = re.compile(r"[^\W\d][\w' -]{2,40}")


@dataclass(frozen=True, slots=True)
class WikidataEntity:
    name: str
    type: str


@dataclass(frozen=True, slots=True)
class Property:
    id: str
    phrases: tuple[Phrase, ...]
    has_human_subject: bool
    literal: str | None  # the type of its answers, if they are numbers or dates
    answers: tuple[WikidataEntity, ...]  # entities that satisfy its constraints; empty if it has none


@dataclass(frozen=True)
class WikidataResources:
    grammar: Grammar
    properties: list[Property]
    entities: list[WikidataEntity]
    categories: dict[str, tuple[str, ...]]  # by name: "Danube" is a "river"
    nouns: frozenset[str]  # the categories that have an entry of their own
    excluded_words: frozenset[str]  # words in the label of a relation that is excluded from training

    @classmethod
    def read(cls, resources: QuestionResources, excluded_relations: dict[str, str]) -> Self:
        """Load the files in `resources`, without the names of `excluded_relations`, which has labels by relation id."""
        excluded_words = (
            frozenset(word for label in excluded_relations.values() for word in label.split()) - PREPOSITIONS
        )
        entries = [entry for _, entry in read_json_values(Path(resources.entities)) if _NAME.fullmatch(entry["label"])]
        labels = _read_json(resources.class_labels) | {entry["id"]: entry["label"] for entry in entries}
        categories: dict[str, tuple[str, ...]] = {}
        for entry in entries:
            categories.setdefault(
                entry["label"],
                tuple(k for k in _extract_categories(entry, labels) if excluded_words.isdisjoint(k.split())),
            )

        rows, constraints = _read_json(resources.properties), _read_json(resources.constraints)
        grammar = Grammar(
            row["description"] or "" for row in (*rows, *(entry for entry in entries if "description" in entry))
        )
        members = _group_by_class(entries, _read_json(resources.class_ancestors))
        excluded_names = {
            name for row in rows if row["id"] in excluded_relations for name in (row["label"], *row["aliases"])
        }
        properties = []
        for row in rows:
            is_supported = row["dataType"] in ("WikibaseItem", *_LITERALS) and not _WIKIMEDIA_INTERNAL.search(
                row["label"]
            )
            names = [
                name
                for name in (row["label"], *row["aliases"])
                if name not in excluded_names and excluded_words.isdisjoint(name.split())
            ]
            phrases = tuple(filter(None, map(grammar.parse_phrase, names)))
            if is_supported and phrases and row["count"] >= MIN_PROPERTY_USES and row["id"] not in excluded_relations:
                classes = constraints.get(row["id"], {})
                answers = tuple(entity for id_ in classes.get("Value-type constraint", ()) for entity in members[id_])
                has_human_subject = _HUMAN in classes.get("Subject type constraint", ())
                compatible = answers if len(answers) >= MIN_ANSWERS else ()
                properties.append(
                    Property(row["id"], phrases, has_human_subject, _LITERALS.get(row["dataType"]), compatible)
                )
        nouns = frozenset(
            category
            for entry_categories in categories.values()
            for category in entry_categories
            if categories.get(category)
        )
        return cls(
            grammar,
            properties,
            [_parse_entity(entry) for entry in entries if "type" in entry],
            categories,
            nouns,
            excluded_words,
        )


def _read_json(path: str) -> Any:
    ((_, value),) = read_json_values(Path(path))
    return value


def _parse_entity(entry: dict[str, Any]) -> WikidataEntity:
    return WikidataEntity(entry["label"], VALUE if entry["label"].islower() else entry.get("type", "MISC"))


def _group_by_class(entries: list[dict[str, Any]], ancestors: dict[str, list[str]]) -> dict[str, list[WikidataEntity]]:
    members: dict[str, list[WikidataEntity]] = defaultdict(list)
    for entry in entries:
        for id_ in {
            ancestor for class_id in entry.get("classes", ()) for ancestor in ancestors.get(class_id, [class_id])
        }:
            if len(members[id_]) < MAX_CLASS_MEMBERS:
                members[id_].append(_parse_entity(entry))
    return members


def _extract_categories(entry: dict[str, Any], labels: dict[str, str]) -> Iterator[str]:
    """Yield the head nouns of the entry's description and class labels: "river in Europe" gives "river"."""
    description = re.sub(r"^(an? |the )?((type|kind|form) of )?", "", entry.get("description", ""))
    for text in (description, *(labels.get(id_, "") for id_ in entry.get("classes", ()) if id_ != _HUMAN)):
        head = re.search(r"\b(?<![\w-])([a-z]{3,} )?[a-z]{3,}$", _NOUN_PHRASE_END.split(text)[0].strip())
        if head and not head[0].endswith(("ing", "ed")) and not _WIKIMEDIA_INTERNAL.search(text):
            yield head[0]
