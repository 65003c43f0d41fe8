"""The names of continents, countries and their first-level divisions, whichever knowledge base is loaded."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.result import MIN_STORED_CONFIDENCE
from qa4ie.schemas.response import ResponseEntity
from qa4ie_linker.normalization import fold_text

type RegionLevel = Literal["continent", "country", "division"]

_LEVELS_BY_CLASS: dict[str, RegionLevel] = {
    "Q5107": "continent",
    "Q6256": "country",
    "Q3336843": "division",  # a country of the United Kingdom
    "Q35657": "division",  # a state of the United States
    "Q10864048": "division",
}
_CONTAINMENT_RELATIONS = "P131", "P17"
QUALIFIER_SEPARATOR = ", "


@dataclass(frozen=True, slots=True)
class Region:
    id: str
    label: str
    level: RegionLevel
    country: str | None  # the id of the country that it is, or is a division of


def find_region(name: str) -> Region | None:
    """Return the region that has this name, alias or demonym. None if there is none, or several ("Georgia")."""
    regions = _load_regions().get(_fold_region_name(name), ())
    return regions[0] if len(regions) == 1 else None


def find_qualified_places(entities: Sequence[ResponseEntity], facts: Sequence[Fact]) -> dict[int, Region]:
    """Return, by entity index, the region that directly follows the name of a place, as in "Springdale, Utah".

    The text may not be stored, so a fact must confirm that the two are not merely in a list or in two sentences.
    """
    regions: dict[int, Region] = {}
    for fact in facts:
        place, container = entities[fact.subject], entities[fact.object]
        if (
            fact.relation not in _CONTAINMENT_RELATIONS
            or fact.confidence < MIN_STORED_CONFIDENCE
            or place["type"] != "LOC"
        ):
            continue
        if (region := find_region(container["name"])) and not find_region(place["name"]):
            ends = {mention["end"] + len(QUALIFIER_SEPARATOR) for mention in place["mentions"]}
            if any(mention["start"] in ends for mention in container["mentions"]):
                regions.setdefault(fact.subject, region)
    return regions


def _fold_region_name(name: str) -> str:
    return fold_text(name).replace(".", "").removeprefix("the ")


@cache
def _load_regions() -> dict[str, list[Region]]:
    with files("qa4ie_linker").joinpath("starter.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["classes"] in _LEVELS_BY_CLASS]
    country_ids = {row["label"]: row["id"] for row in rows if _LEVELS_BY_CLASS[row["classes"]] == "country"}
    regions = defaultdict(list)
    for row in rows:
        level = _LEVELS_BY_CLASS[row["classes"]]
        # A division's description ends with its country: "state of the United States".
        container = row["description"].replace(" in ", " of ").rpartition(" of ")[2].removeprefix("the ")
        region = Region(row["id"], row["label"], level, row["id"] if level == "country" else country_ids.get(container))
        for name in {_fold_region_name(name) for name in (row["label"], *row["aliases"].split("|")) if name}:
            regions[name].append(region)
    return dict(regions)
