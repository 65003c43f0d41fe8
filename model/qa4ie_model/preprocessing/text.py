"""Splits a string into words, sentences and tokens, identically for training and inference."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from qa4ie_model.entities import VISIBLE_CHARACTER, Span
from qa4ie_model.errors import ModelError

IntArray = NDArray[np.int64]
FloatArray = NDArray[np.float32]

LOWER, TITLE, UPPER, MIXED, IN_QUESTION = range(5)
SHAPE_COUNT = 5
SUBJECT = "{subject}"
MAX_SENTENCE_LENGTH = 150  # words; evidence from a text without full stops must not be the whole text

_UNSPACED_SCRIPTS = "\u3040-\u30ff\u3400-\u9fff"
_COMBINING_CHARACTERS = "\u0300-\u036f\u00ad\u200c\u200d\u2060"  # accents, the soft hyphen and joiners
# The bound on a word's length keeps every word within a window.
_WORD = re.compile(rf"(?:[^\W_{_UNSPACED_SCRIPTS}]|[{_COMBINING_CHARACTERS}]){{1,40}}|{VISIBLE_CHARACTER.pattern}")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")

_SPECIAL_TOKENS = (
    ("[CLS]", "[SEP]", "[MASK]", "[UNK]", "."),
    ("<s>", "</s>", "<mask>", "<unk>", "."),
)  # BERT's, RoBERTa's
_ATTACHED_WORDS = frozenset(".,;:!?)'’s-")

_SENTENCE_ENDS = frozenset(".!?…")
_CLOSING_PUNCTUATION = frozenset("\"')]’”")
_ABBREVIATIONS = frozenset(
    re.findall(
        r"\w+",
        "mr mrs ms dr prof st mt ft gen col lt sgt capt maj adm gov sen rep rev hon pres jr sr inc ltd co corp bros "
        "no nos vol vs etc approx ca ph dept est jan feb mar apr jun jul aug sep sept oct nov dec",
    )
)
_SENTENCE_OPENERS = frozenset(
    re.findall(r"\w+", "The He She It Its They We Our His Her Their This These In On At After But")
)
_MAX_WRAP_WIDTH = 120
# Three or more consecutive lines of a few capitalized words are a list of names, not wrapped prose.
_NAME_LINE = r"[ \t]*[A-ZÀ-ÞĀ-ž][^\s]{0,30}(?:[ \t](?:(?:of|and|the|de|van|von|&) )?[^\sa-z][^\s]{0,30}){0,5}[ \t\r]*"
_NAME_LIST = re.compile(rf"^(?:{_NAME_LINE}\n){{2,}}{_NAME_LINE}$", re.MULTILINE)
_BULLET = re.compile(r"\s*[-*•]\s")


@dataclass(frozen=True, slots=True)
class TokenizedText:
    string: str
    words: list[str]
    starts: IntArray  # [words] character offsets
    ends: IntArray  # [words]
    sentence: IntArray  # [words] the sentence that each word is in
    sentence_starts: IntArray  # [sentences + 1] word indexes
    block_starts: IntArray  # [blocks + 1] of paragraphs, headings and list items
    tokens: IntArray  # [tokens] vocabulary ids
    shapes: IntArray  # [tokens] the letter case of each token's word
    first_token: IntArray  # [words + 1]

    def find_word_ranges(self, spans: IntArray) -> tuple[IntArray, IntArray]:
        """spans [n, 2] -> the first and the last word that each touches, [n] and [n]"""
        first = np.minimum(self.ends.searchsorted(spans[:, 0], side="right"), len(self.words) - 1)
        return first, np.maximum(self.starts.searchsorted(spans[:, 1]) - 1, first)

    def get_span(self, first: int, last: int) -> Span:
        return int(self.starts[first]), int(self.ends[last])

    def get_sentence_span(self, sentence: int) -> Span:
        return self.get_span(self.sentence_starts[sentence], self.sentence_starts[sentence + 1] - 1)


class Vocabulary:
    def __init__(self, tokenizer_json: bytes) -> None:
        self.tokenizer_json = tokenizer_json
        settings = json.loads(tokenizer_json) | {"padding": None, "truncation": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
        # From 1.0 only a compiled tokenizer encodes. Environments with transformers are still held to 0.23.
        self._tokenizer = tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        ids = ([id_ for id_ in map(tokenizer.token_to_id, names) if id_ is not None] for names in _SPECIAL_TOKENS)
        if len(special_ids := max(ids, key=len)) < len(_SPECIAL_TOKENS[0]):
            raise ModelError("The tokenizer has neither BERT's special tokens nor RoBERTa's.")
        self.start, self.end, self.mask, self._unknown, self._period = special_ids
        self._tokenize_word = lru_cache(maxsize=100_000)(self._tokenize_uncached)

    def _tokenize_uncached(self, word: str) -> tuple[tuple[int, ...], int]:
        # RoBERTa marks the first token of a word by the leading space. BERT drops the space.
        spaced = " " * (word not in _ATTACHED_WORDS) + word.translate(_PLAIN_QUOTES)
        tokens = self._tokenizer.encode(spaced, add_special_tokens=False).ids
        return tuple(tokens or [self._unknown]), _get_shape(word)

    def tokenize_question(self, label: str, question: str) -> tuple[int, ...]:
        """Returns the tokens that precede a window. A mask replaces the subject, so one pass serves every subject."""
        parts = (f"{label}: {question}" if label else question).split(SUBJECT)
        tokens = [[token for word in split_words(part) for token in self._tokenize_word(word)[0]] for part in parts]
        return (*(token for part in tokens for token in (self.mask, *part)), self.end)[1:]

    def tokenize_label(self, label: str) -> tuple[int, ...]:
        """Returns the tokens of an entity type's label, to precede a window."""
        return self.tokenize_question("", label)

    def tokenize_text(self, string: str) -> TokenizedText:
        matches = list(_WORD.finditer(string))
        words = [normalize("NFC", match[0]) for match in matches]
        starts, ends = np.array([match.span() for match in matches], np.int64).reshape(-1, 2).T.copy()
        tokenized = list(map(self._tokenize_word, words))
        tokens = [word_tokens for word_tokens, _ in tokenized]

        block_starts = {
            int(word) for word in starts.searchsorted(list(_find_block_starts(string))) if 0 < word < len(words)
        }
        for word in block_starts:
            # The encoder sees no white space, so a heading needs a period to separate it from what follows.
            if words[word - 1].isalnum():
                tokens[word - 1] += (self._period,)

        breaks = sorted({0, len(words), *block_starts, *_find_sentence_starts(words, starts, ends)})
        sentence_starts = np.array(
            [*(index for a, b in pairwise(breaks) for index in range(a, b, MAX_SENTENCE_LENGTH)), len(words)]
        )
        lengths = np.array([len(word_tokens) for word_tokens in tokens], np.int64)
        return TokenizedText(
            string=string,
            words=words,
            starts=starts,
            ends=ends,
            sentence=np.arange(len(sentence_starts) - 1).repeat(np.diff(sentence_starts)),
            sentence_starts=sentence_starts,
            block_starts=np.array(sorted({0, len(words), *block_starts})),
            tokens=np.fromiter(chain.from_iterable(tokens), np.int64),
            shapes=np.array([shape for _, shape in tokenized], np.int64).repeat(lengths),
            first_token=np.concatenate([[0], lengths.cumsum()]),
        )


