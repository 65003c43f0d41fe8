"""Maps facts to RDF resources, independently of the serialization."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote

from pydantic_core import to_json

from qa4ie.core.hashing import compute_digest
from qa4ie.exporters.facts import get_node_id, get_node_label, list_statements
from qa4ie.schemas.facts import FactSource, Node, StoredFact
from qa4ie.schemas.response import Qualifiers
from qa4ie_linker.types import WIKIDATA
from qa4ie_model.relations import EVENT_PREFIX

PREFIXES = {
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "p": "http://www.wikidata.org/prop/",
    "ps": "http://www.wikidata.org/prop/statement/",
    "pq": "http://www.wikidata.org/prop/qualifier/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "qa": "urn:qa4ie:term:",
    "qa4ie": "urn:qa4ie:property:",
    "type": "urn:qa4ie:type:",
    "entity": "urn:qa4ie:entity:",
    "relation": "urn:qa4ie:relation:",
    "fact": "urn:qa4ie:fact:",
}
_WIKIDATA_KEY = re.compile(rf"{WIKIDATA}:(Q[0-9]+)")
_WIKIDATA_PROPERTY = re.compile("P[0-9]+")
_DATE_TYPES = {4: "xsd:gYear", 7: "xsd:gYearMonth", 10: "xsd:date"}  # by length
_TIME_PROPERTIES = {"start_time": "pq:P580", "end_time": "pq:P582", "point_in_time": "pq:P585"}
# Duplicate labels are harmless, so the set of labelled resources is bounded.
_MAX_LABELLED_RESOURCES = 50_000

type PrefixedName = str  # `prefix:local`, with a percent-encoded local part


class Literal(NamedTuple):
    text: str
    datatype: PrefixedName | None = None


_TRUE = Literal("true", "xsd:boolean")

type Term = PrefixedName | Literal
type _Properties = list[tuple[PrefixedName, Term]]
type Resource = tuple[PrefixedName, _Properties]


def build_resources(facts: Iterable[StoredFact], *, provenance: bool) -> Iterator[Resource]:
    labelled: set[object] = set()
    for fact in facts:
        if len(labelled) > _MAX_LABELLED_RESOURCES:
            labelled.clear()
        subject, predicate = (
            _make_entity_name(get_node_id(fact["subject"])),
            _make_predicate_name(fact["relation"]["id"]),
        )
        object_ = (
            _make_entity_name(get_node_id(fact["object"])) if fact["object"]["key"] else _make_literal(fact["object"])
        )
        for name, node in ((subject, fact["subject"]), (object_, fact["object"])):
            if isinstance(name, str) and (name, node["custom_type"]) not in labelled:
                labelled.add((name, node["custom_type"]))
                yield name, _describe_node(node)
        if predicate not in labelled:
            labelled.add(predicate)
            yield predicate, [("rdfs:label", Literal(fact["relation"]["label"]))]
        yield subject, [(predicate, object_)]
        # Qualifiers and the inferred flag change what a triple means, so they are exported without provenance too.
        if provenance or "inferred" in fact or any(list_statements(fact)):
            yield from _reify_fact(fact, subject, predicate, object_, provenance=provenance)


def _make_entity_name(key: str) -> PrefixedName:
    match = _WIKIDATA_KEY.fullmatch(key)
    return f"wd:{match[1]}" if match else f"entity:{quote(key, safe=':')}"


def _make_predicate_name(relation: str) -> PrefixedName:
    if relation.startswith(EVENT_PREFIX):
        return f"qa4ie:{quote(relation.removeprefix(EVENT_PREFIX), safe='')}"
    return f"wdt:{relation}" if _WIKIDATA_PROPERTY.fullmatch(relation) else f"relation:{quote(relation, safe='')}"


def _make_literal(node: Node) -> Literal:
    value = node["value"]
    if value is None:
        return Literal(node["name"])
    return _make_date_literal(value) if isinstance(value, str) else _make_number_literal(value)


def _make_date_literal(date: str) -> Literal:
    return Literal(date, _DATE_TYPES.get(len(date)))


def _make_number_literal(number: int | float) -> Literal:
    if isinstance(number, int):
        return Literal(str(number), "xsd:integer")
    return Literal(f"{Decimal(repr(number)):f}", "xsd:decimal")  # xsd:decimal has no exponent notation


def _describe_node(node: Node) -> _Properties:
    properties: _Properties = [
        ("rdfs:label", Literal(get_node_label(node))),
        ("qa:type", Literal(node["type"])),
    ]
    if custom_type := node["custom_type"]:
        properties += [("rdf:type", f"type:{quote(custom_type, safe='')}"), ("qa:customType", Literal(custom_type))]
    if node["same_as"] and node["key"]:
        properties.append(("owl:sameAs", _make_entity_name(node["key"])))
    return properties


def _reify_fact(
    fact: StoredFact, subject: PrefixedName, predicate: PrefixedName, object_: Term, *, provenance: bool
) -> Iterator[Resource]:
    """The fact's `rdf:Statement` has its qualifiers. A fact with several periods has another statement for each."""
    name, statements = f"fact:{fact['id']}", list_statements(fact)
    reification: _Properties = [
        ("rdf:type", "rdf:Statement"),
        ("rdf:subject", subject),
        ("rdf:predicate", predicate),
        ("rdf:object", object_),
    ]
    yield name, [*reification, *([("qa:inferred", _TRUE)] if "inferred" in fact else [])]
    for qualifiers in filter(None, statements):
        statement, properties = name, _describe_qualifiers(qualifiers)
        if len(statements) > 1:
            statement = f"{name}-statement-{compute_digest(repr(properties))[:12]}"
            properties = reification + properties
            yield name, [("qa:statement", statement)]
        if predicate.startswith("wdt:"):  # Wikidata's own form, so that queries written for it work unchanged
            yield subject, [(predicate.replace("wdt:", "p:"), statement)]
            properties.append((predicate.replace("wdt:", "ps:"), object_))
        yield statement, properties
    if provenance:
        yield from _describe_provenance(fact, name)


