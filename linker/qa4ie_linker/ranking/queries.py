"""Builds link queries: each entity's name, with its longer form and other context from the document."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from qa4ie_linker.normalization import (
    FUNCTION_WORDS,
    Words,
    get_initials,
    normalize_name,
    split_legal_form,
    tokenize_name,
)
from qa4ie_linker.ranking.countries import Country, find_country_by_demonym
from qa4ie_linker.ranking.languages import is_language
from qa4ie_linker.types import DocumentEntity
from qa4ie_linker.vocabulary import load_vocabulary

_UNLINKED_TYPES = ("TIME", "NUM")
_MAX_NAME_LENGTH = 300
_MAX_OTHER_NAMES = 3
_MAX_SURNAMES = 2
_TITLES = frozenset(
    "mr mrs ms miss mx dr prof professor sir dame president senator sen rep gov governor minister prime judge "  # noqa: SIM905
    "justice gen general col colonel capt captain lt sgt rev mayor chancellor secretary coach ceo".split()
)
_CAPITALISED_RUN = re.compile(
    r"\b[A-ZÀ-Þ][\w'’-]{0,40}(?:(?: (?:of|for|the|de|van|von)){0,2} [A-ZÀ-Þ][\w'’-]{0,40}){1,6}"
)
_LIST_CONJUNCTION = re.compile(r",? (?:and|or|&) (?:the )?")
# Capitalised words that end a name: "said Joe Biden Tuesday". Months that are also surnames are excluded.
_DATE_WORDS = frozenset(
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February July September October November "  # noqa: SIM905
    "December".split()
)
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)


@dataclass(eq=False, slots=True)
class LinkQuery:
    """A name to link. Entities that share a query get the same link."""

    text: str
    type: str | None
    start: int
    end: int
    name: Words = field(init=False)
    legal_form: str = field(init=False)
    other_names: tuple[str, ...] = ()
    longer_query: LinkQuery | None = None
    region: str = ""  # the Texas of "Paris, Texas", whether or not the mention includes it
    is_region: bool = False  # it is that Texas
    surnames: tuple[str, ...] = ()  # of the people mentioned nearest to a bare first name
    country: Country | None = None  # set if the name is a demonym
    is_language: bool = False  # the demonym names the language
    spans: list[tuple[int, int]] = field(default_factory=list)  # of all entities that share the query
    name_shares: dict[Words, float] = field(default_factory=dict)  # the fraction of its mentions with each name

    def __post_init__(self) -> None:
        self.name, self.legal_form = split_legal_form(tokenize_name(self.text))


def build_queries(text: str, entities: Sequence[DocumentEntity]) -> list[LinkQuery | None]:
    """Return one query per entity, or None if it is unlinkable. "Curie" shares the query of "Marie Curie"."""
    # By name, then by region. The empty region has the latest query of that name.
    queries_by_name: defaultdict[tuple[str, str, bool], dict[str, LinkQuery]] = defaultdict(dict)
    regions = _find_regions(text, entities)
    queries: list[LinkQuery | None] = []
    mentions: list[tuple[int, LinkQuery]] = []
    for entity in entities:
        query = build_standalone_query(entity)
        if query:
            query.is_language = query.country is not None and is_language(text, entity.spans)
            if query.type == "LOC":
                stated_region = next((regions[start] for start, _ in entity.spans if start in regions), "")
                query.region = query.text.partition(",")[2].partition(",")[0].strip() or stated_region
            # A mention without a region refers to the last town of that name. The first region applies to earlier ones.
            namesakes = queries_by_name[query.text, entity.type, query.is_language]
            if namesakes and not (query.region and namesakes[""].region):
                namesakes[""].region = namesakes[""].region or query.region
                query = namesakes[""]
            query = namesakes[""] = namesakes.setdefault(query.region, query)
            mentions += [(start, query) for start, _ in entity.spans if entity.type != "VALUE"]
        queries.append(query)

    mentions += [(query.start, query) for query in _find_unlisted_names(text, entities)]
    full_names = _FullNameIndex(mentions)
    region_names = set(regions.values())
    same_person = {}
    for query in dict.fromkeys(filter(None, queries)):
        if query.type == "VALUE" and not query.country:
            continue
        query.is_region = query.type == "LOC" and query.text in region_names
        short_form = strip_titles(query.name) if query.type == "PER" else query.name
        query.longer_query = None if query.region else full_names.find_nearest(short_form, query)
        if query.longer_query and query.longer_query.type == query.type == "ORG":
            query.country = None  # "American" after "American Airlines"
        if query.country:  # the tagger's type for a demonym is arbitrary
            query.type, query.region, query.longer_query = "MISC" if query.is_language else "LOC", "", None
        if query.type == "PER" and len(short_form) == 1:
            if query.longer_query and query.longer_query.type == "PER":
                same_person[query] = query.longer_query
            else:
                query.surnames = full_names.find_nearby_surnames(query.start)
    queries = [query and same_person.get(query, query) for query in queries]
    for query, entity in zip(queries, entities, strict=True):
        if query:
            query.spans += entity.spans
    return queries


def build_standalone_query(entity: DocumentEntity) -> LinkQuery | None:
    """Build a query from the entity's longest name, without document context."""
    if entity.type in _UNLINKED_TYPES or not entity.names:
        return None
    name_counts = Counter(entity.names)
    longest = max(name_counts, key=len)
    others = [name for name, _ in name_counts.most_common(_MAX_OTHER_NAMES + 1) if name != longest]
    if len(longest) > _MAX_NAME_LENGTH:
        return None
    start, end = min(entity.spans, default=(0, 0))
    query = LinkQuery(
        longest.removeprefix("the "),
        entity.type,
        start,
        min(end, start + _MAX_NAME_LENGTH),
        other_names=tuple(others[:_MAX_OTHER_NAMES]),
    )
    if not query.name:
        return None
    for name in query.other_names:
        query.name_shares[normalize_name(name)] = name_counts[name] / len(entity.names)
    query.name_shares[query.name] = query.name_shares.get(query.name, 0) + name_counts[longest] / len(entity.names)
    if entity.type != "PER" and not longest.islower():  # excludes the surname French and the noun polish
        query.country = find_country_by_demonym(query.name)
    return query


