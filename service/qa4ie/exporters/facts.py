"""Conversion of responses to facts, and the node ids and labels that all exporters share."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from pydantic_core import to_json

from qa4ie.core.hashing import compute_digest
from qa4ie.schemas.facts import FactSource, Node, StoredFact
from qa4ie.schemas.response import Qualifiers, Response, ResponseEntity, Triple
from qa4ie_linker.types import WIKIDATA

SOURCE_COLUMNS = "document", "page", "evidence", "metadata"
QUALIFIER_COLUMNS = "start_time", "end_time", "point_in_time", "amount", "amount_unit", "former"
STATUS_COLUMNS = "inferred", "review", "first_seen", "last_seen"


def convert_responses(responses: Iterable[Response]) -> Iterator[StoredFact]:
    """Yield the triples of `responses` as facts, as if each document were the only one in a store."""
    for response in responses:
        facts: dict[str, StoredFact] = {}
        for triple in response["triples"]:
            new_fact = _convert_triple(triple, response)
            fact = facts.setdefault(new_fact["id"], new_fact)
            if triple["qualifiers"] and triple["qualifiers"] not in fact["statements"]:
                fact["statements"].append(triple["qualifiers"])
                fact["qualifiers"] = triple["qualifiers"]
        yield from facts.values()


def _convert_triple(triple: Triple, response: Response) -> StoredFact:
    subject, object_ = (to_node(response["entities"][end["entity"]]) for end in (triple["subject"], triple["object"]))
    source = FactSource(
        document=response["id"],
        metadata=response["metadata"],
        confidence=triple["confidence"],
        evidence=triple["evidence"],
    )
    fact = StoredFact(
        id=compute_digest(get_node_id(subject), triple["relation"]["id"], get_node_id(object_), response["id"])[:20],
        subject=subject,
        relation=triple["relation"],
        object=object_,
        confidence=triple["confidence"],
        qualifiers={},
        statements=[],
        source_count=1,
        sources=[source],
    )
    if "calibrated" in triple:
        fact["calibrated"] = False
    if "inferred" in triple:
        fact["inferred"] = True
    if "date" in response:
        fact["first_seen"] = fact["last_seen"] = source["date"] = response["date"]
    return fact


def list_statements(fact: StoredFact | Triple) -> list[Qualifiers]:
    """Return the qualifiers of each distinct period of `fact`. A fact without qualifiers has one empty entry."""
    return cast("StoredFact", fact).get("statements") or [fact["qualifiers"]]


def to_node(entity: ResponseEntity) -> Node:
    """Return the description of `entity` without its document-specific fields."""
    return Node(
        key=entity["key"],
        name=entity["name"],
        type=entity["type"],
        custom_type=entity["custom_type"],
        kb_id=entity["kb_id"],
        kb_label=entity["kb_label"],
        kb_source=entity["kb_source"],
        same_as=entity.get("same_as"),
        value=entity["value"],
        unit=entity["unit"],
    )


def get_node_id(node: Node) -> str:
    """Return an id that is stable across exports. Dates and numbers have no key and are identified by value."""
    if node["same_as"]:
        return f"{WIKIDATA}:{node['same_as']}"
    value = node["name"] if node["value"] is None else node["value"]
    return node["key"] or f"value-{compute_digest(node['type'], str(value), node['unit'] or '')[:16]}"


def get_node_label(node: Node) -> str:
    """Return the knowledge base's label, unless it is only the id, as for a link given without a label."""
    return node["kb_label"] if node["kb_label"] and node["kb_label"] != node["kb_id"] else node["name"]


def get_qualifier_cells(qualifiers: Qualifiers) -> tuple[Any, ...]:
    """Return the `QUALIFIER_COLUMNS` values of one statement."""
    amount = qualifiers.get("amount")
    return (
        *(qualifiers.get("start_time"), qualifiers.get("end_time"), qualifiers.get("point_in_time")),
        *((amount["value"], amount["unit"]) if amount else (None, None)),
        "true" if "former" in qualifiers else None,
    )


def get_status_cells(fact: StoredFact) -> tuple[Any, ...]:
    """Return the `STATUS_COLUMNS` values of `fact`."""
    return "true" if "inferred" in fact else "false", fact.get("review"), fact.get("first_seen"), fact.get("last_seen")


def get_top_source_cells(fact: StoredFact, qualifiers: Qualifiers) -> tuple[Any, ...]:
    """Return the `SOURCE_COLUMNS` values of the top source that states `qualifiers`. A user's own fact has none."""
    if not fact["sources"]:
        return (None,) * len(SOURCE_COLUMNS)

    def count_shared_qualifiers(source: FactSource) -> int:
        statements = source.get("statements", ())
        return max((sum(qualifiers.get(k) == v for k, v in own.items()) for own in statements), default=0)

    # The store may have combined a statement from several sources.
    source = max(fact["sources"], key=count_shared_qualifiers) if qualifiers else fact["sources"][0]
    passages = source["evidence"]
    return (
        source["document"],
        passages[0].get("page") if passages else None,
        " … ".join(" ".join(passage["text"].split()) for passage in passages if passage["text"]),
        to_json(source["metadata"]).decode() if source["metadata"] else None,
    )
