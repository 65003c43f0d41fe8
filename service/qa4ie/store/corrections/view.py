"""Shows a document's result as the store sees it: with the store's keys, and obeying the corrections."""

from dataclasses import dataclass, replace

from pydantic_core import from_json
from sqlalchemy import Connection

from qa4ie.pipeline.entity_keys import get_canonical_key
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.facts import Node
from qa4ie.schemas.response import ResponseEntity
from qa4ie.store.corrections.anchors import CorrectedDocument, correct_document
from qa4ie.store.corrections.records import has_corrections
from qa4ie.store.index.ids import compute_fact_id, get_fact_digest, get_node_key
from qa4ie.store.index.occurrences import get_visible_nodes, select_occurrences
from qa4ie.store.merging import canonicalize_triple
from qa4ie.store.records import Record
from qa4ie.store.sql import run_query, select_in


@dataclass(frozen=True)
class DocumentView:
    document: CorrectedDocument
    nodes: dict[int, int]  # by entity index
    descriptions: dict[int, tuple[Node, bool]]  # by node, with whether it is renamed
    reviews: dict[int, int]  # by fact digest

    def get_review(self, fact: Fact, nodes: dict[int, int] | None = None) -> int:
        """Return the value of `facts.review` for one of the document's facts."""
        nodes = self.nodes if nodes is None else nodes
        if not self.reviews or fact.subject not in nodes or fact.object not in nodes:
            return 0
        triple = canonicalize_triple(nodes[fact.subject], fact.relation, nodes[fact.object])
        return self.reviews.get(get_fact_digest(compute_fact_id(triple)), 0)

    def correct_entities(self, entities: list[ResponseEntity]) -> list[ResponseEntity]:
        return self._correct_entities(entities, self._find_nodes(entities))

    def correct_result(self, result: ExtractionResult) -> ExtractionResult:
        """Correct a result whose entities are among the document's. An accepted fact has the confidence 1."""
        nodes = self._find_nodes(result.entities)
        result = result.with_entities(self._correct_entities(result.entities, nodes))
        if not self.reviews:
            return result
        reviewed = ((fact, self.get_review(fact, nodes)) for fact in result.facts)
        facts = [replace(f, confidence=1.0, inferred=False) if review else f for f, review in reviewed if review >= 0]
        return replace(result, facts=tuple(sorted(facts, key=lambda fact: -fact.confidence)))

    def _find_nodes(self, entities: list[ResponseEntity]) -> dict[int, int]:
        stored_entities = self.document.result.entities
        nodes_by_span = {_get_signature(stored_entities[index]): node for index, node in self.nodes.items()}
        found = ((index, nodes_by_span.get(_get_signature(entity))) for index, entity in enumerate(entities))
        return {index: node for index, node in found if node is not None}

    def _correct_entities(self, entities: list[ResponseEntity], nodes: dict[int, int]) -> list[ResponseEntity]:
        return [
            _describe_entity(entity, *self.descriptions[nodes[index]]) if entity["key"] and index in nodes else entity
            for index, entity in enumerate(entities)
        ]


def load_document_view(connection: Connection, number: int, record: Record) -> DocumentView:
    is_corrected = has_corrections(connection)
    nodes = get_visible_nodes(select_occurrences(connection, number))
    query = "SELECT node, description, is_renamed FROM nodes WHERE node IN (??)"
    rows = select_in(connection, query, set(nodes.values()))
    descriptions = {node: (from_json(description), bool(is_renamed)) for node, description, is_renamed in rows}
    query = "SELECT digest, facts.review FROM sources JOIN facts ON digest = fact WHERE document = ?"
    reviews = {d: review for d, review in (run_query(connection, query, number) if is_corrected else ()) if review}
    return DocumentView(correct_document(connection, number, record, is_corrected), nodes, descriptions, reviews)


def _get_signature(entity: ResponseEntity) -> tuple[object, ...]:
    first_mention = entity["mentions"][0]
    return entity["type"], entity["key"], first_mention["start"], first_mention["end"]


def _describe_entity(entity: ResponseEntity, node: Node, is_renamed: bool) -> ResponseEntity:
    if get_canonical_key(entity) != get_node_key(node):
        entity = entity | {"key": node["key"], "kb_id": node["kb_id"], "kb_label": node["kb_label"]}
        entity["kb_source"], entity["link_confidence"] = node["kb_source"], 1.0 if node["kb_id"] else None
        entity.pop("same_as", None)
        if node["same_as"]:
            entity["same_as"] = node["same_as"]
    return entity | {"name": node["name"], "kb_label": node["kb_label"]} if is_renamed else entity
