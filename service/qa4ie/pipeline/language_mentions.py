"""Separates the two senses of a demonym, which coreference merges because they are spelt alike."""

from collections.abc import Sequence
from dataclasses import replace

from qa4ie_linker.normalization import normalize_name
from qa4ie_linker.ranking.countries import find_country_by_demonym
from qa4ie_linker.ranking.languages import is_language
from qa4ie_model.entities import Entity, Mention, get_mention_text


def split_language_mentions(text: str, entities: Sequence[Entity]) -> list[Entity]:
    """Return `entities` in text order, with the language of "a Dutch poet who writes in Dutch" as a separate one."""
    separated = []
    for entity in entities:
        is_candidate = entity.type in ("LOC", "MISC") and len(entity.mentions) > 1
        languages = {mention for mention in entity.mentions if is_candidate and _names_language(text, mention)}
        others = tuple(mention for mention in entity.mentions if mention not in languages)
        if languages and others:
            separated.append(replace(entity, mentions=others))
            separated.append(replace(entity, type="MISC", mentions=tuple(sorted(languages))))
        else:
            separated.append(entity)
    return sorted(separated, key=lambda entity: entity.mentions[0])


def _names_language(text: str, mention: Mention) -> bool:
    name = normalize_name(get_mention_text(text, mention))
    return bool(name and find_country_by_demonym(name)) and is_language(text, [(mention[0][0], mention[-1][1])])
