"""Candidate features. Their names and order must equal those in ranking.json."""

from collections.abc import Iterable, Mapping
from itertools import repeat
from math import log1p, log10

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from qa4ie_linker.index.index import Hit
from qa4ie_linker.index.keys import KeyType
from qa4ie_linker.normalization import Words, extract_stems, split_legal_form, tokenize_name
from qa4ie_linker.ranking.candidates import LinkCandidate, MatchType
from qa4ie_linker.ranking.coherence import COHERENCE_FEATURES, compute_coherence_features
from qa4ie_linker.ranking.context import Context
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.link_counts import LinkCounts
from qa4ie_linker.ranking.queries import LinkQuery
from qa4ie_linker.types import NAME_TYPES
from qa4ie_linker.vocabulary import MAX_RARITY, load_vocabulary

Matrix = NDArray[np.float32]

_TYPES = (*NAME_TYPES, "VALUE")
_QUERY_FEATURES = (
    *(f"named_{entity_type}" for entity_type in _TYPES),
    "one_word", "length", "acronym", "ordinary_word", "has_digits", "common_full_name", "bare_first_name",
    "bare_surname",
    "has_longer_name", "longer_name_same_type", "longer_name_person", "longer_name_unlisted",
    "initials_of_longer_name", "has_exact_match", "base_size",
)  # fmt: skip
_NAME_FEATURES = (
    "similarity", "same_words", "case_differs", "legal_form_differs", "legal_form_unknown", "digits_differ",
    "same_letters", "same_length", "extra_words", "extra_words_ordinary", "extra_words_generic",
)  # fmt: skip
_ENTRY_FEATURES = (
    "popularity", "popularity_lead", "sharing_key", "has_article", "common_noun", "same_type", "other_type",
    "is_place", "is_person", "is_country",
)  # fmt: skip
_CONTEXT_FEATURES = (
    "described",
    "near",
    "passage",
    "unsupported",
    "peers",
    "related",
    "rest_of_name_in_passage",
    "in_region",
    "not_in_region",
    "rival_in_region",
    "common_surname_shared",
)
FEATURES = (
    *_QUERY_FEATURES, *_NAME_FEATURES, *_ENTRY_FEATURES, *_CONTEXT_FEATURES, *COHERENCE_FEATURES,
    *(f"via_{match_type.name.lower()}" for match_type in MatchType),
    *(f"as_{key_type.name.lower()}" for key_type in KeyType),
)  # fmt: skip

COUNTRY_CLASSES = frozenset({"Q6256", "Q3624078"})
# Words whose presence or absence does not change which company a name refers to.
_GENERIC_WORDS = frozenset({"group", "company", "corporation"})
_EXACT_NAME_VALUES = (1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0)
_NO_DESCRIPTION_VALUES = (0,) * 6
# The size feature is clamped to the largest knowledge base seen in training.
_MAX_INDEX_SIZE = 500_000


def compute_features(
    document: Document,
    candidates_by_query: Mapping[LinkQuery, list[LinkCandidate]],
    contexts: Mapping[LinkQuery, Context],
    link_counts: LinkCounts,
    index_size: int,
    *,
    catalogue: bool,
) -> Matrix:
    """Return a (candidate count, len(FEATURES)) matrix, with rows in iteration order."""
    log_size = log10(min(max(index_size, 3000), _MAX_INDEX_SIZE))
    values: list[float] = []
    bit_masks = []
    for query, candidates in candidates_by_query.items():
        if not candidates:
            continue
        context = contexts[query]
        query_values = (
            *_compute_query_features(query),
            any(c.match_type == MatchType.EXACT for c in candidates),
            log_size,
        )
        best, second, *_ = [*sorted([log1p(c.popularity) for c in candidates], reverse=True), 0.0]
        region = extract_stems(query.region) if query.region else set()
        in_region = (
            [_is_in_region(region, candidate) for candidate in candidates] if region else [False] * len(candidates)
        )
        coherence = compute_coherence_features(document, query, candidates, context, link_counts, catalogue=catalogue)
        for candidate, is_in_region, coherence_values in zip(candidates, in_region, coherence, strict=True):
            hit, popularity = candidate.hit, log1p(candidate.popularity)
            values += query_values
            values += _EXACT_NAME_VALUES if hit.name == query.text else _compute_name_features(query, candidate)
            values += (
                popularity,
                popularity - (second if popularity == best else best),
                log1p(candidate.key_entry_count),
                hit.has_article,
                hit.label.islower(),
                hit.type == query.type,
                hit.type is not None and hit.type != query.type,
                hit.type == "LOC",
                hit.type == "PER",
                not COUNTRY_CLASSES.isdisjoint(hit.classes.split()),
            )
            values += _compute_context_features(query, hit, context) if hit.stems else _NO_DESCRIPTION_VALUES
            values += (
                candidate.match_type != MatchType.EXACT and _compute_label_overlap(query, hit, context),
                is_in_region,
                bool(region and (hit.stems or hit.place_stems)) and not is_in_region,
                not is_in_region and any(in_region),
                candidate.match_type == MatchType.SHARED_SURNAME and log1p(_count_surname(hit.name)),
            )
            values += coherence_values
            bit_masks.append(candidate.match_type_mask | 1 << (len(MatchType) + hit.key_type))
    bit_count = len(MatchType) + len(KeyType)
    flags = np.array(bit_masks, dtype=np.int64)[:, None] >> np.arange(bit_count) & 1
    return np.hstack([np.array(values).reshape(-1, len(FEATURES) - bit_count), flags], dtype=np.float32)


