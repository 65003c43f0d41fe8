"""Hard constraints: candidates that the document contradicts, whatever their popularity."""

from qa4ie_linker.normalization import normalize_name, split_legal_form, tokenize_name
from qa4ie_linker.ranking.candidates import LinkCandidate, MatchType
from qa4ie_linker.ranking.categories import Category, categorize_description
from qa4ie_linker.ranking.countries import find_countries
from qa4ie_linker.ranking.evidence import Evidence
from qa4ie_linker.ranking.queries import LinkQuery
from qa4ie_linker.vocabulary import load_vocabulary

# Sources disagree slightly on births. Founding dates also differ by mergers and refoundings.
_MAX_BIRTH_YEAR_ERROR = 2
_MAX_FOUNDING_YEAR_ERROR = 50
_MIN_ADJECTIVE_LOWERCASE_FRACTION = 0.2
# These regions are also cities, so after another city they are more likely the next item of a list.
_CITY_REGIONS = frozenset({"London", "New York", "Washington"})


def is_contradicted(query: LinkQuery, candidate: LinkCandidate, evidence: Evidence, *, catalogue: bool) -> bool:
    return (
        _has_date_conflict(query, candidate, evidence)
        or _has_region_conflict(query, candidate)
        or _is_common_modifier(query, candidate, evidence)
        or (catalogue and _has_type_conflict(query, candidate, evidence))
        # The author's own staff and acquaintances are seldom their famous namesakes.
        or (not catalogue and evidence.staff_role not in candidate.hit.description)
    )


def _has_date_conflict(query: LinkQuery, candidate: LinkCandidate, evidence: Evidence) -> bool:
    year = candidate.hit.start_year
    if year is None or not evidence.start_years or query.type not in ("PER", "ORG"):
        return False
    max_error = _MAX_BIRTH_YEAR_ERROR if query.type == "PER" else _MAX_FOUNDING_YEAR_ERROR
    return all(abs(abs(year) - stated_year) > max_error for stated_year in evidence.start_years)


def _has_region_conflict(query: LinkQuery, candidate: LinkCandidate) -> bool:
    """Return whether the text puts a town in a state or province of another country: "Paris, Texas"."""
    if not query.region or query.region in _CITY_REGIONS:
        return False
    description, region = candidate.hit.description, normalize_name(query.region)
    # Only regions count, because towns have changed countries: "Breslau, Germany".
    stated_countries = {country for country in find_countries(query.region) if region in country.regions}
    entry_countries = find_countries(description)
    is_elsewhere = bool(stated_countries and entry_countries) and stated_countries.isdisjoint(entry_countries)
    return is_elsewhere and categorize_description(description) == Category.SETTLEMENT


def _is_common_modifier(query: LinkQuery, candidate: LinkCandidate, evidence: Evidence) -> bool:
    """Return whether `query` is a common word that only starts the entry's name: "Western countries"."""
    return (
        len(query.name) == 1
        and query.type != "ORG"
        and evidence.modifier_fraction > 0.5
        and load_vocabulary().lowercase_fraction.get(query.name[0], 0) >= _MIN_ADJECTIVE_LOWERCASE_FRACTION
        and len(tokenize_name(candidate.hit.name)) > 1
        and candidate.match_type in (MatchType.PART_OF_NAME, MatchType.LONGER_NAME)
    )


def _has_type_conflict(query: LinkQuery, candidate: LinkCandidate, evidence: Evidence) -> bool:
    """Return whether a person or location matches a catalogue entry of another type: the town Dover and Dover Corp."""
    entry_name, legal_form = split_legal_form(tokenize_name(candidate.hit.name))
    entry_type = candidate.hit.type or ("ORG" if legal_form else None)
    if query.type not in ("PER", "LOC") or entry_type in (None, query.type) or query.legal_form:
        return False
    if query.region or query.type in evidence.role_types:
        return True
    # The tagger alone often mistypes an unknown name, so it is overruled by the entry's complete name.
    is_complete_name = entry_name == query.name and not (legal_form and len(entry_name) == 1)
    has_longer_name = candidate.match_type_mask >> MatchType.LONGER_NAME & 1
    return not (is_complete_name or has_longer_name or len(query.name) > 1) or (
        query.type == "LOC" and evidence.locative_fraction > 0.5 and len(query.name) == 1
    )
