"""Converts Wikidata entities to rows of the knowledge-base format."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from qa4ie_linker.importers.rows import BadRowError, Row

CLASS_TYPES_FILE = Path(__file__).parents[1] / "tables" / "class_types.json"
START_DATE_PROPERTIES = ("P569", "P571")  # date of birth, inception
PLACE_PROPERTIES = ("P131", "P159", "P17", "P27")  # located in, headquarters location, country, citizenship

# Disambiguation pages, categories, lists, templates and scholarly articles, which texts do not mention.
_EXCLUDED_CLASSES = frozenset({"Q4167410", "Q4167836", "Q13406463", "Q11266439", "Q13442814"})
_LANGUAGES = ("en", "mul")
_YEAR_PRECISION = 9


def is_wikidata_entity(row: Row) -> bool:
    return "label" not in row and ("labels" in row or "claims" in row) and "type" in row


def convert_entity_to_row(entity: Row) -> Row | None:
    """Convert a JSON dump entity. Returns None for a non-item, an excluded class or a missing English label."""
    if entity["type"] != "item":
        return None
    try:
        # Older dumps write an empty map as [].
        labels, aliases, descriptions, claims, sitelinks = (
            entity.get(field) or {} for field in ("labels", "aliases", "descriptions", "claims", "sitelinks")
        )
        demonyms = [value["text"] for value in get_best_rank_values(claims, "P1549") if value["language"] == "en"]
        return build_item_row(
            entity["id"],
            labels=[labels[language]["value"] for language in _LANGUAGES if language in labels],
            aliases=[alias["value"] for language in _LANGUAGES for alias in aliases.get(language, [])] + demonyms,
            description=descriptions.get("en", {}).get("value", ""),
            classes=_get_item_ids(claims, "P31"),
            sitelinks=len(sitelinks),
            wikipedia=sitelinks.get("enwiki", {}).get("title", ""),
            start_dates=[
                re.sub(r"(?<=^[+-])0+(?=\d{4}-)", "", value["time"])  # older dumps pad the year to 11 digits
                for property_id in START_DATE_PROPERTIES
                for value in get_best_rank_values(claims, property_id)
                if value["precision"] >= _YEAR_PRECISION
            ],
            places=[place for property_id in PLACE_PROPERTIES for place in _get_item_ids(claims, property_id)],
        )
    except (AttributeError, KeyError, TypeError) as error:
        raise BadRowError(f"incomplete Wikidata entity ({error!r})") from error


def build_item_row(
    item: str,
    *,
    labels: Sequence[str],
    aliases: Sequence[str],
    description: str,
    classes: Sequence[str],
    sitelinks: int,
    wikipedia: str,
    start_dates: Sequence[str],
    places: Sequence[str],
) -> Row | None:
    if not labels or not _EXCLUDED_CLASSES.isdisjoint(classes):
        return None
    return {
        "id": item,
        "label": labels[0],
        "aliases": list(dict.fromkeys([*labels, *aliases]))[1:],
        "description": description,
        "type": next(filter(None, map(_load_class_types().get, classes)), None),
        "classes": list(classes),
        "popularity": sitelinks,
        "wikipedia": wikipedia,
        "birth_date": next(iter(start_dates), None),  # an alias of "founding_date"
        "located_in": list(dict.fromkeys(places)),
    }


def _get_item_ids(claims: Row, property_id: str) -> list[str]:
    return [value.get("id") or f"Q{value['numeric-id']}" for value in get_best_rank_values(claims, property_id)]


def get_best_rank_values(claims: Row, property_id: str) -> list[Any]:
    statements = claims.get(property_id, [])
    rank = "preferred" if any(statement["rank"] == "preferred" for statement in statements) else "normal"
    snaks = [statement["mainsnak"] for statement in statements if statement["rank"] == rank]
    return [snak["datavalue"]["value"] for snak in snaks if "datavalue" in snak]


@cache
def _load_class_types() -> dict[str, str]:
    table = json.loads(CLASS_TYPES_FILE.read_bytes())
    return {class_id: entity_type for entity_type, classes in table.items() for class_id in classes.split()}
