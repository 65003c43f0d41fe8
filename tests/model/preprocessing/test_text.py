from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie_model.preprocessing.batches import count_tokens
from qa4ie_model.preprocessing.text import MAX_SENTENCE_LENGTH
from qa4ie_model.preprocessing.windows import MAX_PROMPT_TOKENS, split_into_windows

FRAGMENTS = [
    "Ada",
    " met ",
    "Dr. ",
    "U.S.",
    ". ",
    "\n",
    "\n\n",
    "🎉",
    "東京",
    "x" * 130,
    "1,5",
    "한국어" * 15,
    "e\u0301",
    " ",
]
long_texts = st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.integers(1, 90)), max_size=25).map(
    lambda runs: "".join(fragment * times for fragment, times in runs)
)


def split_sentences(vocabulary, string):
    text = vocabulary.tokenize_text(string)
    return [string[slice(*text.get_sentence_span(index))] for index in range(len(text.sentence_starts) - 1)]


@given(st.text())
def test_words_cover_visible_text_and_each_has_token(vocabulary, string):
    text = vocabulary.tokenize_text(string)
    assert [string[a:b] for a, b in zip(text.starts, text.ends, strict=True)] == text.words
    assert "".join(text.words) == "".join(string.split()).replace("\u200b", "").replace("\ufeff", "")
    assert (np.diff(text.first_token) > 0).all()


@given(long_texts, st.sampled_from([0, 9, MAX_PROMPT_TOKENS]))
def test_windows_cover_every_word_overlap_and_fit_the_encoder(vocabulary, string, question_length):
    text = vocabulary.tokenize_text(string)
    windows = split_into_windows(text, ((vocabulary.mask,) * question_length,))
    assert {word for window in windows for word in range(window.start, window.end)} == set(range(len(text.words)))
    assert all(count_tokens(text, window) <= 512 for window in windows)
    assert all(a.start < b.start <= a.end < b.end for a, b in pairwise(windows))
    assert all(b.start < a.end or a.end in text.block_starts for a, b in pairwise(windows))


def test_long_paragraphs_get_own_windows_and_short_ones_share_overlapping_windows(vocabulary):
    long, short = (
        vocabulary.tokenize_text("\n\n".join(["The mill makes felt. " * index] * (160 // index))) for index in (40, 4)
    )
    assert [(window.start, window.end) for window in split_into_windows(long)] == [
        (0, 200),
        (200, 400),
        (400, 600),
        (600, 800),
    ]
    assert [a.end - b.start for a, b in pairwise(split_into_windows(short))] == [60, 60]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Lund joined Acme Inc. in May.", "She left."],
        ["He works at Acme Inc.", "The firm is small."],
        ['"Is it true?" she asked.', 'He said "No."', "Then he left."],
        ["it cost 2.5 million.", "nobody paid."],
        ["Marie\nCurie was born\r\nin Warsaw."],
    ],
)
def test_sentence_boundaries(vocabulary, expected):
    assert split_sentences(vocabulary, " ".join(expected)) == expected


def test_heading_is_separate_sentence(vocabulary):
    string = "Ada Brenner\r\n\r\nAda Brenner sings."
    assert split_sentences(vocabulary, string) == ["Ada Brenner", "Ada Brenner sings."]
    assert (
        vocabulary.tokenize_text(string).tokens.tolist()
        == vocabulary.tokenize_text("Ada Brenner. Ada Brenner sings.").tokens.tolist()
    )


def test_sentence_length_is_capped_without_periods(vocabulary):
    assert max(len(sentence.split()) for sentence in split_sentences(vocabulary, "word " * 1000)) == MAX_SENTENCE_LENGTH


def test_typography_does_not_change_tokens(vocabulary):
    plain, typeset = 'Zoe\'s "Warsaw" office', "\ufeffZoe\u0308’s “War\u00adsaw”\u00a0office"
    assert vocabulary.tokenize_text(typeset).tokens.tolist() == vocabulary.tokenize_text(plain).tokens.tolist()


def test_combining_accent_is_normalized(vocabulary):
    composed, decomposed = (vocabulary.tokenize_text(f"Zo{e}lle sang") for e in ("\u00eb", "e\u0308"))
    assert (decomposed.words, decomposed.shapes.tolist()) == (composed.words, composed.shapes.tolist())


def test_each_line_of_a_list_of_names_is_a_block(vocabulary):
    names = vocabulary.tokenize_text("Ada Brenner\nPiet van Smit\r\nQuillon Mills Ltd.\nTom Okafor")
    assert names.block_starts.tolist() == [0, 2, 5, 9, 11]
    wrapped = vocabulary.tokenize_text("The prize went to Ada\nBrenner and Tom\nOkafor of Leeds.")
    assert wrapped.block_starts.tolist() == [0, len(wrapped.words)]
