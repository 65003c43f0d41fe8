"""Coarse categories of entries, and of the roles that facts give to entities."""

import json
import re
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path

CLASS_CATEGORIES_FILE = Path(__file__).parents[1] / "tables" / "class_categories.json"


class Category(IntEnum):
    """Finer than an entry's type, and more reliable in sources that default to MISC."""

    UNKNOWN = 0
    PERSON = 1
    SETTLEMENT = 2
    REGION = 3
    FEATURE = 4  # a natural feature or a structure
    TEAM = 5
    COMPANY = 6
    INSTITUTION = 7
    WORK = 8
    EVENT = 9
    PEOPLE = 10  # an ethnic group, a language or a religion


PLACES = frozenset({Category.SETTLEMENT, Category.REGION, Category.FEATURE})
ORGANIZATIONS = frozenset({Category.TEAM, Category.COMPANY, Category.INSTITUTION})
CATEGORIES_BY_TYPE = {
    "PER": frozenset({Category.PERSON}),
    "LOC": PLACES,
    "ORG": ORGANIZATIONS,
    "MISC": frozenset({Category.WORK, Category.EVENT, Category.PEOPLE}),
}

_CATEGORY_BY_NOUN = {
    noun: category
    for category, nouns in {
        Category.SETTLEMENT: "city town village municipality commune comune settlement capital suburb borough "
        "neighborhood neighbourhood township seat hamlet place locality community parish",
        Category.REGION: "country state province region county district territory department prefecture continent "
        "republic kingdom empire oblast governorate canton division area",
        Category.FEATURE: "river lake mountain island islands sea ocean bay desert peninsula valley range park road "
        "highway street bridge building stadium arena airport station palace castle church cathedral square volcano",
        Category.TEAM: "team club franchise fc",
        Category.COMPANY: "company corporation manufacturer airline bank retailer business chain firm conglomerate "
        "brand publisher label broadcaster network channel newspaper magazine website service platform studio",
        Category.INSTITUTION: "university college school party agency organization organisation association ministry "
        "government parliament legislature house court council committee union institute body force branch society "
        "federation museum hospital charity alliance authority",
        Category.WORK: "film movie album song single novel book series game opera play painting sitcom episode band "
        "musical poem manga program programme character software",
        Category.EVENT: "war battle election championship tournament competition league season festival award prize "
        "games race conflict attack edition",
        Category.PEOPLE: "language people peoples ethnic religion citizens dialect",
    }.items()
    for noun in nouns.split()
}
# The head noun of a description is the last one before the first preposition, relative clause or punctuation.
_PHRASE_END = re.compile(r" (?:in|of|on|for|by|from|at|and|that|which|with|based|located|between)\b|[,;(]")

# The entity type that a relation implies for its subject or object.
_SUBJECT_TYPES = {
    "PER": "P19 P20 P22 P25 P26 P27 P39 P40 P54 P69 P102 P106 P108 P551 P569 P570 P3373",
    "ORG": "P159 P169 P355 P414 P452 P488 P740 P749 P1128 P2139",
    "LOC": "P30 P36 P47 P150 P403 P1082 P1376",
    "MISC": "P50 P57 P86 P161 P162 P175 P577",
}
_OBJECT_TYPES = {
    "PER": "P6 P22 P25 P26 P35 P40 P50 P57 P161 P169 P488 P3373",
    "ORG": "P54 P69 P102 P108 P176 P241 P264 P272 P355 P449 P749",
    "LOC": "P17 P19 P20 P27 P30 P36 P47 P119 P131 P150 P159 P276 P551 P740 P937 P1376",
    "MISC": "P166 P607 P800 P1344 P1411",
}
SUBJECT_TYPE_BY_RELATION = {relation: name for name, ids in _SUBJECT_TYPES.items() for relation in ids.split()}
OBJECT_TYPE_BY_RELATION = {relation: name for name, ids in _OBJECT_TYPES.items() for relation in ids.split()}


def categorize_description(description: str) -> Category:
    words = _PHRASE_END.split(description.lower(), maxsplit=1)[0].replace(".", "").split()
    return next((_CATEGORY_BY_NOUN[word] for word in reversed(words) if word in _CATEGORY_BY_NOUN), Category.UNKNOWN)


@lru_cache(maxsize=16384)
def categorize_entry(entity_type: str | None, label: str, description: str, classes: str) -> Category:
    """Return the category from the type, the description, the space-separated `classes` or the label, in that order."""
    if entity_type == "PER":
        return Category.PERSON
    return (
        categorize_description(description)
        or next(filter(None, map(_load_class_categories().get, classes.split())), None)
        or (categorize_description(label) if " " in label else Category.UNKNOWN)
    )


@cache
def _load_class_categories() -> dict[str, Category]:
    table = json.loads(CLASS_CATEGORIES_FILE.read_bytes())
    return {class_id: Category[name] for name, classes in table.items() for class_id in classes.split()}
