"""SQuAD's answer normalization, which ignores case, punctuation and articles, and its scores."""

import re
import string
from collections import Counter
from collections.abc import Iterable

Words = tuple[str, ...]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def tokenize_answer(answer: str) -> Words:
    """Return the lowercased words of `answer`, without punctuation or articles."""
    return tuple(_ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split())


def normalize_answer(answer: str) -> Words:
    """Return a comparison key that is never empty, so that the band "The The" differs from the grade "A"."""
    return tokenize_answer(answer) or (answer.lower(),)


def count_common_words(first: Words, second: Words) -> int:
    """Return the size of the multiset intersection of `first` and `second`."""
    return (Counter(first) & Counter(second)).total()


def compute_squad_scores(answer: str, gold_answers: Iterable[str]) -> tuple[bool, float]:
    """Return the exact match and token F1 of `answer`, each maximized over `gold_answers`."""
    words = tokenize_answer(answer)
    gold_words = list(map(tokenize_answer, gold_answers))
    if words in gold_words:
        return True, 1.0
    return False, max(2 * count_common_words(words, gold) / (len(words) + len(gold)) for gold in gold_words)
