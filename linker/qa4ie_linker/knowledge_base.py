"""An immutable snapshot of all sources, queried as one knowledge base."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from qa4ie_linker.index.index import Hit, Index
from qa4ie_linker.ranking.candidates import LinkCandidate, MatchType
from qa4ie_linker.ranking.classes import find_unambiguous_classes
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.gazetteer import find_names
from qa4ie_linker.ranking.id_space import IdSpace
from qa4ie_linker.ranking.queries import LinkQuery
from qa4ie_linker.ranking.ranker import Ranking, Rankings, load_rankings
from qa4ie_linker.types import STARTER, WIKIDATA, DocumentEntity, Fact, Link, NameMatch


@dataclass(frozen=True)
class SearchResult:
    """A search candidate. `selected` is true if the name alone would be linked to it."""

    link: Link
    matched_name: str
    match_type: str
    description: str
    type: str | None
    selected: bool
    classes: tuple[str, ...] = ()

    @classmethod
    def from_hit(cls, link: Link, hit: Hit, match_type: str, *, selected: bool) -> SearchResult:
        return cls(link, hit.name, match_type, hit.description, hit.type, selected, tuple(hit.classes.split()))


@dataclass(frozen=True)
class _ProposedLink:
    link: Link
    candidate: LinkCandidate


class KnowledgeBase:
    """Links and searches names in a fixed set of indexes. `version` is a digest of the indexes and rankings."""

    def __init__(self, indexes: Sequence[Index], rankings: Rankings | None = None) -> None:
        rankings = rankings or load_rankings()
        self._catalogues = [index for index in indexes if index.id_space != WIKIDATA]
        wikidata_indexes = [index for index in indexes if index.id_space == WIKIDATA]
        # The largest source comes first, because it usually has the best description of an entry.
        self.wikidata = IdSpace(WIKIDATA, sorted(wikidata_indexes, key=lambda index: -index.size), rankings.link_counts)
        self._id_spaces: list[tuple[IdSpace, Ranking]] = [(self.wikidata, rankings.wikidata)]
        self._id_spaces += [(IdSpace(index.name, [index]), rankings.catalogue) for index in self._catalogues]
        self.custom_types: frozenset[str] = frozenset().union(*(index.custom_types for index in indexes))
        self.is_starter_only = [index.name for index in wikidata_indexes] == [STARTER]
        parts = [rankings.digest, *(f"{index.id_space} {index.digest}" for index in indexes)]
        self.version = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]

    def link(self, text: str, entities: Sequence[DocumentEntity], facts: Sequence[Fact]) -> list[Link | None]:
        """Link the entities of one document.

        Args:
            text: The document's text.
            entities: Its entities, with spans into `text`.
            facts: Its (subject index, property id, object index) triples, used as context.

        Returns:
            One link per entity, or None where no candidate is confident enough.
        """
        document = Document.build(text, entities, facts)
        proposals = defaultdict(list)
        for id_space, ranking in self._id_spaces:
            for query, ranked in id_space.rank(ranking, document).items():
                if (selected := ranking.select_candidate([confidence for confidence, _ in ranked])) is not None:
                    confidence, candidate = ranked[selected]
                    proposals[query].append(_ProposedLink(id_space.build_link(confidence, candidate.hit), candidate))
        links = {
            query: max(proposed_links, key=lambda proposal: _get_precedence(query, proposal)).link
            for query, proposed_links in proposals.items()
        }
        return [links.get(query) if query else None for query in document.queries]

    def search(self, name: str, entity_type: str | None = None) -> list[SearchResult]:
        """Find the candidates for a name without context.

        Args:
            name: The name to search for.
            entity_type: Its type; by default, the type of its best candidate.

        Returns:
            The selected candidate, if any, then the others by descending confidence.
        """
        entity = DocumentEntity(entity_type or self._infer_type(name), (name,), ((0, len(name)),))
        (selected,) = self.link(name, [entity], ())
        results = []
        for id_space, ranking in self._id_spaces:
            for ranked in id_space.rank(ranking, Document.build(name, [entity])).values():
                for confidence, candidate in ranked:
                    link = id_space.build_link(confidence, candidate.hit)
                    results.append(
                        SearchResult.from_hit(
                            link, candidate.hit, candidate.match_type.name.lower(), selected=link == selected
                        )
                    )
        return sorted(results, key=lambda result: (not result.selected, -result.link.confidence))

    def find_by_id(self, entry_id: str) -> list[SearchResult]:
        """Return the entry with id `entry_id` from each id space that has one."""
        return [
            SearchResult.from_hit(id_space.build_link(1.0, hit), hit, "id", selected=True)
            for id_space, _ in self._id_spaces
            for hit in [hit for index in id_space.indexes for hit in index.find_by_ids([entry_id])][:1]
        ]

    def find_names(self, text: str) -> list[NameMatch]:
        """Return the catalogue names in `text`, sorted and non-overlapping."""
        return find_names(text, self._catalogues) if self._catalogues else []

    def find_unambiguous_classes(self, entities: Sequence[DocumentEntity]) -> list[tuple[str, ...]]:
        """Return each entity's Wikidata classes, or an empty tuple if its name is ambiguous or unknown."""
        return find_unambiguous_classes(entities, self.wikidata.indexes, self._catalogues)

    def _infer_type(self, name: str) -> str:
        document = Document.build("", [DocumentEntity("MISC", (name,), ())])
        candidates = [
            candidate
            for id_space, _ in self._id_spaces
            for group in id_space.find_candidates(document)[0].values()
            for candidate in group
        ]
        best = min(candidates, key=lambda candidate: (candidate.match_type, -candidate.popularity), default=None)
        return (best and best.hit.type) or "MISC"


def _get_precedence(query: LinkQuery, proposal: _ProposedLink) -> tuple[int, float]:
    """Return a sort key. A catalogue entry outranks Wikidata's only if its name and type both match."""
    if proposal.link.source == WIKIDATA:
        return 1, proposal.link.confidence
    candidate = proposal.candidate
    # An untyped entry matches anything but a one-word LOC or PER: a product called Phoenix is not the city.
    if candidate.hit.type:
        type_matches = candidate.hit.type == query.type
    else:
        type_matches = len(query.name) > 1 or query.type not in ("LOC", "PER")
    return 2 * (type_matches and candidate.match_type <= MatchType.LONGER_NAME), proposal.link.confidence
