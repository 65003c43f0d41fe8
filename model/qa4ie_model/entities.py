"""Entities and their mentions, in character offsets."""

import re
from dataclasses import dataclass

NAME_TYPES = ("PER", "ORG", "LOC", "TIME", "NUM", "MISC")
VALUE = "VALUE"  # an answer that is not a name, such as "physicist"
TYPES = (*NAME_TYPES, VALUE)
TAG_COUNT = 1 + 2 * len(NAME_TYPES)  # outside, a beginning for each type, then an inside for each type
MAX_STEP = 8  # how many words ahead an answer's next word may be

VISIBLE_CHARACTER = re.compile(r"[^\s\u200b\ufeff]")

Span = tuple[int, int]
# Most mentions are one span. "Pierre Curie" in "Pierre and Marie Curie" is two.
Mention = tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Entity:
    type: str | None
    mentions: tuple[Mention, ...]
    confidence: float | None = None  # the tagger's; None for an entity that was given
    kb_id: str | None = None


def get_mention_text(text: str, mention: Mention) -> str:
    """Returns the mention's text with whitespace collapsed."""
    return " ".join(" ".join([text[start:end] for start, end in mention]).split())


def parse_mention(offsets: list[int], text: str) -> Mention:
    """Parses the flat form `[start, end, start, end, ...]`. Raises ValueError unless it is valid in `text`."""
    if not offsets or len(offsets) % 2 or any(type(offset) is not int for offset in offsets):
        raise ValueError(f"the mention {offsets} must be pairs of whole numbers: [start, end]")
    if min(offsets) < 0 or max(offsets) > len(text):
        raise ValueError(f"the offsets {offsets} lie outside the text, which has {len(text)} characters")
    mention = tuple(zip(offsets[::2], offsets[1::2], strict=True))
    if offsets != sorted(offsets) or any(start == end for start, end in mention):
        raise ValueError(f"the offsets {offsets} must rise, each start before its end")
    if not all(VISIBLE_CHARACTER.search(text, start, end) for start, end in mention):
        raise ValueError(f"the offsets {offsets} cover only white space")
    return mention
