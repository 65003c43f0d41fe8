"""Separates places of one name that coreference merged although the text puts them in different regions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from qa4ie.pipeline.regions import QUALIFIER_SEPARATOR, Region, find_region
from qa4ie_model.entities import Entity, Mention, get_mention_text


def split_namesakes(text: str, entities: Sequence[Entity]) -> list[Entity]:
    """Return `entities` in text order, with "Paris, Texas" and "Paris, France" as two.

    A mention that names no region belongs to the place of the mention before it.
    """
    names_by_start = {
        mention[0][0]: get_mention_text(text, mention)
        for entity in entities
        if entity.type == "LOC"
        for mention in entity.mentions
    }
    parts = [part for entity in entities for part in _split_place(text, entity, names_by_start)]
    return parts if len(parts) == len(entities) else sorted(parts, key=lambda entity: entity.mentions[0])


def _split_place(text: str, entity: Entity, names_by_start: Mapping[int, str]) -> list[Entity]:
    if entity.type != "LOC" or len(entity.mentions) < 2 or find_region(get_mention_text(text, entity.mentions[0])):
        return [entity]
    regions: list[Region] = []
    mentions_by_place: defaultdict[int, list[Mention]] = defaultdict(list)
    place_index = 0
    for mention in entity.mentions:
        name, _, qualifier = get_mention_text(text, mention).partition(QUALIFIER_SEPARATOR)
        if not qualifier and text.startswith(QUALIFIER_SEPARATOR, mention[-1][1]):
            qualifier = names_by_start.get(mention[-1][1] + len(QUALIFIER_SEPARATOR), "")
        if name and (region := find_region(qualifier)) and region.level != "continent":
            place_index = next((i for i, other in enumerate(regions) if _can_overlap(region, other)), len(regions))
            if place_index == len(regions):
                regions.append(region)
        mentions_by_place[place_index].append(mention)
    return [replace(entity, mentions=tuple(mentions)) for mentions in mentions_by_place.values()]


def _can_overlap(first: Region, second: Region) -> bool:
    if first.level == second.level:
        return first == second
    return first.country == second.country or None in (first.country, second.country)
