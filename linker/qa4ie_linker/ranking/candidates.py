"""Candidate generation: finds the entries that a name may refer to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from rapidfuzz import process
from rapidfuzz.distance import OSA

from qa4ie_linker.index import keys
from qa4ie_linker.index.index import Hit, Index
from qa4ie_linker.normalization import normalize_name
from qa4ie_linker.ranking.countries import Country, split_country_prefix
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.link_counts import LinkCounts
from qa4ie_linker.ranking.queries import LinkQuery, strip_titles
from qa4ie_linker.ranking.sports import generate_club_names, generate_national_team_names
from qa4ie_linker.types import WIKIDATA
from qa4ie_linker.vocabulary import load_vocabulary

# An exact match with this popularity ends the search for a one-word name.
_MIN_UNAMBIGUOUS_POPULARITY = 15
# Demonym and plural suffixes, each with the suffix that it may have replaced.
_SUFFIX_REPLACEMENTS = (
    ("s", ""), ("n", ""), ("ns", ""), ("an", ""), ("ans", ""), ("ian", ""), ("ians", ""), ("ian", "y"), ("an", "o"),
    ("ese", ""), ("ese", "a"), ("ish", ""), ("i", ""), ("is", ""), ("ic", ""),
)  # fmt: skip


class MatchType(IntEnum):
    """How a candidate was found, most reliable first. The names appear in the API and in ranking.json."""

    EXACT = 0
    OTHER_NAME = 1
    LONGER_NAME = 2
    WITH_REGION = 3
    BEFORE_COMMA = 4
    SHARED_SURNAME = 5
    WORD_ORDER = 6
    DEMONYM = 7
    MISSPELLING = 8
    NO_MIDDLE_NAME = 9
    PART_OF_NAME = 10
    NO_FIRST_WORD = 11
    NO_LAST_WORD = 12
    WITH_COUNTRY = 13
    TEAM = 14
    LINK_COUNT = 15


@dataclass(slots=True)
class LinkCandidate:
    hit: Hit
    match_type: MatchType
    match_type_mask: int  # one bit per MatchType that found the candidate
    popularity: float
    key_entry_count: int


KeyLookups = list[tuple[LinkQuery, MatchType, str]]
CandidatesByQuery = dict[LinkQuery, dict[str, LinkCandidate]]


def find_candidates(
    document: Document, indexes: Sequence[Index], link_counts: LinkCounts
) -> dict[LinkQuery, list[LinkCandidate]]:
    """Find candidates in indexes of one id space. Approximate keys are tried only for ambiguous queries."""
    queries = list(document.evidence)
    is_wikidata = any(index.id_space == WIKIDATA for index in indexes)
    candidates_by_query: CandidatesByQuery = {query: {} for query in queries}
    exact = [(query, *key) for query in queries for key in _generate_exact_keys(query)]
    _collect_candidates(exact, indexes, candidates_by_query)
    for query in queries:
        if is_wikidata and query.country:
            candidates_by_query[query] = _resolve_demonym(query, query.country, candidates_by_query[query], indexes)
    queries = [query for query in queries if not (is_wikidata and query.country) and query.type != "VALUE"]
    ambiguous = [query for query in queries if _is_ambiguous(query, candidates_by_query[query])]
    unmatched = [query for query in ambiguous if not candidates_by_query[query]]
    lookups = [(query, *key) for query in ambiguous for key in _generate_approximate_keys(query)]
    if is_wikidata:
        lookups += [(query, *key) for query in queries for key in _generate_contextual_keys(query, document)]
    _collect_candidates(lookups + _find_spelling_variants(unmatched, indexes), indexes, candidates_by_query)
    _collect_counted_candidates(queries, indexes, link_counts, candidates_by_query)
    return {query: list(candidates.values()) for query, candidates in candidates_by_query.items()}


def _generate_contextual_keys(query: LinkQuery, document: Document) -> Iterator[tuple[MatchType, str]]:
    """Yield the keys of the name as a sports team, and as an institution of the document's countries."""
    if query.type == "PER":
        return
    country, remainder = split_country_prefix(query.name)
    if document.sport and country and not remainder:
        names = generate_national_team_names(country.names[0], document.sport)
        yield from ((MatchType.TEAM, keys.build_full_key(name)) for name in names)
    elif document.sport == "football" and len(query.name) < 4:
        yield from ((MatchType.TEAM, keys.build_full_key(name)) for name in generate_club_names(query.name))
    common_words = load_vocabulary().lowercase_fraction
    if remainder and (country or (query.type != "LOC" and all(word in common_words for word in remainder))):
        for qualifier in [country] if country else document.countries:
            names = (name for name in qualifier.qualify_name(remainder) if name != query.name)
            yield from ((MatchType.WITH_COUNTRY, keys.build_full_key(name)) for name in names)


