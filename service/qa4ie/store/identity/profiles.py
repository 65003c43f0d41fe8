"""Collects the evidence that one document gives about the identity of each unlinked entity."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from qa4ie.pipeline.entity_keys import fold_lookup_name, get_canonical_key, is_term
from qa4ie.pipeline.regions import Region, find_qualified_places, find_region
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.response import ResponseEntity
from qa4ie.store.identity.names import find_aliases, is_common_name, parse_name
from qa4ie_model.relations import INVERSES

# By entity type: the attribute that each relation gives. An entity normally has one value of an attribute.
_ATTRIBUTES = {
    "PER": {"P569": "birth_date", "P570": "death_date", "P19": "birthplace", "P27": "citizenship"}
    | {"P22": "father", "P25": "mother"},
    "ORG": {"P571": "inception_date", "P159": "location", "P17": "location"},
    "LOC": {"P131": "location", "P17": "location", "P1376": "location"},
    "MISC": {"P577": "publication_date", "P50": "author", "P57": "director", "P175": "performer"},
}
# For a name that many organizations have, these differences suffice too.
_COMMON_NAME_ATTRIBUTES = {"P740": "location", "P131": "location", "P112": "founder", "P749": "parent"}
# Readers often guess these from a country elsewhere in the text, so they count only if it is named nearby.
_COUNTRY_RELATIONS = "P17", "P27"
_MAX_COUNTRY_DISTANCE = 60  # characters
_PLACE_ATTRIBUTES = ("location", "birthplace", "citizenship")
# Shared by too many entities to indicate identity.
_UNINFORMATIVE_RELATIONS = frozenset({"P17", "P27", "P30", "P103", "P172", "P140", "P364", "P407", "P495", "P1412"})
_LANGUAGE_RELATIONS = frozenset({"P37", "P103", "P364", "P407", "P1412"})
_DEMONYM_ENDINGS = "ish", "an", "ese", "ch", "ic", "eek"
_BEFORE_LANGUAGE = re.compile(r"\b(?:in|into|speaks?|spoke|speaking) $")
_AFTER_LANGUAGE, _PHRASE_END = re.compile(r"[ -](?:language|speak)|:"), re.compile(r"[.,;)]| and\b| or\b|$")
# Relations whose object is described by them. A firm's employees or a city's natives vary with every document.
_DESCRIBES_OBJECT = frozenset(
    {"P112", "P169", "P488", "P3320", "P1037", "P50", "P57", "P22", "P25", "P40", "P6", "P35"}
)
_DIVISION_SUFFIXES = ("county", "district", "province", "region", "township", "municipality", "borough", "parish")
# One person rarely has occupations in two of these fields. Business and politics combine with any.
_FIELDS = {
    occupation: field
    for field, occupations in {
        "sport": "athlete boxer cricketer cyclist footballer goalkeeper golfer gymnast midfielder quarterback "
        "skier sprinter striker swimmer wrestler",
        "science": "astronomer biochemist biologist botanist cardiologist chemist dentist geologist mathematician "
        "nurse physician physicist scientist surgeon",
        "arts": "actor actress cellist comedian composer dancer drummer guitarist musician painter pianist rapper "
        "sculptor singer violinist",
        "trades": "baker bricklayer butcher carpenter chef electrician farmer mechanic plumber welder",
    }.items()
    for occupation in occupations.split()
}
_CONTEXT_NAME_COUNT = 3
_MAX_CONTEXT_DISTANCE = 300  # characters
_MAX_COMPARED_MENTIONS = 20
_MAX_FEATURES = 24


class Profile(NamedTuple):
    """What a document says about an unlinked entity. Equal profiles are always one entity.

    Attributes:
        name: The type and normalized name, or the location in the text if the name identifies nothing.
        aliases: Other names, in the same form.
        attributes: (attribute, value) pairs. Different values of one attribute are evidence of two entities.
        features: Related entities. A shared one is evidence of one entity.
        needs_evidence: Whether the name is too common to join profiles without a shared feature.
    """

    name: str
    aliases: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    features: tuple[str, ...] = ()
    needs_evidence: bool = False


@dataclass(frozen=True, slots=True)
class _Edge:
    relation: str
    entity_index: int
    is_outgoing: bool


class ProfileBuilder:
    """Builds the profiles of one document from its stated facts with a confidence of at least `threshold`."""

    def __init__(self, result: ExtractionResult, text: str | None, text_digest: str, threshold: float) -> None:
        self._entities, self._text, self._text_digest = result.entities, text, text_digest
        self._qualifying_regions = find_qualified_places(self._entities, result.facts)
        self._edges: defaultdict[int, list[_Edge]] = defaultdict(list)
        for fact in result.facts:
            if fact.confidence >= threshold and not fact.inferred and not fact.relation.startswith("qa4ie:"):
                self._edges[fact.subject].append(_Edge(fact.relation, fact.object, is_outgoing=True))
                inverse = "P131" if fact.relation == "P150" else INVERSES.get(fact.relation)
                self._edges[fact.object].append(_Edge(inverse or fact.relation, fact.subject, inverse is not None))
        self._context_mentions = sorted(
            (mention["start"], index)
            for index, entity in enumerate(self._entities)
            if entity["type"] in ("PER", "ORG")
            for mention in entity["mentions"]
        )

    def find_country(self, index: int) -> Region | None:
        """Return the country or continent that the entity names, also as a demonym."""
        entity = self._entities[index]
        region = find_region(entity["name"]) if entity["type"] in ("LOC", "MISC") else None
        if region is None or region.level == "division" or index in self._qualifying_regions:
            return None
        is_demonym = entity["name"] != region.label and entity["name"].endswith(_DEMONYM_ENDINGS)
        is_language = any(edge.relation in _LANGUAGE_RELATIONS and not edge.is_outgoing for edge in self._edges[index])
        if (is_language and entity["type"] == "MISC") or (
            self._text and is_demonym and _is_named_as_language(self._text, entity)
        ):
            return None
        return region

    def build_profile(self, index: int) -> Profile:
        entity = self._entities[index]
        type_ = entity["type"]
        if country := self.find_country(index):
            return Profile(f"region {country.id}")
        if is_term(entity):
            return Profile(f"VALUE {fold_lookup_name(entity['name'])}")
        if (name := parse_name(type_, entity["name"])) is None:
            return Profile(f"local {self._text_digest} {entity['mentions'][0]['start']} {type_}")
        is_common = type_ != "LOC" and is_common_name(type_, name)
        attributes = {*name.details, *self._iterate_attributes(index, is_common)}
        features = dict.fromkeys(self._iterate_features(index))
        needs_evidence = is_common and type_ != "ORG"
        if needs_evidence:
            features |= dict.fromkeys(self._iterate_context(index))
        return Profile(
            name.get_identity(type_),
            tuple(sorted({alias.get_identity(type_) for alias in find_aliases(entity, name, self._text)})),
            tuple(sorted(attributes)),
            # Without any feature, equal profiles of a common name would be one entity.
            tuple(sorted(list(features)[:_MAX_FEATURES])) + ((self._text_digest,) if needs_evidence else ()),
            needs_evidence,
        )

    def _iterate_attributes(self, index: int, is_common: bool) -> Iterator[tuple[str, str]]:
        entity = self._entities[index]
        type_ = entity["type"]
        attributes = _ATTRIBUTES.get(type_, {}) | (_COMMON_NAME_ATTRIBUTES if is_common and type_ == "ORG" else {})
        if region := self._qualifying_regions.get(index):
            yield from _describe_region("location", region)
        for edge in self._edges[index]:
            other, attribute = self._entities[edge.entity_index], attributes.get(edge.relation)
            if not edge.is_outgoing or (edge.relation in _COUNTRY_RELATIONS and not _is_near(entity, other)):
                continue
            if edge.relation == "P106" and (field := _FIELDS.get(other["name"].lower().rpartition(" ")[2])):
                yield "field", field
            elif attribute in _PLACE_ATTRIBUTES:
                yield from self._describe_place(attribute, edge.entity_index)
            elif attribute and attribute.endswith("_date"):
                if isinstance(other["value"], str):
                    yield attribute, other["value"]
            elif attribute and (identity := _get_identity(other)):
                yield attribute, identity

    def _describe_place(self, attribute: str, index: int) -> Iterator[tuple[str, str]]:
        """Places are compared level by level, so that "Leeds" does not contradict "England"."""
        place = self._entities[index]
        if region := find_region(place["kb_label"] or place["name"]):
            yield from _describe_region(attribute, region)
        elif attribute != "citizenship" and (name := parse_name("LOC", place["kb_label"] or place["name"])):
            level = name.words[-1] if name.words[-1] in _DIVISION_SUFFIXES else "locality"
            yield f"{attribute}.{level}", " ".join(name.words)
            if region := self._qualifying_regions.get(index):
                yield from _describe_region(attribute, region)

    def _iterate_features(self, index: int) -> Iterator[str]:
        if self._entities[index]["type"] == "LOC":
            return
        for edge in self._edges[index]:
            other = self._entities[edge.entity_index]
            is_descriptive = edge.is_outgoing or edge.relation in _DESCRIBES_OBJECT
            is_informative = edge.relation not in _UNINFORMATIVE_RELATIONS and other["type"] != "VALUE"
            if is_descriptive and is_informative and (identity := _get_identity(other)):
                yield identity

    def _iterate_context(self, index: int) -> Iterator[str]:
        """Yield the people and organizations that are named nearest to the first mention."""
        start = self._entities[index]["mentions"][0]["start"]
        first, last = (
            bisect_left(self._context_mentions, (start + distance, 0))
            for distance in (-_MAX_CONTEXT_DISTANCE, _MAX_CONTEXT_DISTANCE)
        )
        nearest = sorted(self._context_mentions[first:last], key=lambda mention: abs(mention[0] - start))
        identities = (_get_identity(self._entities[other]) for _, other in nearest if other != index)
        yield from list(dict.fromkeys(filter(None, identities)))[:_CONTEXT_NAME_COUNT]


def _is_named_as_language(text: str, entity: ResponseEntity) -> bool:
    """Return whether every mention is like "the French language" or "in French,"."""
    return all(
        _AFTER_LANGUAGE.match(text, mention["end"])
        or (
            _BEFORE_LANGUAGE.search(text, max(mention["start"] - 10, 0), mention["start"])
            and _PHRASE_END.match(text, mention["end"])
        )
        for mention in entity["mentions"]
    )


def _is_near(entity: ResponseEntity, other: ResponseEntity) -> bool:
    return any(
        max(first["start"], second["start"]) - min(first["end"], second["end"]) <= _MAX_COUNTRY_DISTANCE
        for first, second in product(
            entity["mentions"][:_MAX_COMPARED_MENTIONS], other["mentions"][:_MAX_COMPARED_MENTIONS]
        )
    )


def _describe_region(attribute: str, region: Region) -> Iterator[tuple[str, str]]:
    if region.level == "division" and attribute != "citizenship":
        yield f"{attribute}.division", region.id
    if region.country:
        yield f"{attribute}.country", region.country


def _get_identity(entity: ResponseEntity) -> str | None:
    """Return a value that is equal for two documents' mentions of a related entity, or None if it is uninformative."""
    if entity["key"] is None or find_region(entity["kb_label"] or entity["name"]):
        return None
    if entity["kb_id"]:
        return get_canonical_key(entity)
    name = parse_name(entity["type"], entity["name"])
    return name.get_identity(entity["type"]) if name else None
