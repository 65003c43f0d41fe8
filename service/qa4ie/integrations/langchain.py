"""A replacement for LangChain's `LLMGraphTransformer` that calls no language model."""

import asyncio
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import qa4ie
from qa4ie.core.extras import require_extra
from qa4ie.integrations.graph_builder import AllowedRelationships, GraphBuilder
from qa4ie.schemas.property_graph import GraphNode

with require_extra("langchain"):
    from langchain_core.documents import Document
    from langchain_core.runnables import RunnableConfig

__all__ = ["QA4IEGraphTransformer"]

# langchain-core has no graph classes. Each package of graph stores defines its own, with the same fields.
_GRAPH_PACKAGE = next(filter(find_spec, ("langchain_neo4j", "langchain_community")), None)
_graph_classes = import_module(
    f"{_GRAPH_PACKAGE}.graphs.graph_document" if _GRAPH_PACKAGE else "qa4ie.integrations.langchain_graph"
)


class QA4IEGraphTransformer:
    """Converts documents to graph documents, for a graph store's `add_graph_documents`.

    Args:
        extractor: By default, `qa4ie.load()`.
        allowed_nodes: The node labels. One that is not built in, as Person is, becomes a custom entity type.
        allowed_relationships: Edge names, or (source label, name, target label). A name that is not built in becomes a
            custom relation. By default, the built-in relations.
        strict_mode: Whether to drop nodes with other labels, and edges between other labels than the allowed ones.
        questions: The question of a custom relation by its edge name, as "Who advises {subject}?". By default it is
            derived from the name.
        threshold: The minimum confidence of an edge. By default, the reader's threshold.
        inferred: Whether to add edges that the text suggests without stating them.
        node_properties: Accepted for compatibility. Nodes always have their properties.
        relationship_properties: Accepted for compatibility. Edges always have their properties.

    Raises:
        ValueError: The schema is invalid or exceeds a limit.
    """

    def __init__(
        self,
        extractor: qa4ie.Extractor | None = None,
        allowed_nodes: Sequence[str] = (),
        allowed_relationships: AllowedRelationships = (),
        *,
        strict_mode: bool = True,
        questions: Mapping[str, str] | None = None,
        threshold: float | None = None,
        inferred: bool = False,
        node_properties: bool | Sequence[str] = True,
        relationship_properties: bool | Sequence[str] = True,
    ) -> None:
        self.allowed_nodes, self.allowed_relationships = allowed_nodes, allowed_relationships
        self._builder = GraphBuilder(
            extractor,
            allowed_nodes,
            allowed_relationships,
            questions or {},
            strict_mode=strict_mode,
            threshold=threshold,
            inferred=inferred,
        )

    def convert_to_graph_documents(
        self, documents: Sequence[Document], config: RunnableConfig | None = None
    ) -> list[Any]:
        """Return one `GraphDocument` for each of `documents`, using all cores. `config` is ignored."""
        documents = list(documents)
        graphs = self._builder.build_graphs((document.page_content, document.metadata) for document in documents)
        return [
            _graph_classes.GraphDocument(
                nodes=[_convert_node(node) for node in nodes],
                relationships=[
                    _graph_classes.Relationship(
                        source=_convert_node(edge.source),
                        target=_convert_node(edge.target),
                        type=edge.label,
                        properties=edge.properties,
                    )
                    for edge in edges
                ],
                source=document,
            )
            for document, (nodes, edges) in zip(documents, graphs, strict=True)
        ]

    def process_response(self, document: Document, config: RunnableConfig | None = None) -> Any:
        """Return the `GraphDocument` of one document."""
        return self.convert_to_graph_documents([document])[0]

    async def aconvert_to_graph_documents(
        self, documents: Sequence[Document], config: RunnableConfig | None = None
    ) -> list[Any]:
        """Run `convert_to_graph_documents` in a thread."""
        return await asyncio.to_thread(self.convert_to_graph_documents, documents)

    async def aprocess_response(self, document: Document, config: RunnableConfig | None = None) -> Any:
        """Run `process_response` in a thread."""
        return await asyncio.to_thread(self.process_response, document)


def _convert_node(node: GraphNode) -> Any:
    return _graph_classes.Node(id=node.id, type=node.label, properties=node.properties)
