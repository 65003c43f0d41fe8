"""A document prepared for linking: the parts that do not depend on the knowledge base."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from qa4ie_linker.ranking.countries import Country, find_countries
from qa4ie_linker.ranking.evidence import Evidence, collect_evidence
from qa4ie_linker.ranking.queries import LinkQuery, build_queries
from qa4ie_linker.ranking.sports import detect_sport
from qa4ie_linker.types import DocumentEntity, Fact

_MAX_COUNTRIES = 2


@dataclass(frozen=True)
class Document:
    text: str
    queries: Sequence[LinkQuery | None]  # one per entity
    facts: Sequence[Fact]
    evidence: dict[LinkQuery, Evidence]  # has each distinct query, in order
    countries: list[Country]  # the most often mentioned
    sport: str

    @classmethod
    def build(cls, text: str, entities: Sequence[DocumentEntity], facts: Sequence[Fact] = ()) -> Self:
        queries = build_queries(text, entities)
        evidence = collect_evidence(text, entities, queries, facts)
        counts: Counter[Country] = Counter()
        for query in evidence:
            for country in find_countries(query.text) if query.type not in ("PER", "VALUE") else ():
                counts[country] += len(query.spans)
        countries = sorted(counts, key=lambda country: (-counts[country], country.id))[:_MAX_COUNTRIES]
        return cls(text, queries, facts, evidence, countries, detect_sport(text))