def _compute_query_features(query: LinkQuery) -> tuple[float, ...]:
    name, longer_query, vocabulary = query.name, query.longer_query, load_vocabulary()
    is_person = query.type == "PER"
    first_name_count, surname_count = (
        vocabulary.first_name_counts.get(name[0], 0) + 0.5,
        vocabulary.surname_counts.get(name[-1], 0) + 0.5,
    )
    return (
        *[query.type == entity_type for entity_type in _TYPES],
        len(name) == 1,
        log1p(sum(map(len, name))),
        len(query.text) < 7 and query.text.isupper(),
        _get_lowercase_fraction(name),
        bool(_get_digit_tokens(name)),
        # Many people are called John Carter, and most of them are in no knowledge base.
        is_person and len(name) == 2 and log1p(first_name_count * surname_count / 100),
        is_person and len(name) == 1 and log1p(first_name_count),
        is_person and len(name) == 1 and log1p(surname_count),
        longer_query is not None,
        longer_query is not None and longer_query.type == query.type,
        longer_query is not None and longer_query.type == "PER",
        longer_query is not None and longer_query.type is None,
        longer_query is not None and name[0] not in longer_query.name,
    )


def _compute_name_features(query: LinkQuery, candidate: LinkCandidate) -> tuple[float, ...]:
    surface_form = candidate.hit.name
    if candidate.match_type == MatchType.LONGER_NAME and query.longer_query:
        query = query.longer_query
    name, legal_form = split_legal_form(tokenize_name(surface_form))
    query_name, entry_name = "".join(query.name), "".join(name)
    extra = () if query_name == entry_name else set(name).symmetric_difference(query.name)
    return (
        OSA.normalized_similarity(query_name, entry_name),
        query_name == entry_name and surface_form.islower() == query.text.islower() and len(name) == len(query.name),
        # "US" is not "Us", but a long name in capitals is only a headline.
        len(query_name) < 6 and surface_form.isupper() != query.text.isupper() and not query.text.islower(),
        bool(legal_form and query.legal_form) and legal_form != query.legal_form,
        bool(query.legal_form) and not legal_form,
        not (query_name + entry_name).isalpha() and _get_digit_tokens(name) != _get_digit_tokens(query.name),
        len(query_name) == len(entry_name) and sorted(query_name) == sorted(entry_name),
        len(query_name) == len(entry_name),
        min(len(extra), 4),
        _get_lowercase_fraction(extra),
        bool(extra) and _GENERIC_WORDS.issuperset(extra),
    )


def _compute_context_features(query: LinkQuery, hit: Hit, context: Context) -> tuple[float, ...]:
    """Compute the rarity-weighted overlap between a candidate's description and the document."""
    rarity = load_vocabulary().rarity
    near = passage = unsupported = peers = related = 0.0
    for stem in hit.stems.split():
        weight = rarity.get(stem, MAX_RARITY)
        if stem in context.passage:
            passage += weight
            if stem in context.near:
                near += weight
        else:
            unsupported += weight
        if context.peers.get(stem, query) is not query:
            peers += weight
        if stem in context.related:
            related += weight
    # Places only add support: a text seldom names all that contain the entry.
    for stem in hit.place_stems.split():
        if stem in context.passage and stem not in hit.stems:
            passage += rarity.get(stem, MAX_RARITY)
    return 1, log1p(near), log1p(passage), unsupported / (passage + unsupported + 0.5), log1p(peers), log1p(related)


def _is_in_region(region: set[str], candidate: LinkCandidate) -> bool:
    return bool(candidate.match_type_mask >> MatchType.WITH_REGION & 1) or region <= extract_stems(
        f"{candidate.hit.name} {candidate.hit.stems} {candidate.hit.place_stems}"
    )


def _compute_label_overlap(query: LinkQuery, hit: Hit, context: Context) -> float:
    """Return the fraction of the label's other stems that are in the passage ("Northwestern" for "Wildcats")."""
    remaining_stems = extract_stems(hit.label).difference([word[:5] for word in query.name])
    return len(remaining_stems & context.passage) / len(remaining_stems) if remaining_stems else 0.0


def _get_lowercase_fraction(name: Iterable[str]) -> float:
    return min(map(load_vocabulary().lowercase_fraction.get, name, repeat(0.0)), default=0.0)


def _count_surname(name: str) -> int:
    return load_vocabulary().surname_counts.get(tokenize_name(name)[-1], 0)


def _get_digit_tokens(name: Words) -> list[str]:
    return [word for word in name if word[0].isdigit()]
