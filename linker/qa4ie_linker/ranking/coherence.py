"""Features that compare a candidate with what the document says about the name, and with labelled links."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log1p, log10

from qa4ie_linker.index.keys import build_full_key
from qa4ie_linker.normalization import normalize_name
from qa4ie_linker.ranking.candidates import LinkCandidate
from qa4ie_linker.ranking.categories import CATEGORIES_BY_TYPE, Category, categorize_entry
from qa4ie_linker.ranking.context import Context
from qa4ie_linker.ranking.countries import find_countries
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.link_counts import UNLINKED, LinkCounts
from qa4ie_linker.ranking.queries import LinkQuery

COHERENCE_FEATURES = (
    "demonym", "mention_count", "locative", "after_article", "modifier", "quoted", "sport", "candidate_count",
    "name_documents", "name_unlinked", "name_table_links",
    "link_documents", "link_document_share", "link_table_links", "link_table_share",
    "adjacent", "in_container", "not_in_container", "same_start_year",
    "category_fits_type", "category_conflicts_with_type", "category_fits_role", "category_conflicts_with_role",
    "team_in_sport", "place_in_sport", "mention_share", "label_is_name", "id_magnitude",
    "country_share", "country_absent", "region_after_town", "acronym_of_other_name", "document_popularity",
    *(f"category_{category.name.lower()}" for category in Category),
)  # fmt: skip

_CATEGORY_INDICATORS = [tuple(category == other for other in Category) for category in Category]
_NO_COUNTS: Mapping[str, int] = {}
_normalize_cached = lru_cache(maxsize=16384)(normalize_name)


def compute_coherence_features(
    document: Document,
    query: LinkQuery,
    candidates: Sequence[LinkCandidate],
    context: Context,
    link_counts: LinkCounts,
    *,
    catalogue: bool,
) -> list[tuple[float, ...]]:
    """Return the values of COHERENCE_FEATURES for each of `candidates`."""
    evidence, key = document.evidence[query], build_full_key(query.name)
    document_counts, table_counts = link_counts.documents.get(key, _NO_COUNTS), link_counts.tables.get(key, _NO_COUNTS)
    document_total, table_total = sum(document_counts.values()), sum(table_counts.values())
    query_values = (
        query.country is not None and not catalogue,
        log1p(len(query.spans)),
        evidence.locative_fraction,
        evidence.article_fraction,
        evidence.modifier_fraction,
        evidence.quoted_fraction,
        bool(document.sport),
        log1p(len(candidates)),
        log1p(document_total),
        document_counts.get(UNLINKED, 0) / (document_total + 0.5),
        log1p(table_total),
    )
    type_categories = CATEGORIES_BY_TYPE.get(query.type or "", frozenset())
    role_categories = frozenset().union(*[CATEGORIES_BY_TYPE[role_type] for role_type in evidence.role_types])
    country_total = sum(context.country_counts.values()) - len(context.own_countries)
    rows = []
    for candidate in candidates:
        hit = candidate.hit
        category = categorize_entry(hit.type, hit.label, hit.description, hit.classes)
        stems = {*hit.stems.split(), *hit.place_stems.split()}
        document_count, table_count = document_counts.get(hit.id, 0), table_counts.get(hit.id, 0)
        is_in_container = not stems.isdisjoint(context.containers)
        countries = find_countries(hit.description) or find_countries(hit.label)
        country_count = sum(
            [context.country_counts.get(country, 0) - (country in context.own_countries) for country in countries]
        )
        rows.append((
            *query_values,
            log1p(document_count), document_count / (document_total + 0.5),
            log1p(table_count), table_count / (table_total + 0.5),
            log1p(len(stems & context.adjacent)),
            is_in_container, bool(context.containers and stems) and not is_in_container,
            hit.start_year in evidence.start_years,
            category in type_categories, bool(category) and category not in type_categories,
            category in role_categories, bool(category and role_categories) and category not in role_categories,
            bool(document.sport) and category == Category.TEAM,
            bool(document.sport) and category in CATEGORIES_BY_TYPE["LOC"] and not evidence.locative_fraction,
            query.name_shares.get(_normalize_cached(hit.name), 0.0),
            _normalize_cached(hit.label) == query.name,
            0 if catalogue else min(log10(int(hit.id[1:19])), 8),  # Wikidata numbered well-known items first
            country_count / (country_total + 1), bool(countries) and not country_count and log1p(country_total),
            query.is_region and category == Category.REGION,
            hit.name.isupper() and not query.text.isupper() and len(query.name) > 1,
            log1p(link_counts.entity_documents.get(hit.id, 0)),
            *_CATEGORY_INDICATORS[category],
        ))  # fmt: skip
    return rows
