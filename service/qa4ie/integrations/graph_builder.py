"""Extracts property graphs under a user's schema. The LangChain and LlamaIndex adapters share this."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Unpack

import qa4ie
from qa4ie.integrations.edge_names import build_question, find_customary_relations, normalize_name
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie.schemas.property_graph import (
    NODE_LABELS,
    GraphEdge,
    GraphNode,
    NodeIdRegistry,
    format_edge_label,
    get_edge_properties,
    get_node_properties,
)

type AllowedRelationships = Sequence[str | tuple[str, str, str]]
type Graph = tuple[list[GraphNode], list[GraphEdge]]

_BUILT_IN_TYPES = {
    **{name.lower(): type_ for type_, label in NODE_LABELS.items() for name in (type_, label)},
    **{"people": "PER", "human": "PER", "organisation": "ORG", "place": "LOC"},
}


class GraphBuilder:
    """Converts texts to nodes and edges. `QA4IEGraphTransformer` documents the arguments."""

    def __init__(
        self,
        extractor: qa4ie.Extractor | None,
        allowed_nodes: Sequence[str],
        allowed_relationships: AllowedRelationships,
        questions: Mapping[str, str],
        *,
        strict_mode: bool,
        threshold: float | None,
        inferred: bool,
    ) -> None:
        _validate_schema(allowed_nodes, allowed_relationships, questions)
        self._extractor = extractor or qa4ie.load()
        self._node_ids = NodeIdRegistry()
        self._patterns = [(None, item, None) if isinstance(item, str) else item for item in allowed_relationships]
        self._labels_by_type = {_get_type_id(label): label for label in allowed_nodes}
        self._restricts_nodes = strict_mode and bool(allowed_nodes)
        self._allowed_patterns = {
            (source and _get_type_id(source), name, target and _get_type_id(target))
            for source, name, target in self._patterns
        }
        self._strict_mode = strict_mode
        # For each relation's normalized id or label: the edge names that select it, and whether each reverses it.
        self._edge_names: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
        names = dict.fromkeys(name for _, name, _ in self._patterns)
        relations = [relation for name in names for relation in self._resolve_edge_name(name, questions.get(name))]
        entity_types = [
            self._define_entity_type(type_id, label)
            for type_id, label in self._labels_by_type.items()
            if type_id not in NODE_LABELS
        ]
        self._options: qa4ie.SharedOptions = {
            "threshold": threshold,
            "inferred": inferred,
            "relations": relations or None,
            "entity_types": entity_types or None,
        }
        self._extractor.extract_many([], **self._options)  # validates the options

    def build_graphs(self, chunks: Iterable[tuple[str, Mapping[str, Any]]]) -> Iterator[Graph]:
        """Yield the graph of each (text, metadata). An ISO 8601 `date` in the metadata is the text's date."""
        documents = ({"text": text, "date": normalize_iso_date(str(metadata.get("date")))} for text, metadata in chunks)
        return map(self._convert_result, self._extractor.extract_many(documents, **self._options))

    def _resolve_edge_name(self, name: str, question: str | None) -> list[str | dict[str, Any]]:
        """Return the relations to request for the edge `name`: built-in ones, or else one custom relation."""
        for candidates in find_customary_relations(name), [(normalize_name(name), False)], [(name, False)]:
            if question is None and (known := [item for item in candidates if self._accepts(relations=item[:1])]):
                for relation, is_reversed in known:
                    self._edge_names[normalize_name(relation)].append((name, is_reversed))
                return [relation for relation, _ in known]
        relation_id = f"edge:{len(self._edge_names)}"
        self._edge_names[normalize_name(relation_id)].append((name, False))
        patterns = [pattern for pattern in self._patterns if pattern[1] == name]
        sources, _, targets = (list(dict.fromkeys(column)) for column in zip(*patterns, strict=True))
        question = question or build_question(name, targets[0] if len(targets) == 1 else None)
        types = {
            role: [_get_type_id(label) for label in labels]
            for role, labels in {"subjects": sources, "objects": targets}.items()
            if self._strict_mode and all(labels)
        }
        return [{"id": relation_id, "label": relation_id, "question": question, **types}]

    def _define_entity_type(self, type_id: str, label: str) -> str | dict[str, str]:
        """Return a custom type's definition, or its id if only a catalogue, and not the reader, can find it."""
        definition = {"id": type_id, "label": normalize_name(label)}
        is_catalogue_only = not self._accepts(entity_types=[definition]) and self._accepts(entity_types=[type_id])
        return type_id if is_catalogue_only else definition

    def _accepts(self, **options: Unpack[qa4ie.SharedOptions]) -> bool:
        try:
            self._extractor.extract_many([], **options)
        except qa4ie.InputError:
            return False
        return True

    def _convert_result(self, result: qa4ie.ExtractionResponse) -> Graph:
        nodes = [self._convert_entity(entity) for entity in result.entities]
        edges = []
        for triple in result.triples:
            for name, is_reversed in self._get_edge_names(triple.relation):
                indexes = (triple.subject.entity, triple.object.entity)[:: -1 if is_reversed else 1]
                source, target = (nodes[index] for index in indexes)
                if source and target and self._is_allowed(name, *(result.entities[index] for index in indexes)):
                    properties = get_edge_properties(triple)
                    if triple.relation.id.startswith("edge:"):
                        properties["relation_id"] = name
                    edges.append(GraphEdge(source, name, target, properties))
        # A date, a number or a common noun is a node only if an edge needs it.
        named = [
            node
            for node, entity in zip(nodes, result.entities, strict=True)
            if node and entity.key and (entity.custom_type or entity.type != "VALUE")
        ]
        used = [*named, *(node for edge in edges for node in (edge.source, edge.target))]
        return list({(node.id, node.label): node for node in used}.values()), edges

    def _convert_entity(self, entity: qa4ie.Entity) -> GraphNode | None:
        label = next(filter(None, map(self._labels_by_type.get, _get_type_ids(entity))), None)
        if label is None and self._restricts_nodes:
            return None
        label = label or entity.custom_type or NODE_LABELS[entity.type]
        return GraphNode(self._node_ids.get_id(entity), label, get_node_properties(entity))

    def _get_edge_names(self, relation: qa4ie.RelationRef) -> list[tuple[str, bool]]:
        if not self._patterns:
            return [(format_edge_label(relation.label), False)]
        keys = dict.fromkeys(map(normalize_name, (relation.id, relation.label)))
        return [item for key in keys for item in self._edge_names.get(key, ())]

    def _is_allowed(self, name: str, source: qa4ie.Entity, target: qa4ie.Entity) -> bool:
        return not (self._strict_mode and self._patterns) or any(
            (source_type, name, target_type) in self._allowed_patterns
            for source_type in (None, *_get_type_ids(source))
            for target_type in (None, *_get_type_ids(target))
        )


