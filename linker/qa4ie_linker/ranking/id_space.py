"""An id space: all Wikidata sources together, or one catalogue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from qa4ie_linker.index.index import Hit, Index
from qa4ie_linker.ranking.candidates import LinkCandidate, find_candidates
from qa4ie_linker.ranking.constraints import is_contradicted
from qa4ie_linker.ranking.context import build_contexts
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.features import Matrix, compute_features
from qa4ie_linker.ranking.link_counts import NO_LINK_COUNTS, LinkCounts
from qa4ie_linker.ranking.queries import LinkQuery
from qa4ie_linker.ranking.ranker import Ranking
from qa4ie_linker.types import WIKIDATA, Link

RankedCandidates = list[tuple[float, LinkCandidate]]


@dataclass(frozen=True)
class IdSpace:
    name: str
    indexes: Sequence[Index]
    link_counts: LinkCounts = NO_LINK_COUNTS

    def find_candidates(self, document: Document) -> tuple[Mapping[LinkQuery, list[LinkCandidate]], Matrix]:
        """Return the candidates of each query that has any, and one feature row per candidate."""
        is_catalogue = self.name != WIKIDATA
        candidates_by_query = {
            query: [
                candidate
                for candidate in candidates
                if not is_contradicted(query, candidate, document.evidence[query], catalogue=is_catalogue)
            ]
            for query, candidates in find_candidates(document, self.indexes, self.link_counts).items()
        }
        size = max((index.size for index in self.indexes), default=0)
        contexts = build_contexts(document, candidates_by_query)
        candidates_by_query = {query: candidates for query, candidates in candidates_by_query.items() if candidates}
        features = compute_features(
            document, candidates_by_query, contexts, self.link_counts, size, catalogue=is_catalogue
        )
        return candidates_by_query, features

    def rank(self, ranking: Ranking, document: Document) -> dict[LinkQuery, RankedCandidates]:
        candidates_by_query, features = self.find_candidates(document)
        if not candidates_by_query:
            return {}
        starts = list(accumulate(map(len, candidates_by_query.values()), initial=0))[:-1]
        confidences = iter(ranking.compute_confidences(features, np.array(starts)).tolist())
        return {
            query: [(next(confidences), candidate) for candidate in candidates]
            for query, candidates in candidates_by_query.items()
        }

    def build_link(self, confidence: float, hit: Hit) -> Link:
        return Link(self.name, hit.id, hit.label, round(confidence, 4), hit.same_as, hit.custom_type)
