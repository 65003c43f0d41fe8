"""A name's document context, as word stems and countries to compare with a candidate's description."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from qa4ie_linker.index.index import Hit
from qa4ie_linker.normalization import extract_stems
from qa4ie_linker.ranking.candidates import LinkCandidate, MatchType
from qa4ie_linker.ranking.countries import Country, find_countries
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.queries import LinkQuery

_NEARBY_CHARACTERS = 60
_ADJACENT_CHARACTERS = 20
_MAX_MENTIONS = 3
# A passage is three blocks of characters. A whole book would overlap with every description.
_BLOCK_LENGTH = 1500


@dataclass(frozen=True, slots=True)
class Context:
    adjacent: set[str]  # stems next to the first mentions: "province of", "midfielder"
    near: set[str]  # stems around the first mentions
    passage: set[str]
    peers: Mapping[str, LinkQuery | None]  # description stems of the passage's entities; None if several share one
    related: set[str]  # name and description stems of the entities that share a fact with this one
    containers: set[str]  # name stems of the places that facts put it in
    country_counts: Mapping[Country, int]  # the number of the passage's entities from each country
    own_countries: frozenset[Country]  # what this entity adds to `country_counts`


def build_contexts(
    document: Document, candidates_by_query: Mapping[LinkQuery, list[LinkCandidate]]
) -> dict[LinkQuery, Context]:
    if not any(candidates_by_query.values()):
        return {}
    text, queries = document.text, document.queries
    # The most popular exact match stands for each entity, which avoids a second pass over the document.
    likeliest = {query: _get_likeliest_hit(candidates) for query, candidates in candidates_by_query.items()}
    description_stems = {query: _get_description_stems(hit) for query, hit in likeliest.items()}
    countries = {query: _get_countries(query, hit) for query, hit in likeliest.items()}
    name_stems = {query: extract_stems(query.text) for query in candidates_by_query}
    related: defaultdict[LinkQuery, set[str]] = defaultdict(set)
    for subject, object_ in {(queries[subject], queries[object_]) for subject, _, object_ in document.facts}:
        if subject and object_ and subject is not object_:
            related[subject] |= description_stems[object_] | name_stems[object_]
            related[object_] |= description_stems[subject] | name_stems[subject]

    peers: defaultdict[int, dict[str, LinkQuery | None]] = defaultdict(dict)
    country_counts: defaultdict[int, Counter[Country]] = defaultdict(Counter)
    last_block = max(len(text) - 1, 0) // _BLOCK_LENGTH

    def clamp_block(block: int) -> int:
        return max(min(block, last_block - 1), 1)

    for query, description in description_stems.items():
        for block in {clamp_block(query.start // _BLOCK_LENGTH + step) for step in (-1, 0, 1)}:
            country_counts[block].update(countries[query])
            owners = peers[block]
            for stem in description:
                owners[stem] = None if stem in owners else query
    passages = {
        block: extract_stems(text[(block - 1) * _BLOCK_LENGTH : (block + 2) * _BLOCK_LENGTH]) for block in peers
    }

    def build_context(query: LinkQuery) -> Context:
        block, near = clamp_block(query.start // _BLOCK_LENGTH), _extract_window_stems(text, query, _NEARBY_CHARACTERS)
        return Context(
            adjacent=_extract_window_stems(text, query, _ADJACENT_CHARACTERS),
            near=near,
            passage=passages[block],
            peers=peers[block],
            related=related[query],
            containers=set().union(*[name_stems[place] for place in document.evidence[query].containers]),
            country_counts=country_counts[block],
            own_countries=countries[query],
        )

    return {query: build_context(query) for query, candidates in candidates_by_query.items() if candidates}


def _extract_window_stems(text: str, query: LinkQuery, width: int) -> set[str]:
    spans = query.spans[:_MAX_MENTIONS]
    return extract_stems(" ".join([f"{text[max(a - width, 0) : a]} {text[b : b + width]}" for a, b in spans]))


def _get_likeliest_hit(candidates: list[LinkCandidate]) -> Hit | None:
    exact = [candidate for candidate in candidates if candidate.match_type == MatchType.EXACT]
    return max(exact, key=lambda candidate: candidate.popularity).hit if exact else None


def _get_description_stems(hit: Hit | None) -> set[str]:
    return extract_stems(hit.label).union(hit.stems.split(), hit.place_stems.split()) if hit else set()


def _get_countries(query: LinkQuery, hit: Hit | None) -> frozenset[Country]:
    if query.type == "VALUE":
        return frozenset()
    named = frozenset[Country]() if query.type == "PER" else find_countries(query.text)
    return named or (find_countries(hit.description) if hit else named)
