"""Measures the queries that class constraints save and the gold triples that they lose, on fully labelled documents.

python -m benchmarks.linking_classes DOCUMENTS
"""

import json
from pathlib import Path

import typer

from qa4ie.core.settings import Settings
from qa4ie.pipeline.class_constraints import get_excluded_relations
from qa4ie.pipeline.pipeline import to_linker_entities
from qa4ie_linker import Linker
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.relations import load_built_in_relations


def main(documents: Path) -> None:
    knowledge_base = Linker(Settings().data_dir).snapshot()
    relations = load_built_in_relations().values()
    entity_count = classified_count = query_count = saved_count = triple_count = lost_count = 0
    for document in read_corpus(documents):
        entities = to_linker_entities(document.text, document.entities)
        classes = knowledge_base.find_unambiguous_classes(entities)
        for entity, entity_classes in zip(entities, classes, strict=True):
            relation_ids = {relation.id for relation in relations if entity.type in relation.subjects}
            entity_count, classified_count = entity_count + 1, classified_count + bool(entity_classes)
            query_count, saved_count = (
                query_count + len(relation_ids),
                saved_count + len(relation_ids & get_excluded_relations(entity_classes)),
            )
        triple_count += len(document.triples)
        lost_count += sum(
            triple.relation in get_excluded_relations(classes[triple.subject]) for triple in document.triples
        )
    fractions = {
        "sure": classified_count / entity_count,
        "queries_saved": saved_count / query_count,
        "triples_lost": lost_count / triple_count,
    }
    print(json.dumps({name: round(100 * fraction, 2) for name, fraction in fractions.items()}))


if __name__ == "__main__":
    typer.run(main)
