"""Prepends to a window the earlier sentences that name its "he", "she", "we" or "the company"."""

import re
from dataclasses import replace

import numpy as np

from qa4ie_model.entities import NAME_TYPES
from qa4ie_model.preprocessing.batches import count_tokens
from qa4ie_model.preprocessing.text import FloatArray, TokenizedText
from qa4ie_model.preprocessing.windows import MAX_WINDOW_TOKENS, Window

MAX_ANTECEDENT_TOKENS = 100

_PERSON_PRONOUNS = frozenset(["he", "she", "his", "her"])
_SELF_REFERENCE_PATTERN = r"[Ww]e|[Oo]ur|[Tt]he\s+(?:Company|Group|Corporation|Firm|Bank)"
_SELF_REFERENCE = re.compile(rf"\b(?:{_SELF_REFERENCE_PATTERN})\b")
_DEFINED_TERM = re.compile(rf"[\"“‘'](?:{_SELF_REFERENCE_PATTERN}|Company|Group|Corporation|Firm|Bank),?[\"”’']")
_QUOTATION = re.compile(r"[\"“][^\"“”]*[\"”]")
# "X is a Dutch steel company" and "X, a maker of robots," introduce nouns that "the company" can refer back to.
_DESCRIPTION = re.compile(r"(?:\b(?:is|was)|,)\s+an?\s+((?:[\w-]+\s+){0,5}[\w-]+)")
_DESCRIPTION_END = re.compile(r"\s(?:of|in|by|for|that|which|who|with|from|on|at|to|based|located)\b")
_DEFINITE_NOUN = re.compile(r"\b(?:[Tt]he|This)\s+([a-z]{4,})\b")
_ORGANIZATION_NOUNS = ("company", "firm")
_MAX_SUBJECT_OFFSET = 2  # words before the name that a sentence is about


class AntecedentTracker:
    """Tracks the candidate antecedents of one text from window to window."""

    def __init__(self, text: TokenizedText) -> None:
        self._text = text
        self._tagged_word_count = 0
        self._sentence_index = 0
        self._person: range | None = None  # the words of the latest sentence that is about someone by name
        self._organization: range | None = None  # those of the sentence that names the organization called "we"
        self._descriptions: dict[str, range] = {}  # by noun, the latest sentence that describes a name with it

    def add_antecedent(self, window: Window, tags: FloatArray) -> Window:
        """Takes the windows in order. tags [words, TAG_COUNT] must be filled in for the earlier ones."""
        text, tagged_count, self._tagged_word_count = self._text, self._tagged_word_count, window.end
        self._advance(tags, tagged_count)
        new_text = text.string[slice(*text.get_span(max(tagged_count, window.start), window.end - 1))]
        candidates = [
            self._organization if _SELF_REFERENCE.search(_QUOTATION.sub("", new_text)) else None,
            self._person
            if any(word.lower() in _PERSON_PRONOUNS for word in text.words[tagged_count : window.end])
            else None,
            self._find_description(new_text),
        ]
        for words in candidates:
            if words and words.stop <= window.start:
                extended = replace(window, antecedent=tuple(sorted({*window.antecedent, *words})))
                window = extended if count_tokens(text, extended) <= MAX_WINDOW_TOKENS + 2 else window
        return window

    def _find_description(self, new_text: str) -> range | None:
        """Returns the sentence for the first "the company" or the like that `new_text` does not itself introduce."""
        for match in _DEFINITE_NOUN.finditer(new_text):
            if match[1] in self._descriptions and match[1] not in _find_descriptive_nouns(new_text[: match.start()]):
                return self._descriptions[match[1]]
        return None

    def _advance(self, tags: FloatArray, tagged_count: int) -> None:
        text = self._text
        while text.sentence_starts[self._sentence_index + 1] <= tagged_count:
            words = range(*text.sentence_starts[self._sentence_index : self._sentence_index + 2])
            sentence = text.string[slice(*text.get_sentence_span(self._sentence_index))]
            self._sentence_index += 1
            if text.first_token[words.stop] - text.first_token[words.start] > MAX_ANTECEDENT_TOKENS:
                continue
            begins = tags[words.start : words.stop].argmax(1) - 1
            people = np.flatnonzero(begins == NAME_TYPES.index("PER"))
            # In "She married Tom Okafor" the next "she" is still someone else.
            if people.size and _PERSON_PRONOUNS.isdisjoint(text.words[index].lower() for index in words[: people[0]]):
                self._person = words
            if NAME_TYPES.index("ORG") in begins and (self._organization is None or _DEFINED_TERM.search(sentence)):
                self._organization = words
            if subject_types := [
                NAME_TYPES[tag] for tag in begins[: _MAX_SUBJECT_OFFSET + 1] if 0 <= tag < len(NAME_TYPES)
            ]:
                nouns = _find_descriptive_nouns(sentence)
                if subject_types[0] == "ORG" and (nouns or _ORGANIZATION_NOUNS[0] not in self._descriptions):
                    nouns += _ORGANIZATION_NOUNS
                self._descriptions |= dict.fromkeys(nouns, words)


def _find_descriptive_nouns(text: str) -> list[str]:
    return [word for phrase in _DESCRIPTION.findall(text) for word in _DESCRIPTION_END.split(phrase)[0].split()]
