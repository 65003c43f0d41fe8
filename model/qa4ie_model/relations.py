"""The built-in relations, and the rules that relate them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa4ie_model.entities import NAME_TYPES, TYPES, VALUE

EVENT_PREFIX = "qa4ie:"  # of the ids of the event and business relations
_SYMMETRIC_EVENTS = ("merged_with", "partnered_with", "competes_with", "met_with")
SYMMETRIC = ("P26", "P3373", "P190", "P47", *(EVENT_PREFIX + name for name in _SYMMETRIC_EVENTS))
SPAN_QUALIFIERS = ("start_time", "end_time", "point_in_time", "amount")
# The form in which a fact is reported, and the form that says the same from the other end.
INVERSE_FORMS = {
    "P749": "P355",
    "P127": "P1830",
    "P361": "P527",
    "P155": "P156",
    "P1365": "P1366",
    "P36": "P1376",
    "P710": "P1344",
}
# (s, r, o) holds exactly when (o, INVERSES[r], s) does.
INVERSES = {r: r for r in SYMMETRIC} | INVERSE_FORMS | {second: first for first, second in INVERSE_FORMS.items()}
# (o, r, s) adds nothing beside (s, one of REDUNDANT_WITH[r], o), but neither follows with certainty from the other.
REDUNDANT_WITH = {
    "P40": ("P22", "P25"),
    "P800": ("P50", "P57", "P58", "P86", "P170", "P175", "P676"),
    "P150": ("P131",),
}


@dataclass(frozen=True, slots=True)
class Relation:
    id: str
    label: str
    subjects: tuple[str, ...]  # the entity types that have it
    objects: tuple[str, ...]  # the entity types that it may point at
    default: bool = True  # false when it is too weak to ask unless the caller names it
    calibrated: bool = True
    question: str = ""  # when set, the network was tuned to answer the relation by this question

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Relation":
        types: dict[str, Any] = {end: tuple(row[end]) for end in ("subjects", "objects")}
        return cls(**row | types)


@dataclass(frozen=True, slots=True)
class Question:
    """A relation that the reader was not trained on."""

    id: str
    label: str
    question: str  # with `{subject}` in it


# The network's column for the question that precedes the window.
QUESTION_RELATION = Relation("?", "asked", NAME_TYPES, TYPES, default=False)


def get_word_relation_indexes(relations: Sequence[Relation]) -> list[int]:
    """Returns the indexes of the relations whose object may be any word."""
    return [index for index, relation in enumerate(relations) if VALUE in relation.objects]


def load_built_in_relations() -> dict[str, Relation]:
    with Path(__file__).with_name("relations.tsv").open(encoding="utf-8", newline="") as table:
        return {
            row["id"]: Relation(row["id"], row["label"], tuple(row["subjects"].split()), tuple(row["objects"].split()))
            for row in csv.DictReader(table, delimiter="\t")
        }
