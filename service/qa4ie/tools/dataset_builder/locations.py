"""Locates all occurrences of an answer in a text: as a span, or else as a discontinuous word sequence."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from qa4ie_model.entities import VISIBLE_CHARACTER, Mention

# Unlike in the reader's tokenization, a number is one word, so that 5 does not match inside 1.5 or 5,000.
_WORD = re.compile(rf"\d+(?:[.,]\d+)+|[\w\u0300-\u036f]+|{VISIBLE_CHARACTER.pattern}")
_ASCII_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---")

WordIndexes = Sequence[int]  # the index of each of an answer's words in the text


def count_words(text: str) -> int:
    """Count words and punctuation marks, as the reader does."""
    return len(_WORD.findall(text))


class AnswerLocator:
    def __init__(self, text: str, max_spread: int | None = None) -> None:
        self._text = text
        self._spans = [match.span() for match in _WORD.finditer(text)]
        self._words = _split_casefolded(text)
        self._max_spread = max_spread or len(self._words)
        self._indexes: dict[str, list[int]] = {}
        for index, word in enumerate(self._words):
            self._indexes.setdefault(word, []).append(index)

    def locate(self, forms: Sequence[str]) -> tuple[Mention, ...]:
        """Return the mentions of any of `forms`. A form matches if the text has all of its words in order."""
        mentions = {mention for form in forms for mention in self._find_spans(form)}
        mentions = mentions or {
            self._build_mention(sequence) for form in forms for sequence in self._find_sequences(form)
        }
        # Words separated only by punctuation count as a span.
        return tuple(sorted({mention for mention in mentions if len(mention) == 1} or mentions))

    def _find_spans(self, form: str) -> list[Mention]:
        words = _split_casefolded(form)
        starts = self._indexes.get(words[0], ()) if words else ()
        spans = [
            (self._spans[first][0], self._spans[first + len(words) - 1][1])
            for first in starts
            if self._words[first : first + len(words)] == words
        ]
        # Prefer case-sensitive matches: "Bath" does not match "bath" if the text has both.
        exact_matches = [] if form.islower() else [span for span in spans if self._text[slice(*span)] == form]
        return [(span,) for span in exact_matches or spans]

    def _find_sequences(self, form: str) -> Iterator[WordIndexes]:
        """Yield only minimal sequences, which contain no other; the total number is exponential."""
        indexes = [self._indexes.get(word, []) for word in _split_casefolded(form) if _is_word(word)]
        first = -1
        while len(indexes) > 1:  # a single word must match with its punctuation: C is not C++
            last = first
            for occurrences in indexes:
                if (position := bisect_right(occurrences, last)) == len(occurrences):
                    return
                last = occurrences[position]
            sequence = [last]
            for occurrences in reversed(indexes[:-1]):
                sequence.insert(0, occurrences[bisect_left(occurrences, sequence[0]) - 1])
            first = sequence[0]
            if last - first < self._max_spread:
                yield sequence

    def _build_mention(self, sequence: WordIndexes) -> Mention:
        fragments = [self._spans[sequence[0]]]
        for before, index in pairwise(sequence):
            start, end = self._spans[index]
            if any(map(_is_word, self._words[before + 1 : index])) or "\n" in self._text[fragments[-1][1] : start]:
                fragments.append((start, end))
            else:
                fragments[-1] = fragments[-1][0], end
        return tuple(fragments)


def _split_casefolded(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text.translate(_ASCII_PUNCTUATION))]


def _is_word(word: str) -> bool:
    return word[0].isalnum()
