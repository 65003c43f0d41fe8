"""Merges entities that the text declares to be one: nicknames, former names and trading names."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from qa4ie_model.entities import Entity, Mention, Span, get_mention_text

_NAME_TYPES = ("PER", "ORG", "LOC", "MISC")
_MAX_GAP_LENGTH = 80

_WORD = r"[A-ZÀ-Þ][\w'’-]{0,30}"
# William "Billy" Harkaway; William (Billy) Harkaway.
_NICKNAME = re.compile(
    rf"\b(?P<given>{_WORD})(?: {_WORD}\.?)? [\"“‘'(](?P<nickname>{_WORD}?(?: {_WORD}?)?)[\"”’')] "
    rf"(?P<surname>(?:(?:de|van|von|der|del|la) ){{0,2}}{_WORD})"
)
_ADVERB = (
    r"(?:(?:formerly|previously|originally|once|then|later|now|subsequently|also|better|commonly|popularly|"
    r"professionally|otherwise|widely) )"
)
_RELATIVE_PRONOUN = r"(?:, | \(| ?[–—] ?| )(?:(?:which|who) )?"
# These verbs name an alias only in the passive: compare "Ada also called Piet".
_PASSIVE = rf"(?:, | \(| ?[–—] ?|{_RELATIVE_PRONOUN}(?:is|was|ha[sd] been) )"
# The complete text between two names of one entity.
_ALIAS_GAP = re.compile(
    rf"\.?(?:{_PASSIVE}(?:{_ADVERB}{{1,2}}(?:known as|called|named)|{_ADVERB}?(?:nicknamed|renamed(?: to| as)?))"
    rf"|{_RELATIVE_PRONOUN}(?:(?:was|has|had) )?{_ADVERB}?(?:(?:renamed|rebranded) itself(?: as)?|rebranded (?:to|as)|"
    r"changed (?:its|his|her|their) name to|a\.?k\.?a\.?|[fd]/[kb]/a|fka|dba|doing business as|trading as|n[ée]e)"
    rf"| {_ADVERB}known as|(?:, | \()(?P<weak>formerly|previously|(?:best )?known as|born)) (?:the )?[\"“‘']?"
)
# "Oakline Chairman" and "Oakline's partner" are not names of the preceding entity.
_ALIAS_END = re.compile(r"[\"”’']?(?:\s*(?:[.,;:!?)\n–—]|$))")
_POSSESSIVE = re.compile(r"['’]s\b")
# In "a unit of Veltrix, formerly known as Oakline", the alias may belong to the unit.
_AMBIGUOUS_ATTACHMENT = re.compile(
    r"\b(?:unit|subsidiary|division|arm|part|branch|son|daughter|wife|husband|suburb|district) of (?:the )?$"
)


@dataclass(frozen=True, slots=True)
class _IndexedMention:
    start: int
    end: int
    entity_index: int


def merge_aliases(text: str, entities: Sequence[Entity]) -> list[Entity]:
    """Return `entities` in text order, with those merged that `text` gives as names of one entity.

    Args:
        text: The document text.
        entities: The entities after coreference, in text order, with non-overlapping mentions.
    """
    merged, nickname_pairs = _join_nicknames(text, entities)
    roots = list(range(len(merged)))

    def find_root(index: int) -> int:
        while roots[index] != index:
            index = roots[index]
        return index

    for first, second in [*nickname_pairs, *_find_declared_aliases(text, merged)]:
        roots[find_root(second)] = find_root(first)
    groups: defaultdict[int, list[Entity]] = defaultdict(list)
    for index, entity in enumerate(merged):
        if entity.mentions:
            groups[find_root(index)].append(entity)
    return sorted(
        (
            replace(merged[root], mentions=tuple(sorted(mention for entity in group for mention in entity.mentions)))
            for root, group in groups.items()
        ),
        key=lambda entity: entity.mentions[0],
    )


def _index_mentions(entities: Sequence[Entity]) -> list[_IndexedMention]:
    mentions = [
        _IndexedMention(*_get_span(mention), index)
        for index, entity in enumerate(entities)
        if entity.type in _NAME_TYPES
        for mention in entity.mentions
    ]
    return sorted(mentions, key=lambda mention: mention.start)


def _get_span(mention: Mention) -> Span:
    return mention[0][0], mention[-1][1]


def _join_nicknames(text: str, entities: Sequence[Entity]) -> tuple[list[Entity], list[tuple[int, int]]]:
    """Make each name with an embedded nickname one mention.

    Returns:
        The entities at their original indexes, possibly without mentions, and the index pairs to merge.
    """
    joined = list(entities)
    pairs: list[tuple[int, int]] = []
    mentions = _index_mentions(entities)
    starts, ends = [mention.start for mention in mentions], [mention.end for mention in mentions]
    short_forms_by_owner: dict[int, set[str]] = {}
    for match in _NICKNAME.finditer(text):
        parts = mentions[bisect_right(ends, match.start()) : bisect_left(starts, match.end())]
        if not _is_person_name(match, parts, entities):
            continue
        owner = parts[0].entity_index
        start, end = parts[0].start, parts[-1].end
        for index in {part.entity_index for part in parts}:
            outside = [mention for mention in joined[index].mentions if not start <= mention[0][0] < end]
            whole_name = [((start, end),)] if index == owner else []
            joined[index] = replace(joined[index], mentions=tuple(sorted(outside + whole_name)))
        given, nickname, surname = match["given"], match["nickname"], _POSSESSIVE.sub("", match["surname"])
        short_forms = short_forms_by_owner.setdefault(owner, set())
        short_forms |= {nickname, surname, given, f"{nickname} {surname}", f"{given} {surname}"}

    owners_by_form: defaultdict[str, list[int]] = defaultdict(list)
    for owner, short_forms in short_forms_by_owner.items():
        for form in short_forms:
            owners_by_form[form].append(owner)
    for index, entity in enumerate(joined if owners_by_form else ()):
        names = {get_mention_text(text, mention) for mention in entity.mentions}
        # Every name must fit one owner, so that "Anna Harkaway" and a second "Billy" stay separate.
        owners = {tuple(owners_by_form.get(name, ())) for name in names}
        if entity.type == "PER" and len(owners) == 1 and len(matching_owners := owners.pop()) == 1:
            pairs.append((matching_owners[0], index))
    return joined, pairs


def _is_person_name(match: re.Match[str], parts: Sequence[_IndexedMention], entities: Sequence[Entity]) -> bool:
    """Return whether the mentions that overlap `match` are fragments of one person's name."""
    if not parts or parts[0].start >= match.start("nickname") or parts[-1].end <= match.start("surname"):
        return False
    # In 'Anna Berg (Norway) Piet Smit' and 'Anna Berg "Tosca" Piet Smit', the outer names are complete.
    if len(parts) > 1 and parts[-1].end > match.end():
        return False
    is_quoted = match.string[match.start("nickname") - 1] != "("
    checked_parts = (parts[0], parts[-1]) if is_quoted else parts
    return all(entities[part.entity_index].type == "PER" for part in checked_parts)


def _find_declared_aliases(text: str, entities: Sequence[Entity]) -> Iterator[tuple[int, int]]:
    """Yield the entity indexes of adjacent mentions that a phrase such as "formerly known as" connects."""
    mentions = _index_mentions(entities)
    for position, (first, second) in enumerate(pairwise(mentions)):
        if not 0 < second.start - first.end <= _MAX_GAP_LENGTH or _POSSESSIVE.match(text, second.end):
            continue
        gap = _ALIAS_GAP.fullmatch(re.sub(r"\s+", " ", text[first.end : second.start]))
        if not gap or _AMBIGUOUS_ATTACHMENT.search(text, max(first.start - _MAX_GAP_LENGTH, 0), first.start):
            continue
        first_type, second_type = entities[first.entity_index].type, entities[second.entity_index].type
        # "Ada Brenner, formerly Oakline chair" and "Ada Brenner (born Leeds, 1970)" give no alias.
        if gap["weak"] and (first_type != second_type or not _ALIAS_END.match(text, second.end)):
            continue
        # In "Veltrix of Leeds, formerly known as Oakline", the alias is not the location's.
        if first_type == "LOC" != second_type and position and first.start - mentions[position - 1].end < 12:
            continue
        yield first.entity_index, second.entity_index