def _find_regions(text: str, entities: Sequence[DocumentEntity]) -> dict[int, str]:
    """Map the start offset of "Paris" in "Paris, Texas" to "Texas". Lists such as "A, B and C" are excluded."""
    location_ends = {start: end for entity in entities if entity.type == "LOC" for start, end in entity.spans}
    next_starts = {
        start: end + 2
        for start, end in location_ends.items()
        if text.startswith(", ", end) and end + 2 in location_ends
    }
    regions = {}
    for start in next_starts.keys() - next_starts.values():
        last = next_starts[start]
        while next_starts.get(last, last) > last:
            last = next_starts[last]
        conjunction = _LIST_CONJUNCTION.match(text, location_ends[last])
        if not (conjunction and conjunction.end() in location_ends):
            regions[start] = text[next_starts[start] : location_ends[next_starts[start]]]
    return regions


def strip_titles(name: Words) -> Words:
    while len(name) > 1 and name[0] in _TITLES:
        name = name[1:]
    return name


def _find_unlisted_names(text: str, entities: Sequence[DocumentEntity]) -> Iterator[LinkQuery]:
    """Yield capitalised phrases outside all entities, since a caller may list "Curie" but not "Marie Curie"."""
    covered = bytearray(len(text))
    for entity in entities:
        for start, end in entity.spans:
            span = slice(start, min(end, start + _MAX_NAME_LENGTH))
            covered[span] = b"\1" * len(covered[span])
    for run in _CAPITALISED_RUN.finditer(text):
        if covered.find(1, *run.span()) < 0:
            parts = list(takewhile(lambda part: part not in _DATE_WORDS, _POSSESSIVE.sub("", run[0]).split()))
            yield LinkQuery(" ".join(parts), None, *run.span())
            if person := _extract_person_name(parts):
                yield LinkQuery(person, "PER", *run.span())


def _extract_person_name(parts: list[str]) -> str:
    """Extract "Joe Biden" from "Former President Joe Biden", by a known first name or two rare words."""
    vocabulary = load_vocabulary()
    folded = ["".join(tokenize_name(part)) for part in parts]
    name_like = [
        word not in FUNCTION_WORDS
        and word not in _TITLES
        and (
            vocabulary.lowercase_fraction.get(word, 0) < 0.5
            or vocabulary.surname_counts.get(word, 0) > 10
            or vocabulary.first_name_counts.get(word, 0) > 10
        )
        for word in folded
    ]
    pair_starts = [index for index in range(len(parts) - 1) if name_like[index] and name_like[index + 1]]
    for first in pair_starts:
        if folded[first] in vocabulary.first_name_counts:
            return " ".join(parts[first : first + 2 + (first + 1 in pair_starts)])
    rare_pair_starts = [
        index for index in pair_starts if vocabulary.lowercase_fraction.keys().isdisjoint(folded[index : index + 2])
    ]
    return " ".join(parts[rare_pair_starts[-1] : rare_pair_starts[-1] + 2]) if rare_pair_starts else ""


class _FullNameIndex:
    """A document's multi-word names, indexed by their possible short forms."""

    def __init__(self, mentions: list[tuple[int, LinkQuery]]) -> None:
        self._by_short_form: defaultdict[tuple[Words, str | None], list[tuple[int, LinkQuery]]] = defaultdict(list)
        self._people: list[tuple[int, LinkQuery]] = []
        for mention in sorted(mentions, key=_get_start):
            query = mention[1]
            name = strip_titles(query.name) if query.type == "PER" else query.name
            if not 1 < len(name) <= 8:
                continue
            short_forms = {name[:index] for index in range(1, len(name))} | {
                name[index:] for index in range(1, len(name))
            }
            if query.type == "PER":
                self._people.append(mention)
                short_forms |= {(name[0], name[-1])} - {name}
            else:
                short_forms |= {(get_initials(name),), ("".join([word[0] for word in name]),)}
            for short_form in short_forms:
                self._by_short_form[short_form, query.type].append(mention)
                self._by_short_form[short_form, "any"].append(mention)

    def find_nearest(self, short_form: Words, query: LinkQuery) -> LinkQuery | None:
        """Return the last full name before `query`, else the first after it. Names of the same type are preferred."""
        mentions = self._by_short_form.get((short_form, query.type)) or self._by_short_form.get((short_form, "any"))
        if not mentions:
            return None
        return mentions[max(bisect_right(mentions, query.start, key=_get_start) - 1, 0)][1]

    def find_nearby_surnames(self, start: int) -> tuple[str, ...]:
        index = bisect_left(self._people, start, key=_get_start)
        nearby = self._people[max(index - _MAX_SURNAMES, 0) : index + _MAX_SURNAMES]
        return tuple(dict.fromkeys(query.name[-1] for _, query in nearby))


def _get_start(mention: tuple[int, LinkQuery]) -> int:
    return mention[0]
