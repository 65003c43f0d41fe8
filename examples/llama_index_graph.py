"""Builds a LlamaIndex property graph offline. Needs the extra `llama-index`."""

from llama_index.core import Document, PropertyGraphIndex
from llama_index.core.llms import MockLLM

from qa4ie.integrations.llama_index import QA4IEPathExtractor

index = PropertyGraphIndex.from_documents(
    [Document(text="Marie Curie was born in Warsaw."), Document(text="Ada Brenner works for Siemens.")],
    kg_extractors=[QA4IEPathExtractor()],
    llm=MockLLM(),  # only queries in natural language need a real one
    embed_kg_nodes=False,
)

for subject, relation, object_ in index.property_graph_store.get_triplets(entity_names=["Marie Curie"]):
    print(subject.name, relation.label, object_.name, relation.properties["evidence"])
