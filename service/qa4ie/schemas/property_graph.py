"""Responses as nodes and edges whose properties are scalars, which every graph database accepts."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qa4ie.schemas.models import Entity, Triple

type Properties = dict[str, str | int | float | bool]

NODE_LABELS = {
    "PER": "Person",
    "ORG": "Organization",
    "LOC": "Location",
    "MISC": "Thing",
    "TIME": "Date",
    "NUM": "Number",
    "VALUE": "Value",
}
_MAX_INTEGER = 2**63 - 1  # in Neo4j


@dataclass(frozen=True, slots=True)
class GraphNode:
    id: str
    label: str
    properties: Properties


@dataclass(frozen=True, slots=True)
class GraphEdge:
    source: GraphNode
    label: str
    target: GraphNode
    properties: Properties


class NodeIdRegistry:
    """Assigns node ids that are stable across documents.

    An id is the entity's name, because graph retrievers look nodes up by name. If an earlier entity of that name had
    another link or key, the id has a suffix.
    """

    def __init__(self) -> None:
        self._first_keys: dict[tuple[str, str], str] = {}

    def get_id(self, entity: Entity) -> str:
        if entity.key is None:
            return entity.name if entity.value is None else f"{entity.value} {entity.unit or ''}".strip()
        name = " ".join((entity.kb_label or entity.name).split())
        # The key of an unlinked person or work depends on the facts in its document, so the name identifies it.
        is_identified_by_name = entity.custom_type or entity.type == "MISC" or (entity.type == "PER" and " " in name)
        if entity.kb_id is None and is_identified_by_name:
            return name
        key = entity.same_as or entity.kb_id or entity.key
        first_key = self._first_keys.setdefault((name, "linked" if entity.kb_id else entity.type), key)
        return name if key == first_key else f"{name} ({key})"


def format_edge_label(relation_label: str) -> str:
    """Return `relation_label` in Neo4j's convention, as PLACE_OF_BIRTH."""
    return "_".join(re.findall(r"\w+", relation_label)).upper()


def get_node_properties(entity: Entity) -> Properties:
    fields = "name", "kb_id", "kb_source", "same_as", "value", "unit"
    return _to_properties({field: getattr(entity, field) for field in fields})


def get_edge_properties(triple: Triple) -> Properties:
    qualifiers = triple.qualifiers
    return _to_properties(
        {
            "relation_id": triple.relation.id,
            "confidence": triple.confidence,
            "calibrated": triple.calibrated,
            "evidence": " ".join(passage.text for passage in triple.evidence),
            "start_time": qualifiers.start_time,
            "end_time": qualifiers.end_time,
            "point_in_time": qualifiers.point_in_time,
            "amount": qualifiers.amount.value if qualifiers.amount else None,
            "amount_unit": qualifiers.amount.unit if qualifiers.amount else None,
            "former": qualifiers.former or None,
            "inferred": triple.inferred or None,
        }
    )


def _to_properties(values: dict[str, str | int | float | bool | None]) -> Properties:
    return {
        name: float(value) if isinstance(value, int) and abs(value) > _MAX_INTEGER else value
        for name, value in values.items()
        if value is not None
    }
