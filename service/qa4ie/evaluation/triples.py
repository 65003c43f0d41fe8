"""Matches all the triples of a document, in the settings `raw_text` and `given_entities`."""

from collections import defaultdict

from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.matches import GoldTriple, MatchResults, Prediction, find_failed_step
from qa4ie.evaluation.normalization import normalize_answer
from qa4ie.evaluation.outputs import DocumentPredictions
from qa4ie_model.data.metrics import TripleKey
from qa4ie_model.entities import VALUE


def match_triples(labels: Labels, output: DocumentPredictions) -> MatchResults:
    """Match each gold triple at most once, to the most confident prediction with its relation and entities."""
    document, entities = labels.document, output.entities
    gold_indexes = match_entities(labels, output)
    is_unlabelled_noun = [labels.is_unlabelled_noun(entity.type, entity.name, entity.spans) for entity in entities]
    keys = [(gold_indexes[triple.subject], triple.relation, gold_indexes[triple.object]) for triple in output.triples]
    correctness = labels.match_triples(
        (key, is_unlabelled_noun[triple.object]) for key, triple in zip(keys, output.triples, strict=True)
    )

    matches = MatchResults()
    matched_confidences: dict[TripleKey, float] = {}
    for triple, key, is_correct in zip(output.triples, keys, correctness, strict=True):
        if is_correct is None:
            continue
        if is_correct:
            matched_confidences[key] = triple.confidence
        subject, object_ = entities[triple.subject], entities[triple.object]
        has_unmatched_entity = key[0] is None or (key[2] is None and object_.type != VALUE)
        names = subject.name, triple.relation, object_.name
        matches.predictions.append(
            Prediction(
                document.id, *names, triple.confidence, is_correct, "entities" if has_unmatched_entity else "read"
            )
        )

    predicted_by_gold = defaultdict(list)
    for entity, gold_index in zip(entities, gold_indexes, strict=True):
        predicted_by_gold[gold_index].append(entity)
    for gold_key in labels.triples:
        subject_index, relation, object_index = gold_key
        object_type = document.entities[object_index].type
        step = find_failed_step(
            predicted_by_gold[subject_index], relation, predicted_by_gold[object_index], object_type
        )
        names = labels.get_name(subject_index), relation, labels.get_name(object_index)
        matches.gold.append(GoldTriple(document.id, *names, matched_confidences.get(gold_key), step))
    return matches


def match_entities(labels: Labels, output: DocumentPredictions) -> list[int | None]:
    """Return the gold index of each predicted entity, matched by its spans or, if it has none, by its name."""
    gold_by_name = {normalize_answer(text): index for index, texts in enumerate(labels.mention_texts) for text in texts}
    return [
        labels.match_entity(index, entity.spans) if entity.spans else gold_by_name.get(normalize_answer(entity.name))
        for index, entity in enumerate(output.entities)
    ]