def _collect_counted_candidates(
    queries: Sequence[LinkQuery], indexes: Sequence[Index], counts: LinkCounts, candidates_by_query: CandidatesByQuery
) -> None:
    """Add the entries that a name links to in labelled text, although the source lacks that name for them."""
    missing = [
        (query, entry_id)
        for query in queries
        for entry_id in counts.get_ids(keys.build_full_key(query.name))
        if entry_id not in candidates_by_query[query]
    ]
    for index in indexes if missing else ():
        for hit in index.find_by_ids(entry_id for _, entry_id in missing):
            candidate = LinkCandidate(hit, MatchType.LINK_COUNT, 1 << MatchType.LINK_COUNT, hit.popularity, 1)
            candidates_by_query[missing[hit.key_index][0]].setdefault(hit.id, candidate)


def _generate_exact_keys(query: LinkQuery) -> Iterator[tuple[MatchType, str]]:
    yield MatchType.EXACT, keys.build_full_key(query.name)
    for other in query.other_names:
        # A bare surname adds no information to the full name.
        if (name := normalize_name(other)) and (len(name) > 1 or query.type != "PER"):
            yield MatchType.OTHER_NAME, keys.build_full_key(name)
    if query.type == "PER" and 1 < len(untitled := strip_titles(query.name)) < len(query.name):
        yield MatchType.OTHER_NAME, keys.build_full_key(untitled)
    if query.longer_query:
        yield MatchType.LONGER_NAME, keys.build_full_key(query.longer_query.name)
    if "," in query.text and (name := normalize_name(query.text.partition(",")[0])) != query.name:
        yield MatchType.BEFORE_COMMA, keys.build_full_key(name)
    if query.region and "," not in query.text:
        yield MatchType.WITH_REGION, keys.build_full_key(query.name + normalize_name(query.region))
    for surname in query.surnames:
        yield MatchType.SHARED_SURNAME, keys.build_full_key((query.name[-1], surname))


def _resolve_demonym(
    query: LinkQuery, country: Country, candidates: dict[str, LinkCandidate], indexes: Sequence[Index]
) -> dict[str, LinkCandidate]:
    """Return the country as the only candidate, or the language if the demonym names it."""
    if query.is_language:
        key = keys.build_full_key((*query.name, "language"))
        hits = [hit for index in indexes for hit in index.look_up([key]).get(key, ())]
        hits += [candidate.hit for candidate in candidates.values() if "language" in candidate.hit.description]
        hits = [hit for hit in hits if hit.type in (None, "MISC")]
    else:
        hits = [hit for index in indexes for hit in index.find_by_ids([country.id])]
    if not hits:
        return {}
    hit = max(hits, key=lambda hit: hit.popularity)
    hit = hit._replace(name=query.text, key_type=keys.KeyType.ALIAS)
    return {hit.id: LinkCandidate(hit, MatchType.EXACT, 1 << MatchType.EXACT, hit.popularity, 1)}


def _is_ambiguous(query: LinkQuery, candidates: dict[str, LinkCandidate]) -> bool:
    exact = [
        candidate
        for candidate in candidates.values()
        if candidate.match_type in (MatchType.EXACT, MatchType.BEFORE_COMMA)
    ]
    if len(query.name) > 1:
        return not exact
    return query.type == "PER" or all(candidate.popularity < _MIN_UNAMBIGUOUS_POPULARITY for candidate in exact)


