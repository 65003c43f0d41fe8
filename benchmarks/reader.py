"""The model card's figures that `qa4ie evaluate` does not give: evidence, the ontology's recall, and long documents.

python -m benchmarks.reader DOCRED_FILE
"""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
import typer

from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_model.data.corpus import LabelledDocument, read_corpus
from qa4ie_model.data.labels import DOCUMENT_SEPARATOR, concatenate_documents
from qa4ie_model.entities import Entity, Span, get_mention_text

GROUP_SIZE = 20

Triples = set[tuple[Hashable, str, Hashable]]


def compute_scores(correct_count: int, predicted_count: int, gold_count: int) -> dict[str, float]:
    fractions = {
        "precision": correct_count / predicted_count,
        "recall": correct_count / gold_count,
        "f1": 2 * correct_count / (predicted_count + gold_count),
    }
    return {name: round(100 * fraction, 1) for name, fraction in fractions.items()}


def score_evidence(
    pipeline: Pipeline, documents: Sequence[LabelledDocument], relations: tuple[str, ...]
) -> dict[str, float]:
    """Scores evidence by sentence, with gold entities, over the correct triples that have evidence labels."""
    counts = np.zeros(3, int)
    for document in documents:
        request = ExtractionRequest(
            text=document.text, entities=document.entities, relations=relations, inverses=True, inferred=True
        )
        labelled = {
            (triple.subject, triple.relation, triple.object): triple.evidence
            for triple in document.triples
            if triple.evidence
        }
        for triple in pipeline.extract(request)["triples"]:
            if gold := labelled.get(
                (triple["subject"]["entity"], triple["relation"]["id"], triple["object"]["entity"])
            ):
                predicted_spans = [(passage["start"], passage["end"]) for passage in triple["evidence"]]
                matched = sum(any(_overlaps_by_half(span, other) for other in predicted_spans) for span in gold)
                counts += min(matched, len(predicted_spans)), len(predicted_spans), len(gold)
    return compute_scores(*counts.tolist())


def _overlaps_by_half(span: Span, other: Span) -> bool:
    return min(span[1], other[1]) - max(span[0], other[0]) > min(span[1] - span[0], other[1] - other[0]) / 2


def score_ontology(pipeline: Pipeline, documents: Sequence[LabelledDocument]) -> dict[str, float]:
    """Scores relation proposals from entity types alone, as for a request that names its relations."""
    all_relations = frozenset(pipeline.ontology.relations)
    kept_count = triple_count = proposed_count = possible_count = 0
    for document in documents:
        proposals = [
            pipeline.ontology.propose_relations(entity.type, (), all_relations).relations
            for entity in document.entities
        ]
        targets = [{relation.id: relation.objects for relation in proposal} for proposal in proposals]
        kept_count += sum(
            document.entities[triple.object].type in targets[triple.subject].get(triple.relation, ())
            for triple in document.triples
        )
        triple_count += len(document.triples)
        proposed_count += sum(map(len, proposals))
        possible_count += len(all_relations) * len(proposals)
    return {
        "triples_kept": round(100 * kept_count / triple_count, 2),
        "queries_saved": round(100 - 100 * proposed_count / possible_count, 1),
    }


def score_long_documents(
    pipeline: Pipeline, documents: Sequence[LabelledDocument], relations: tuple[str, ...]
) -> dict[str, float]:
    """Raw F1 of twenty documents as one text, and as twenty. Entities of equal name and type are one."""
    counts = {"joined": np.zeros(3, int), "separate": np.zeros(3, int)}
    for start in range(0, len(documents) - GROUP_SIZE + 1, GROUP_SIZE):
        group = documents[start : start + GROUP_SIZE]
        concatenated = concatenate_documents(group)
        keys = [_get_entity_key(concatenated.text, entity) for entity in concatenated.entities]
        key_by_span = {
            mention[0]: keys[index] for index, entity in enumerate(concatenated.entities) for mention in entity.mentions
        }
        gold = {(keys[triple.subject], triple.relation, keys[triple.object]) for triple in concatenated.triples}
        offsets = np.cumsum([0, *(len(document.text + DOCUMENT_SEPARATOR) for document in group)]).tolist()
        separate = [
            _extract_triples(pipeline, document.text, offset, key_by_span, relations)
            for document, offset in zip(group, offsets, strict=False)
        ]
        predictions = {
            "joined": _extract_triples(pipeline, concatenated.text, 0, key_by_span, relations),
            "separate": set().union(*separate),
        }
        for name, triples in predictions.items():
            counts[name] += len(triples & gold), len(triples), len(gold)
    return {name: compute_scores(*count.tolist())["f1"] for name, count in counts.items()}


def _get_entity_key(text: str, entity: Entity) -> Hashable:
    return entity.type, max((get_mention_text(text, mention) for mention in entity.mentions), key=len)


def _extract_triples(
    pipeline: Pipeline, text: str, offset: int, key_by_span: dict[Span, Hashable], relations: tuple[str, ...]
) -> Triples:
    response = pipeline.extract(ExtractionRequest(text=text, relations=relations, inverses=True, inferred=True))
    keys = []
    for entity in response["entities"]:
        spans = [(mention["start"] + offset, mention["end"] + offset) for mention in entity["mentions"]]
        votes = Counter(key_by_span[span] for span in spans if span in key_by_span)
        keys.append(votes.most_common(1)[0][0] if votes else ("no gold entity", entity["type"], entity["name"]))
    return {
        (keys[triple["subject"]["entity"]], triple["relation"]["id"], keys[triple["object"]["entity"]])
        for triple in response["triples"]
        if response["entities"][triple["object"]["entity"]]["type"] != "VALUE"
    }


def main(corpus: Path) -> None:
    pipeline, documents = Pipeline.load(Settings()), read_corpus(corpus)
    relations = tuple(sorted({triple.relation for document in documents for triple in document.triples}))
    print("evidence", json.dumps(score_evidence(pipeline, documents, relations)))
    print("ontology", json.dumps(score_ontology(pipeline, documents)))
    print("long documents", json.dumps(score_long_documents(pipeline, documents, relations)))


if __name__ == "__main__":
    typer.run(main)
