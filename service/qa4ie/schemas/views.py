"""Converts responses to a pandas DataFrame, a NetworkX graph, or HTML for a notebook."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from qa4ie.core.extras import require_extra
from qa4ie.schemas.property_graph import NodeIdRegistry, get_edge_properties, get_node_properties

if TYPE_CHECKING:
    import networkx
    import pandas

    from qa4ie.schemas.models import ExtractionResponse, Passage, Triple

_ENTITY_COLUMNS = "key", "type", "custom_type", "kb_id"
_COLUMNS = (
    *("subject", "relation", "object", "confidence", "evidence", "document", "relation_id"),
    *(f"{role}_{column}" for role in ("subject", "object") for column in _ENTITY_COLUMNS),
    *("value", "unit", "start_time", "end_time", "point_in_time", "amount", "amount_unit"),
    *("former", "inferred", "calibrated"),
)
_MAX_DISPLAYED_TRIPLES = 100
_MARK_COLOURS = "#cfe3ff", "#ffe2b3"  # of the subject and the object


def to_pandas(results: ExtractionResponse | Iterable[ExtractionResponse]) -> pandas.DataFrame:
    """Return a table with one row per triple of `results`. Its columns are the same for any input.

    Raises:
        ImportError: pandas is not installed.
    """
    with require_extra("pandas"):
        import pandas

    rows = [_build_row(result, triple) for result in _iterate_results(results) for triple in result.triples]
    dtypes = {"confidence": float, "amount": float, "former": bool, "inferred": bool, "calibrated": bool}
    frame = pandas.DataFrame(rows, columns=_COLUMNS).astype(dtypes)
    # Dates and numbers share this column, and type inference would round large integers.
    return frame.assign(value=pandas.Series([row["value"] for row in rows], dtype=object))


def to_networkx(results: ExtractionResponse | Iterable[ExtractionResponse]) -> networkx.MultiDiGraph:
    """Return a graph with one edge per triple of `results`, whose nodes are named after their entities.

    Raises:
        ImportError: NetworkX is not installed.
    """
    with require_extra("networkx"):
        import networkx

    graph = networkx.MultiDiGraph()
    node_ids = NodeIdRegistry()
    for result in _iterate_results(results):
        for triple in result.triples:
            entities = [result.entities[reference.entity] for reference in (triple.subject, triple.object)]
            ids = [node_ids.get_id(entity) for entity in entities]
            for node_id, entity in zip(ids, entities, strict=True):
                graph.add_node(node_id, type=entity.custom_type or entity.type, **get_node_properties(entity))
            graph.add_edge(*ids, relation=triple.relation.label, document=result.id, **get_edge_properties(triple))
    return graph


def render_html(result: ExtractionResponse) -> str:
    """Return a table of the triples, with each subject and object highlighted in the evidence."""
    rows = [_format_row("th", ["subject", "relation", "object", "qualifiers", "confidence", "evidence"])]
    for triple in result.triples[:_MAX_DISPLAYED_TRIPLES]:
        texts = triple.subject.name, triple.relation.label, triple.object.name, _format_qualifiers(triple)
        evidence = " … ".join(_highlight_mentions(result, triple, passage) for passage in triple.evidence)
        rows.append(_format_row("td", [*map(escape, texts), f"{triple.confidence:.2f}", evidence]))
    notes = [warning.detail for warning in result.warnings]
    if len(result.triples) > _MAX_DISPLAYED_TRIPLES:
        notes.append(f"Showing {_MAX_DISPLAYED_TRIPLES} of {len(result.triples):,} triples.")
    table = f"<table>{''.join(rows)}</table>" if result.triples else "<p>No triples.</p>"
    # Without these classes, Jupyter typesets the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{"".join(f"<p>{escape(n)}</p>" for n in notes)}</div>'


def _iterate_results(results: ExtractionResponse | Iterable[ExtractionResponse]) -> Iterable[ExtractionResponse]:
    return [results] if isinstance(results, BaseModel) else results


def _build_row(result: ExtractionResponse, triple: Triple) -> dict[str, Any]:
    entities = {"subject": result.entities[triple.subject.entity], "object": result.entities[triple.object.entity]}
    return {
        **{role: entity.name for role, entity in entities.items()},
        **{f"{role}_{name}": getattr(entity, name) for role, entity in entities.items() for name in _ENTITY_COLUMNS},
        **get_edge_properties(triple),
        "relation": triple.relation.label,
        "document": result.id,
        "value": entities["object"].value,
        "unit": entities["object"].unit,
        "former": triple.qualifiers.former,
        "inferred": triple.inferred,
    }


def _format_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{cell}</{tag}>' for cell in cells) + "</tr>"


def _format_qualifiers(triple: Triple) -> str:
    qualifiers = triple.qualifiers.model_dump()
    if amount := triple.qualifiers.amount:
        qualifiers["amount"] = f"{amount.value:,} {amount.unit or ''}".strip()
    return ", ".join(name if value is True else f"{name}: {value}" for name, value in qualifiers.items())


def _highlight_mentions(result: ExtractionResponse, triple: Triple, passage: Passage) -> str:
    spans = sorted(
        (start - passage.start, end - passage.start, colour)
        for reference, colour in zip((triple.subject, triple.object), _MARK_COLOURS, strict=True)
        for mention in result.entities[reference.entity].mentions
        for start, end in mention.pieces or [[mention.start, mention.end]]
    )
    parts: list[str] = []
    position = 0
    for start, end, colour in spans:
        if position <= start and end <= len(passage.text):
            mark = f'<mark style="background:{colour};color:#000">{escape(passage.text[start:end])}</mark>'
            parts += escape(passage.text[position:start]), mark
            position = end
    return "".join(parts) + escape(passage.text[position:])
