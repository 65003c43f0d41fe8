"""Builds a row's text, and records the offsets of its sentences and mentions."""

import re

from qa4ie_model.training.synthetic.entity_pool import SyntheticEntity

_VOWEL_SOUND = r"(?!Eu|[Uu]ni|U[gkrtS]|uk|one)(?:[AEIOUaeiou]|8|1[18]\b|18\d\d|hon|MBA)"
_ARTICLE_INSIDE = re.compile(rf"\b([Aa]) (?={_VOWEL_SOUND})")
_ARTICLE_AT_END = re.compile(r"(?:^|[ \n(“\"])[Aa] $")
_DETERMINER_AT_END = re.compile(r"(?:\b(?:an?|the|his|her|its|our|my|former|fellow)|'s) $", re.IGNORECASE)


class TextBuilder:
    def __init__(self) -> None:
        self.text = ""
        self.sentences: list[list[int]] = []
        self._sentence_start = 0

    @property
    def sentence_index(self) -> int:
        """The index of the sentence being written."""
        return len(self.sentences)

    def append_text(self, words: str) -> None:
        """Append template text, normalizing the spaces and commas that omitted optional parts leave."""
        words = re.sub(r" +(?=[ ,.;:?!)])", "", words)
        if len(self.text) == self._sentence_start or self.text.endswith(" "):
            words = words.lstrip(" ")
        if words.startswith(tuple(",.;:?!)")):
            self.text = self.text.rstrip(" ,")
        elif words.startswith((" (", " -")):
            self.text = self.text.removesuffix(",")
        if self.text.endswith("."):
            words = words.removeprefix(".")
        self._append(_ARTICLE_INSIDE.sub(r"\1n ", words))

    def append_mention(self, entity: SyntheticEntity, name: str, *, article: bool = False) -> list[int]:
        if article and not _DETERMINER_AT_END.search(self.text[-12:]):
            self.append_text("the ")
        self._append(name)
        span = [len(self.text) - len(name), len(self.text)]
        entity.mentions.append(span)
        return span

    def end_sentence(self, separator: str = " ") -> None:
        self.text = self.text.rstrip(" ,")
        self.sentences.append([self._sentence_start, len(self.text)])
        self.text += separator
        self._sentence_start = len(self.text)

    def wrap(self, width: int) -> None:
        """Hard-wrap the finished text. A line break replaces a space, so no offset moves."""
        self.text = re.sub(rf"(.{{{width}}}\S*) (?=\S)", "\\1\n", self.text)

    def find_mention_sentences(self, entity: SyntheticEntity) -> list[int]:
        return [sum(end <= mention[0] for _, end in self.sentences) for mention in entity.mentions]

    def _append(self, words: str) -> None:
        # Only the end of the text is ever changed, so that recorded offsets stay valid.
        if re.match(_VOWEL_SOUND, words) and _ARTICLE_AT_END.search(self.text[-4:]):
            self.text = self.text[:-1] + "n "
        if not any(map(str.isalnum, self.text[self._sentence_start :])):
            words = re.sub(r"\w", lambda letter: letter[0].upper(), words, count=1)
        self.text += words
