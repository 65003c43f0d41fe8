"""A path extractor for LlamaIndex's `PropertyGraphIndex` that calls no language model."""

import asyncio
from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict, Field, PrivateAttr

import qa4ie
from qa4ie.core.extras import require_extra
from qa4ie.integrations.graph_builder import Graph, GraphBuilder

with require_extra("llama-index"):
    from llama_index.core.graph_stores.types import KG_NODES_KEY, KG_RELATIONS_KEY, EntityNode, Relation
    from llama_index.core.schema import BaseNode, MetadataMode, TransformComponent

__all__ = ["QA4IEPathExtractor"]


class QA4IEPathExtractor(TransformComponent):
    """Adds entities and relations to each node's metadata. Pass it in `kg_extractors`.

    The arguments are those of `qa4ie.integrations.langchain.QA4IEGraphTransformer`.
    """

    model_config = ConfigDict(extra="forbid")

    allowed_nodes: list[str] = Field(default_factory=list)
    allowed_relationships: list[str | tuple[str, str, str]] = Field(default_factory=list)
    strict_mode: bool = True
    questions: dict[str, str] = Field(default_factory=dict)
    threshold: float | None = None
    inferred: bool = False
    _builder: GraphBuilder = PrivateAttr()
    _has_default_extractor: bool = PrivateAttr()

    def __init__(self, extractor: qa4ie.Extractor | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._has_default_extractor = extractor is None
        self._builder = GraphBuilder(
            extractor,
            self.allowed_nodes,
            self.allowed_relationships,
            self.questions,
            strict_mode=self.strict_mode,
            threshold=self.threshold,
            inferred=self.inferred,
        )

    def __getstate__(self) -> dict[str, Any]:
        # The base class restores a component from its fields, which would silently load the default reader.
        if not self._has_default_extractor:
            raise TypeError("An `extractor` cannot be sent to another process. Omit it, and set QA4IE_MODEL instead.")
        return {"__dict__": dict(self.__dict__)}

    @classmethod
    def class_name(cls) -> str:
        return "QA4IEPathExtractor"

    def __call__(self, nodes: Sequence[BaseNode], **kwargs: Any) -> Sequence[BaseNode]:
        """Extract from all of `nodes`, using all cores, and return them."""
        chunks = [(node.get_content(MetadataMode.NONE), node.metadata) for node in nodes]
        for node, graph in zip(nodes, self._builder.build_graphs(chunks), strict=True):
            _add_graph(node, graph)
        return nodes

    async def acall(self, nodes: Sequence[BaseNode], **kwargs: Any) -> Sequence[BaseNode]:
        """Run the extraction in a thread."""
        return await asyncio.to_thread(self, nodes)


def _add_graph(chunk: BaseNode, graph: Graph) -> None:
    nodes, edges = graph
    # LlamaIndex's own extractors copy the chunk's metadata too, for retrievers to filter by.
    metadata = {
        name: value for name, value in chunk.metadata.items() if isinstance(value, str | int | float) and name != "id"
    }
    entity_nodes = {
        (node.id, node.label): EntityNode(name=node.id, label=node.label, properties=metadata | node.properties)
        for node in nodes
    }
    relations = [
        Relation(
            label=edge.label,
            source_id=entity_nodes[edge.source.id, edge.source.label].id,
            target_id=entity_nodes[edge.target.id, edge.target.label].id,
            properties=metadata | edge.properties,
        )
        for edge in edges
    ]
    for entity_node in entity_nodes.values():
        del entity_node.properties["name"]  # graph stores would overwrite the node's own name with it
    chunk.metadata[KG_NODES_KEY] = [*chunk.metadata.get(KG_NODES_KEY, ()), *entity_nodes.values()]
    chunk.metadata[KG_RELATIONS_KEY] = [*chunk.metadata.get(KG_RELATIONS_KEY, ()), *relations]