def _get_type_id(label: str) -> str:
    """Return the built-in type that a node label means, or else the id of a custom type."""
    words = normalize_name(label)
    return _BUILT_IN_TYPES.get(words, words.replace(" ", "_"))


def _get_type_ids(entity: qa4ie.Entity) -> list[str]:
    """Return the types of `entity`, the most specific first."""
    return [_get_type_id(entity.custom_type), entity.type] if entity.custom_type else [entity.type]


def _validate_schema(
    allowed_nodes: Sequence[str], allowed_relationships: AllowedRelationships, questions: Mapping[str, str]
) -> None:
    if isinstance(allowed_nodes, str) or isinstance(allowed_relationships, str):
        raise TypeError("allowed_nodes and allowed_relationships must be lists, not strings.")
    names = []
    for item in allowed_relationships:
        if not isinstance(item, str) and (len(item) != 3 or not {item[0], item[2]} <= set(allowed_nodes)):
            detail = "must be a name, or (source, name, target) with both types in allowed_nodes"
            raise ValueError(f"allowed_relationships: {item!r} {detail}.")
        names.append(item if isinstance(item, str) else item[1])
    if empty_names := [name for name in (*allowed_nodes, *names) if not normalize_name(name)]:
        raise ValueError(f"The node or relationship name {empty_names[0]!r} has no letters or digits.")
    if unknown_names := questions.keys() - set(names):
        raise ValueError(f"questions: {min(unknown_names)!r} is not in allowed_relationships.")
