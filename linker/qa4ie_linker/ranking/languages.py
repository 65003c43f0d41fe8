"""Detects that a demonym names the language, as in "speaks Dutch"."""

import re
from collections.abc import Sequence

_CONTEXT_LENGTH = 100
_MAX_MENTIONS = 20

_SEPARATOR = r"(?:,? (?:and|or|nor) |, |/)"
# The other items of a list are skipped: "speaks Dutch, French and Polish".
_LIST_BEFORE = rf"(?:(?-i:[A-Z])\w+{_SEPARATOR})*$"
_LIST_AFTER = rf"(?:{_SEPARATOR}(?-i:[A-Z])\w+)*+"
_MODIFIER = r"(?:(?:fluent|only|both|no|some|little|good|perfect|broken|standard|plain|modern) )*"
_SPEECH_BEFORE = re.compile(
    rf"\b(?:speaks?|speaking|spoken?|fluent(?: in)?|fluency in|(?:speakers?|dialects?) of|"
    rf"(?:languages?|tongues?)(?: (?:of|in|at) [\w ]{{1,30}}?)?(?: (?:is|are|was|were|includes?|such as)|:)) "
    rf"{_MODIFIER}{_LIST_BEFORE}",
    re.IGNORECASE,
)
# These also precede an adjective ("in Dutch waters"), so the noun phrase must end at the demonym.
_PREPOSITION_OR_VERB_BEFORE = re.compile(
    r"\b(?:in|into|from|to|learn\w*|teach\w*|taught|stud(?:y|ie)\w*|reads?|writes?|wrote|knows?|knew|underst\w+|"
    rf"(?:professor|teacher|knowledge|command) of) {_MODIFIER}{_LIST_BEFORE}",
    re.IGNORECASE,
)
_PHRASE_END = re.compile(
    rf"{_LIST_AFTER}(?:\s*(?:[.,;:!?)\"”]|$)| (?:and|as|at|but|by|during|for|from|in|into|is|it|on|only|the|to|"
    r"was|when|while|with)\b)"
)
_LANGUAGE_AFTER = re.compile(
    rf"{_LIST_AFTER}(?:[ -](?:languages?|speak(?:ing|ers?)|words?|translations?|grammar|dialects?|subtitles|"
    r"pronunciation|spelling|lessons?)\b| (?:is|was|are|were) (?:[\w-]+ ){0,4}(?:languages?|spoken)\b)"
)
_PARENTHESIS_BEFORE = re.compile(r"[(;] ?$")  # "(Dutch: Den Haag)"


def is_language(text: str, spans: Sequence[tuple[int, int]]) -> bool:
    """Return whether most of a demonym's first mentions name the language."""
    spans = spans[:_MAX_MENTIONS]
    return 2 * sum(_is_language_mention(text, start, end) for start, end in spans) > len(spans)


def _is_language_mention(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - _CONTEXT_LENGTH, 0) : start], text[end : end + _CONTEXT_LENGTH]
    if text.endswith(("ans", "is"), start, end):
        return False  # a plural denotes people
    return bool(
        _LANGUAGE_AFTER.match(after)
        or _SPEECH_BEFORE.search(before)
        or (_PHRASE_END.match(after) and _PREPOSITION_OR_VERB_BEFORE.search(before))
        or (after.startswith((":", " for ")) and _PARENTHESIS_BEFORE.search(before))
    )
