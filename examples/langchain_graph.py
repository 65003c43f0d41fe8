"""Builds LangChain graph documents under a schema. Needs the extra `langchain`."""

from langchain_core.documents import Document

from qa4ie.integrations.langchain import QA4IEGraphTransformer

transformer = QA4IEGraphTransformer(
    allowed_nodes=["Person", "Organization", "Location"], allowed_relationships=["BORN_IN", "WORKS_AT"]
)
documents = [Document("Marie Curie was born in Warsaw."), Document("Ada Brenner works for Siemens.")]
graph_documents = transformer.convert_to_graph_documents(documents)

# To store them: Neo4jGraph().add_graph_documents(graph_documents, include_source=True)
for graph_document in graph_documents:
    for edge in graph_document.relationships:
        print(edge.source.id, edge.type, edge.target.id, edge.properties)