def split_words(string: str) -> list[str]:
    return _WORD.findall(string)


def _get_shape(word: str) -> int:
    if word == word.lower():
        return LOWER
    if word.istitle():
        return TITLE
    return UPPER if word.isupper() else MIXED


def _find_block_starts(string: str) -> Iterator[int]:
    """Yields the offsets of line breaks that end a paragraph, heading or list item, excluding hard wraps."""
    for names in _NAME_LIST.finditer(string):
        yield from (names.start() + line_break.end() for line_break in re.finditer("\n", names[0]))
    offset = 0
    for line, following in pairwise(string.splitlines(keepends=True)):
        offset += len(line)
        unwrapped = max(len(line.rstrip()), len(following.rstrip())) > _MAX_WRAP_WIDTH and not following[0].islower()
        if following.isspace() or unwrapped or _BULLET.match(following):
            yield offset


def _find_sentence_starts(words: list[str], starts: IntArray, ends: IntArray) -> Iterator[int]:
    for stop in [index for index, word in enumerate(words) if word in _SENTENCE_ENDS and index]:
        after = stop + 1
        while after < len(words) and words[after] in _CLOSING_PUNCTUATION and starts[after] == ends[after - 1]:
            after += 1
        if after == len(words) or starts[after] == ends[after - 1]:
            continue
        before, following = words[stop - 1], words[after]
        if words[stop] != "." or after > stop + 1:
            if not following.islower():
                yield after
        elif following in _SENTENCE_OPENERS or not (
            before.lower() in _ABBREVIATIONS or (len(before) == 1 and before.isalpha())
        ):
            yield after