def _describe_qualifiers(qualifiers: Qualifiers) -> _Properties:
    properties: _Properties = [
        (name, _make_date_literal(date))
        for key, name in _TIME_PROPERTIES.items()
        if isinstance(date := qualifiers.get(key), str)
    ]
    if amount := qualifiers.get("amount"):
        properties.append(("qa:amount", _make_number_literal(amount["value"])))
        if amount["unit"]:
            properties.append(("qa:currency", Literal(amount["unit"])))
    if "former" in qualifiers:
        properties.append(("qa:former", _TRUE))
    return properties


def _describe_provenance(fact: StoredFact, name: PrefixedName) -> Iterator[Resource]:
    properties: _Properties = [
        ("qa:confidence", _make_number_literal(fact["confidence"])),
        ("qa:calibrated", Literal("false" if "calibrated" in fact else "true", "xsd:boolean")),
        ("qa:sourceCount", _make_number_literal(fact["source_count"])),
    ]
    if review := fact.get("review"):
        properties.append(("qa:review", Literal(review)))
    if unit := fact["object"]["unit"]:
        properties.append(("qa:unit", Literal(unit)))
    # Source IRIs derive from the document id, so that sources stay distinct when exports are merged.
    source_names = [f"{name}-{compute_digest(source['document'])[:12]}" for source in fact["sources"]]
    yield name, [*properties, *(("qa:source", source_name) for source_name in source_names)]
    yield from zip(source_names, map(_describe_source, fact["sources"]), strict=True)


def _describe_source(source: FactSource) -> _Properties:
    passages = source["evidence"]
    properties: _Properties = [
        ("qa:document", Literal(source["document"])),
        *(("qa:evidence", Literal(passage["text"])) for passage in passages if passage["text"]),
        *(("qa:page", _make_number_literal(page)) for page in sorted({p["page"] for p in passages if "page" in p})),
    ]
    if date := source.get("date"):
        properties.append(("qa:date", _make_date_literal(date)))
    if source["metadata"]:
        properties.append(("qa:metadata", Literal(to_json(source["metadata"]).decode(), "rdf:JSON")))
    return properties
