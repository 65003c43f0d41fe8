"""Matches names that are known in advance: the request's subjects and catalogue entries."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from qa4ie_linker import NameMatch
from qa4ie_model.entities import Entity, Mention, Span, get_mention_text
from qa4ie_model.preprocessing.text import TokenizedText, split_words

Words = tuple[str, ...]


def add_known_names(mentions: Sequence[Entity], known_names: Iterable[NameMatch]) -> list[Entity]:
    """Add each known name as a mention, replacing the mentions that it overlaps.

    A name that lies within an existing mention is skipped, unless that mention is the name tagged as a date or number.

    Args:
        mentions: Single-mention entities, sorted and non-overlapping.
        known_names: The names, sorted and non-overlapping.

    Returns:
        Single-mention entities in text order.
    """
    starts, ends = ([entity.mentions[0][0][side] for entity in mentions] for side in (0, 1))
    replaced: set[int] = set()
    added = []
    for start, end, type_, _ in known_names:
        overlapping = range(bisect_right(ends, start), bisect_left(starts, end))
        is_mistyped = any(
            (starts[index], ends[index]) == (start, end) and mentions[index].type in ("TIME", "NUM")
            for index in overlapping
        )
        is_contained = any(starts[index] <= start and end <= ends[index] for index in overlapping)
        if not is_contained or (type_ and is_mistyped):
            replaced.update(overlapping)
            added.append(Entity(type_, (((start, end),),), confidence=1.0))
    retained = (entity for index, entity in enumerate(mentions) if index not in replaced)
    return sorted([*retained, *added], key=lambda entity: entity.mentions)


class SubjectMatcher:
    """Finds the request's subjects in a text, as case-insensitive whole words."""

    def __init__(self, names: Sequence[str], text: TokenizedText) -> None:
        self._string = text.string
        self._words_by_name = {name: _tokenize_name(name) for name in names}
        self._spans_by_words: dict[Words, list[Span]] = {words: [] for words in self._words_by_name.values() if words}
        lengths_by_first_word = defaultdict(set)
        for words in self._spans_by_words:
            lengths_by_first_word[words[0]].add(len(words))
        folded_words = [_fold_word(word) for word in text.words]
        for index, word in enumerate(folded_words):
            for length in lengths_by_first_word.get(word, ()):
                if (
                    index + length <= len(folded_words)
                    and (words := tuple(folded_words[index : index + length])) in self._spans_by_words
                ):
                    self._spans_by_words[words].append(text.get_span(index, index + length - 1))

    def find_spans(self) -> list[NameMatch]:
        """Return sorted, non-overlapping untyped matches. The earliest, then longest, wins an overlap."""
        matches: list[NameMatch] = []
        for start, end in sorted(
            (s for spans in self._spans_by_words.values() for s in spans), key=lambda s: (s[0], -s[1])
        ):
            if not matches or start >= matches[-1].end:
                matches.append(NameMatch(start, end, None))
        return matches

    def match_entities(self, entities: Sequence[Entity]) -> tuple[list[Entity], set[int], list[str]]:
        """Match the subjects to `entities`.

        Returns:
            `entities` followed by a new entity for each subject that occurs in the text but matches none of them,
            the indexes of the subjects in that list, and the subject names that do not occur in the text.
        """
        entities_by_words: dict[Words, set[int]] = defaultdict(set)
        people_by_word: dict[Words, set[int]] = defaultdict(set)
        for index, entity in enumerate(entities):
            for words in {self._tokenize_mention(mention) for mention in entity.mentions}:
                entities_by_words[words].add(index)
                if entity.type == "PER":
                    people_by_word[words[:1]].add(index)
                    people_by_word[words[-1:]].add(index)
        extended, subjects, absent = list(entities), set(), []
        for name, words in self._words_by_name.items():
            # "Curie" matches Marie Curie, but "Warsaw" does not match the University of Warsaw.
            if not (entities_by_words[words] or people_by_word[words]) and self._spans_by_words.get(words):
                entities_by_words[words].add(len(extended))
                extended.append(Entity(None, tuple((span,) for span in self._spans_by_words[words])))
            if matches := entities_by_words[words] or people_by_word[words]:
                subjects |= matches
            else:
                absent.append(name)
        return extended, subjects, absent

    def _tokenize_mention(self, mention: Mention) -> Words:
        return _tokenize_name(get_mention_text(self._string, mention))


def _tokenize_name(name: str) -> Words:
    return tuple(map(_fold_word, split_words(name)))


def _fold_word(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