def _generate_approximate_keys(query: LinkQuery) -> Iterator[tuple[MatchType, str]]:
    name, key = query.name, keys.build_full_key(query.name)
    if len(name) > 1:
        yield MatchType.WORD_ORDER, keys.build_unordered_key(name)
    for suffix, replacement in _SUFFIX_REPLACEMENTS:
        if key.endswith(suffix) and len(name[-1]) > len(suffix) + 2:
            yield MatchType.DEMONYM, key.removesuffix(suffix) + replacement
    if len(name) > 2 and query.type == "PER":
        yield MatchType.NO_MIDDLE_NAME, keys.build_full_key((name[0], name[-1]))
    yield MatchType.PART_OF_NAME, keys.build_partial_key(name)
    if len(name) > 1:
        yield MatchType.NO_FIRST_WORD, keys.build_full_key(name[1:])
        if len(name) > 3:
            yield MatchType.NO_FIRST_WORD, keys.build_full_key(name[-2:])
        if len(name) > 2 or query.type != "PER":
            yield MatchType.NO_LAST_WORD, keys.build_full_key(name[:-1])


def _find_spelling_variants(queries: Sequence[LinkQuery], indexes: Sequence[Index]) -> KeyLookups:
    """Find misspellings by edit distance to the keys adjacent in sort order, forwards and reversed."""
    full_keys = [
        (query, key) for query in queries if len(key := keys.build_full_key(query.name)) > keys.MIN_FUZZY_KEY_LENGTH
    ]
    probes = [(query, probe) for query, key in full_keys for probe in (key, keys.reverse_key(key))]
    lookups = []
    for index in indexes if probes else ():
        for (query, key), neighbours in zip(probes, index.find_neighbours([key for _, key in probes]), strict=True):
            max_edits = 1 if len(key) < 12 else 2
            for match, _, _ in process.extract(key, neighbours, scorer=OSA.distance, score_cutoff=max_edits):
                if match[0] == key[0]:
                    lookups.append(
                        (query, MatchType.MISSPELLING, match if key[0] == keys.FULL else keys.reverse_key(match))
                    )
    return lookups


def _collect_candidates(lookups: KeyLookups, indexes: Sequence[Index], candidates_by_query: CandidatesByQuery) -> None:
    if not lookups:
        return
    unique_keys = dict.fromkeys([key for _, _, key in lookups])
    results = [index.look_up(unique_keys) for index in indexes]
    for query, match_type, key in lookups:
        for hits_by_key in results:
            for hit in hits_by_key.get(key, ()):
                if query.type == "VALUE" and hit.name not in (query.text, query.text.lower()):
                    continue  # "mother" is not the film
                if (existing := candidates_by_query[query].get(hit.id)) is None:
                    candidates_by_query[query][hit.id] = LinkCandidate(
                        hit, match_type, 1 << match_type, hit.popularity, len(hits_by_key[key])
                    )
                else:
                    _merge_hit(existing, hit, match_type, query)


def _merge_hit(existing: LinkCandidate, hit: Hit, match_type: MatchType, query: LinkQuery) -> None:
    """Merge a repeated hit from another match type or source, keeping the best value of each field."""
    existing.match_type_mask |= 1 << match_type
    existing.popularity = max(existing.popularity, hit.popularity)
    if (match_type, hit.key_type) < (existing.match_type, existing.hit.key_type):
        existing.match_type = match_type
        existing.hit = existing.hit._replace(key_type=hit.key_type, name=hit.name)
    if hit.type == query.type != existing.hit.type:
        existing.hit = existing.hit._replace(type=hit.type)
    if hit.description and not existing.hit.description:
        existing.hit = existing.hit._replace(description=hit.description, stems=hit.stems)
    if (hit.start_year and not existing.hit.start_year) or (hit.place_stems and not existing.hit.place_stems):
        existing.hit = existing.hit._replace(
            start_year=existing.hit.start_year or hit.start_year,
            place_stems=existing.hit.place_stems or hit.place_stems,
        )
