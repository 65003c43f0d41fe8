"""Adds the mentions of custom entity types to the tagged mentions. A type is held by mention, in `TypesBySpan`."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from statistics import mode

from qa4ie_model.entities import Entity, Mention, Span, get_mention_text

type TypesBySpan = dict[Span, str]  # the custom type id of each mention's first fragment

_PROPER_NAME_TYPES = ("PER", "ORG", "LOC")
_MIN_NAME_OVERLAP = 0.5  # "Pfizer" in "Pfizer Inc." types the name, but "diabetes" does not type an association
_MIN_TYPE_OVERLAP = 0.75  # "Parkinson's disease" does not take the type of "Parkinson"


def add_typed_mentions(
    mentions: Sequence[Entity], typed_spans: TypesBySpan, fixed_spans: Container[Span]
) -> tuple[list[Entity], TypesBySpan]:
    """Merge `typed_spans` into `mentions`. A typed span replaces the mentions that it overlaps, or types one of them.

    Args:
        mentions: Single-mention entities, sorted and non-overlapping.
        typed_spans: The reader's mentions of custom types, sorted and non-overlapping.
        fixed_spans: The mentions that must not be replaced.

    Returns:
        Single-mention entities in text order, and their custom types.
    """
    spans = [entity.mentions[0][0] for entity in mentions]
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    types: TypesBySpan = {}
    replaced: set[int] = set()
    added = []
    for span, type_id in typed_spans.items():
        overlapping = range(bisect_right(ends, span[0]), bisect_left(starts, span[1]))
        overlap, closest = max(((_compute_overlap(span, spans[i]), i) for i in overlapping), default=(0, None))
        type_ = "MISC"
        if closest is not None:
            is_inside = starts[closest] <= span[0] and span[1] <= ends[closest]
            if (
                overlap == 1
                or (is_inside and mentions[closest].type in _PROPER_NAME_TYPES)
                or any(spans[index] in fixed_spans for index in overlapping)
            ):
                if overlap >= _MIN_NAME_OVERLAP:
                    types[spans[closest]] = type_id
                continue
            if overlap >= _MIN_TYPE_OVERLAP:
                type_ = mentions[closest].type or type_
        replaced.update(overlapping)
        added.append(Entity(type_, ((span,),), confidence=1.0))
        types[span] = type_id
    retained = (entity for index, entity in enumerate(mentions) if index not in replaced)
    return sorted([*retained, *added], key=lambda entity: entity.mentions), types


def add_typed_entities(
    text: str, entities: Sequence[Entity], typed_spans: TypesBySpan
) -> tuple[list[Entity], TypesBySpan]:
    """Return a request's `entities` followed by the typed spans that overlap none of them, and their custom types."""
    spans = sorted({mention[0] for entity in entities for mention in entity.mentions})
    outer_spans: list[Span] = []
    for span in spans:  # a request's mentions may overlap
        if not outer_spans or span[0] >= outer_spans[-1][1]:
            outer_spans.append(span)
    given_spans = set(spans)
    mentions, types = add_typed_mentions([Entity(None, ((span,),)) for span in outer_spans], typed_spans, given_spans)
    types |= {span: type_id for span, type_id in typed_spans.items() if span in given_spans}
    new_mentions = (entity.mentions[0] for entity in mentions if entity.mentions[0][0] not in given_spans)
    return [*entities, *_group_by_text(text, new_mentions)], types


def separate_terms(text: str, mentions: Sequence[Entity], types: TypesBySpan) -> tuple[list[Entity], list[Entity]]:
    """Return the mentions of names, and one entity for each term, such as "metformin", with all its mentions.

    The reader's coreference was trained on names, so terms are merged by their text instead.
    """
    if not types:
        return list(mentions), []
    texts = [get_mention_text(text, entity.mentions[0]) for entity in mentions]
    terms = {name.casefold() for name, entity in zip(texts, mentions, strict=True) if is_term(text, entity, types)}
    names, term_mentions = [], []
    for name, entity in zip(texts, mentions, strict=True):
        # "Apple" is not a mention of "apple", unless it has a custom type too or was not tagged as a proper name.
        if name.casefold() in terms and (entity.mentions[0][0] in types or entity.type not in _PROPER_NAME_TYPES):
            term_mentions.append(entity.mentions[0])
        else:
            names.append(entity)
    return names, _group_by_text(text, term_mentions)


def is_term(text: str, entity: Entity, types: TypesBySpan) -> bool:
    """Return whether `entity` is a common noun phrase that is an entity only because it has a custom type."""
    return entity.type == "MISC" and any(
        mention[0] in types and text[mention[0][0]].islower() and text[slice(*mention[0])].split()[0].islower()
        for mention in entity.mentions
    )


def get_custom_type(entity: Entity, types: TypesBySpan) -> str | None:
    """Return the most frequent custom type of the mentions of `entity`, or None if none has one."""
    votes = [types[mention[0]] for mention in entity.mentions if mention[0] in types] if types else ()
    return mode(votes) if votes else None


def _group_by_text(text: str, mentions: Iterable[Mention]) -> list[Entity]:
    groups = defaultdict(list)
    for mention in mentions:
        groups[get_mention_text(text, mention).casefold()].append(mention)
    return [Entity("MISC", tuple(group), confidence=1.0) for group in groups.values()]


def _compute_overlap(first: Span, second: Span) -> float:
    """Return the fraction of the longer span that both cover."""
    return (min(first[1], second[1]) - max(first[0], second[0])) / max(first[1] - first[0], second[1] - second[0])
