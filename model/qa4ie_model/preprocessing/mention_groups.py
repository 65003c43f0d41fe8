"""Groups the mentions of a window that are scored against each other."""

import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qa4ie_model.entities import VALUE, Entity, get_mention_text
from qa4ie_model.preprocessing.text import IntArray, TokenizedText
from qa4ie_model.preprocessing.windows import Window

# Pair scoring is quadratic and pair reasoning cubic, so a window with many names gets several groups.
MAX_MENTIONS = 80
OVERLAP_MENTIONS = 24
SIMILARITY_FEATURE_COUNT = 8

_STOP_WORDS = frozenset(["the", "of", "and", "for", "in", "de", "s"])

Name = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class MentionGroup:
    window: int
    first: IntArray  # [mentions] word indexes in the window
    last: IntArray  # [mentions]
    similarity_features: NDArray[np.bool_]  # [mentions, mentions, SIMILARITY_FEATURE_COUNT]
    entities: IntArray  # [entities] indexes in the document
    owner: IntArray  # [mentions] indexes in `entities`


def make_mention_groups(
    text: TokenizedText, windows: Sequence[Window], entities: Sequence[Entity]
) -> Iterator[MentionGroup]:
    # The word pointer finds VALUE answers, so they are not candidates in a group.
    mentions = sorted(
        (m, index) for index, entity in enumerate(entities) if entity.type != VALUE for m in entity.mentions
    )
    if not mentions or not windows:
        return
    # The first fragment represents a discontinuous mention: the rest belongs to another mention too.
    first, last = text.find_word_ranges(np.array([mention[0] for mention, _ in mentions]))
    owners = np.array([owner for _, owner in mentions])
    names = [normalize_name(get_mention_text(text.string, mention)) for mention, _ in mentions]
    for index, window in enumerate(windows):
        words = window.words
        runs = first.searchsorted([*((word, word + 1) for word in window.antecedent), (window.start, window.end)])
        inside = np.array([mention for low, high in runs.tolist() for mention in range(low, high)])
        if not inside.size:
            continue
        for start in range(0, max(len(inside) - OVERLAP_MENTIONS, 1), MAX_MENTIONS - OVERLAP_MENTIONS):
            part = inside[start : start + MAX_MENTIONS]
            present, owner = np.unique(owners[part], return_inverse=True)
            yield MentionGroup(
                window=index,
                first=words.searchsorted(first[part]),
                last=words.searchsorted(last[part], side="right") - 1,
                similarity_features=_compute_similarity_features(tuple([names[mention] for mention in part.tolist()])),
                entities=present,
                owner=owner,
            )


@lru_cache(maxsize=20_000)
def _normalize_word(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(c if c.isalnum() else " " * (c != "." and unicodedata.category(c)[0] in "PS") for c in letters)


@lru_cache(maxsize=20_000)
def normalize_name(name: str) -> Name:
    """Returns the distinctive words of a name, without case, accents and punctuation."""
    words = [part for word in name.split() for part in _normalize_word(word).split()]
    return tuple(word for word in words if word not in _STOP_WORDS) or (name.casefold(),)


@lru_cache(maxsize=64)  # merging and answering compare the same mentions
def _compute_similarity_features(names: tuple[Name, ...]) -> NDArray[np.bool_]:
    ids: dict[Hashable, int] = {}
    keys = np.array(
        [
            [ids.setdefault(key, len(ids)) for key in (whole, name[0], name[-1], whole[:4], initials)]
            for name in names
            for whole, initials in [("".join(name), "".join(word[0] for word in name))]
        ]
    )
    rows, columns = np.array(
        [(index, ids.setdefault(word, len(ids))) for index, name in enumerate(names) for word in name]
    ).T
    bags = np.zeros((len(names), len(ids)), np.float32)
    bags[rows, columns] = 1
    # Not `@`: that wakes a second pool of threads, which then competes with the network's.
    shared = np.einsum("iw,jw->ij", bags, bags)
    inside = shared == shared.diagonal()[:, None]
    acronym = keys[:, None, 0] == keys[None, :, 4]
    equal = keys[:, None, :4] == keys[None, :, :4]
    return np.dstack([equal, shared > 0, inside, inside.T, acronym | acronym.T])
