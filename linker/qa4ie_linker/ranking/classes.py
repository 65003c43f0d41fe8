"""Finds the Wikidata classes of entities with unambiguous names, for relation proposal (step 2)."""

from collections.abc import Sequence

from qa4ie_linker.index import keys
from qa4ie_linker.index.index import Hit, Index
from qa4ie_linker.ranking.queries import LinkQuery, build_standalone_query
from qa4ie_linker.types import NAME_TYPES, DocumentEntity

# The minimum ratio of the top entry's popularity to the total popularity of its namesakes.
_MIN_POPULARITY_RATIO = 4
# A one-word name has many referents outside the knowledge base, so its entry must also be popular.
_MIN_ONE_WORD_POPULARITY = 30


def find_unambiguous_classes(
    entities: Sequence[DocumentEntity], wikidata: Sequence[Index], catalogues: Sequence[Index]
) -> list[tuple[str, ...]]:
    queries = [build_standalone_query(entity) if entity.type in NAME_TYPES else None for entity in entities]
    requested_keys = {keys.build_full_key(query.name) for query in queries if query}
    wikidata_results = [index.look_up(requested_keys) for index in wikidata]
    catalogue_results = [index.look_up(requested_keys) for index in catalogues]

    def get_classes(query: LinkQuery) -> tuple[str, ...]:
        key = keys.build_full_key(query.name)
        for results in (catalogue_results, wikidata_results):
            if hits := [hit for hits_by_key in results for hit in hits_by_key.get(key, ())]:
                return _select_classes(query, hits)
        return ()

    return [get_classes(query) if query else () for query in queries]


def _select_classes(query: LinkQuery, hits: list[Hit]) -> tuple[str, ...]:
    best = max(hits, key=lambda hit: hit.popularity)
    namesake_popularity = sum({hit.id: max(hit.popularity, 1) for hit in hits if hit.id != best.id}.values())
    min_popularity = _MIN_ONE_WORD_POPULARITY if len(query.name) == 1 else 0
    if best.type != query.type or best.popularity < max(_MIN_POPULARITY_RATIO * namesake_popularity, min_popularity):
        return ()
    return tuple(sorted({name for hit in hits if hit.id == best.id for name in hit.classes.split()}))
