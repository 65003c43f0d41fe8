import pickle

import pytest
from llama_index.core import PropertyGraphIndex, StorageContext
from llama_index.core.embeddings import MockEmbedding
from llama_index.core.graph_stores.types import KG_RELATIONS_KEY
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.llms import MockLLM
from llama_index.core.schema import TextNode

from qa4ie.integrations.llama_index import QA4IEPathExtractor

TEXTS = "Iva Kral was born in Brno.", "Iva Kral works for Siemens."


def create_chunks():
    metadata = {"file": "Jon Berg was born in Oslo.", "tags": {"a": 1}, "date": "yesterday"}
    return [TextNode(text=text, metadata=dict(metadata)) for text in ("", *TEXTS)]


@pytest.mark.parametrize("use_async", [True, False])
def test_index_joins_chunks_and_persists(extractor, tmp_path, use_async):
    chunks = create_chunks()
    index = PropertyGraphIndex(
        chunks,
        kg_extractors=[QA4IEPathExtractor(extractor, allowed_relationships=["BORN_IN", "WORKS_AT"])],
        llm=MockLLM(),
        embed_model=MockEmbedding(embed_dim=4),
        use_async=use_async,
    )
    index.storage_context.persist(tmp_path)

    store = StorageContext.from_defaults(persist_dir=str(tmp_path)).property_graph_store
    triplets = sorted(store.get_triplets(entity_names=["Iva Kral", "Jon Berg"]), key=lambda item: item[1].label)

    assert [(source.label, edge.label, target.name) for source, edge, target in triplets] == [
        ("Person", "BORN_IN", "Brno"),
        ("Person", "WORKS_AT", "Siemens"),
    ]
    for (_, edge, _), chunk in zip(triplets, chunks[1:], strict=True):
        assert (edge.properties["evidence"], edge.properties["triplet_source_id"]) == (chunk.text, chunk.id_)
        assert edge.properties.keys() & {"file", "tags"} == {"file"}


def test_extractors_can_be_chained_in_an_ingestion_pipeline(extractor):
    extractors = [QA4IEPathExtractor(extractor, allowed_relationships=[name]) for name in ("BORN_IN", "PLACE_OF_BIRTH")]

    [chunk] = IngestionPipeline(transformations=extractors).run(nodes=create_chunks()[1:2])

    assert [relation.label for relation in chunk.metadata[KG_RELATIONS_KEY]] == ["BORN_IN", "PLACE_OF_BIRTH"]


def test_pickling_keeps_the_schema_and_never_swaps_the_reader(extractor):
    restored = pickle.loads(pickle.dumps(QA4IEPathExtractor(allowed_relationships=["BORN_IN"])))

    assert [relation.label for relation in restored(create_chunks())[1].metadata[KG_RELATIONS_KEY]] == ["BORN_IN"]
    with pytest.raises(TypeError, match="QA4IE_MODEL"):
        pickle.dumps(QA4IEPathExtractor(extractor))
