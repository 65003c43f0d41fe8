"""Converts the reader's answers to facts."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from qa4ie.core.limits import MAX_NAME_CHARACTERS
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.qualifiers import parse_qualifiers
from qa4ie.pipeline.result import MIN_STORED_CONFIDENCE
from qa4ie.schemas.response import Qualifiers
from qa4ie_model.entities import VALUE, Entity, Mention, Span, get_mention_text
from qa4ie_model.queries import Answer

# A sentence has a bounded number of words, so only whitespace can make it very long.
_MAX_UNSPLIT_EVIDENCE_CHARACTERS = 2000
_LONG_GAP = re.compile(r"[\s\u200b\ufeff]{20,}")


def is_oversized(mention: Mention) -> bool:
    """Return whether `mention` is longer than a request may give, as when a page of whitespace separates its words."""
    return mention[-1][1] - mention[0][0] > MAX_NAME_CHARACTERS


def convert_answers(
    text: str,
    entities: Sequence[Entity],
    answers: Iterable[Answer],
    term_indexes: Iterable[int],
    document_date: str | None,
) -> tuple[list[Entity], list[Fact]]:
    """Convert `answers` to facts, with qualifier values and bounded evidence.

    Args:
        text: The document text.
        entities: The entities that the answers refer to.
        answers: The reader's answers.
        term_indexes: The entities that are common nouns. An answer with the same text refers to one of them.
        document_date: The ISO 8601 date against which relative dates are resolved.

    Returns:
        `entities` plus a VALUE entity per other non-name answer, and the facts by descending confidence.
    """
    value_indexes = {
        get_mention_text(text, mention).casefold(): index
        for index in (*(index for index, entity in enumerate(entities) if entity.type == VALUE), *term_indexes)
        for mention in entities[index].mentions
    }
    value_mentions: dict[int, set[Mention]] = {}

    @cache
    def split_evidence(sentences: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple(passage for sentence in sentences for passage in _split_at_long_gaps(text, sentence))

    @cache
    def get_qualifiers(spans: tuple[tuple[str, Span], ...], former: bool) -> Qualifiers:
        return parse_qualifiers(text, spans, document_date, former=former)

    facts = []
    for answer in sorted(answers, key=lambda answer: -answer.confidence):
        if isinstance(answer.object, int):
            object_ = answer.object
        elif is_oversized(answer.object):
            continue
        else:
            name = get_mention_text(text, answer.object).casefold()
            object_ = value_indexes.setdefault(name, len(entities) + len(value_mentions))
            # The stored mentions of an answer must not depend on the request's threshold.
            if object_ >= len(entities) and (
                answer.confidence >= MIN_STORED_CONFIDENCE or object_ not in value_mentions
            ):
                value_mentions.setdefault(object_, set()).add(answer.object)
        is_date = object_ < len(entities) and entities[object_].type == "TIME"  # a date of birth has no period
        qualifiers = Qualifiers() if is_date else get_qualifiers(answer.qualifiers, answer.former).copy()
        evidence = split_evidence(answer.evidence)
        if object_ != answer.subject:
            facts.append(
                Fact(answer.subject, answer.relation, object_, answer.confidence, evidence, qualifiers, answer.inferred)
            )
    return [*entities, *(Entity(VALUE, tuple(sorted(mentions))) for mentions in value_mentions.values())], facts


def _split_at_long_gaps(text: str, sentence: Span) -> list[Span]:
    start, end = sentence
    if end - start <= _MAX_UNSPLIT_EVIDENCE_CHARACTERS:
        return [sentence]
    offsets = [start, *(offset for gap in _LONG_GAP.finditer(text, start, end) for offset in gap.span()), end]
    return list(zip(offsets[::2], offsets[1::2], strict=True))
