"""Uses the previous stage's reader to add the entities and triples that a corpus does not label."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container
from dataclasses import replace

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import VALUE, Entity, Mention
from qa4ie_model.inference.encoded import EncodedText, assign_types, decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.relations import load_built_in_relations
from qa4ie_model.training.missing_labels import add_missing_labels
from qa4ie_model.training.recipe import DataSource
from qa4ie_model.training.stated import is_probably_stated
from qa4ie_model.training.validation import query_all_relations

MIN_UNCERTAIN_CONFIDENCE = 0.25  # from this confidence, an unlisted triple is not trained as a negative
MIN_BIASED_CONFIDENCE = 0.005  # a score bias may raise an answer from this far down

_PRONOUN = re.compile(
    "i|me|my|we|us|our|you|your|he|him|his|himself|she|her|herself|it|its|they|them|their|who|whom|whose|which|that"
    "|where|this"
)
_OBJECT_TYPES = {id_: relation.objects for id_, relation in load_built_in_relations().items()}


def add_pseudo_labels(
    document: LabelledDocument,
    reader: Reader,
    source: DataSource,
    labelled_relations: Container[str] = (),
    known_answers: Container[tuple[str, str]] = (),
) -> LabelledDocument:
    """Add the reader's entities and triples to a document.

    Args:
        document: The document to label.
        reader: The previous stage's reader.
        source: The document's source, which sets the threshold and the score bias.
        labelled_relations: The relations that the source labels. Needed with `source.score_bias`.
        known_answers: The stage's result of `collect_known_answers`. Needed with `source.score_bias`.

    Returns:
        The labelled document.
    """
    encoded = reader.encode(document.text)
    if not document.entities or any(entity.type is None for entity in document.entities):
        document = add_predicted_entities(document, reader, encoded)
    if document.question or document.questions or not source.supervised:
        return document
    listed = {(triple.subject, triple.relation, triple.object) for triple in document.triples}
    complete_relations = frozenset() if source.sparse and source.pseudo_label_threshold < 1 else document.exhaustive
    unanswerable = set(document.unanswerable)
    confident: list[LabelledTriple] = []
    uncertain: list[LabelledTriple] = []
    answers = query_all_relations(
        reader, encoded, document.entities, MIN_BIASED_CONFIDENCE if source.score_bias else MIN_UNCERTAIN_CONFIDENCE
    )
    for answer in answers:
        if not isinstance(answer.object, int) or answer.confidence < MIN_UNCERTAIN_CONFIDENCE:
            continue
        query = answer.subject, answer.relation
        if (*query, answer.object) in listed or query in unanswerable or answer.relation in complete_relations:
            continue
        triple = LabelledTriple(*query, answer.object)
        is_confident = answer.confidence >= source.pseudo_label_threshold
        (confident if is_confident and is_probably_stated(document, triple) else uncertain).append(triple)
    document = replace(document, triples=(*document.triples, *confident), uncertain=(*document.uncertain, *uncertain))
    if source.score_bias:
        return add_missing_labels(document, answers, labelled_relations, known_answers, source.score_bias)
    return document


def add_predicted_entities(document: LabelledDocument, reader: Reader, encoded: EncodedText) -> LabelledDocument:
    """Replace the partially labelled entities with the reader's entities, and remap the labels to them."""
    mentions = decode_mentions(encoded)
    anchors = [_align_mention(document, entity_index, mentions) for entity_index in range(len(document.entities))]
    names = [mention for mention in mentions if mention.type != VALUE]
    entities = reader.merge_mentions(encoded, assign_types(encoded, names)) + [m for m in mentions if m.type == VALUE]
    entity_by_mention = {
        mention: entity_index for entity_index, entity in enumerate(entities) for mention in entity.mentions
    }

    for triple in document.triples:
        subject, object_ = anchors[triple.subject], anchors[triple.object]
        # A triple's subject and object are distinct entities, even where the reader merged them.
        if (
            subject in entity_by_mention
            and object_ in entity_by_mention
            and subject != object_
            and entity_by_mention[subject] == entity_by_mention[object_]
        ):
            merged = entities[entity_by_mention[subject]]
            entities[entity_by_mention[subject]] = replace(
                merged, mentions=tuple(m for m in merged.mentions if m != object_)
            )
            entity_by_mention[object_] = len(entities)
            entities.append(replace(merged, mentions=(object_,)))

    new_indexes = {
        entity_index: entity_by_mention[anchor]
        for entity_index, anchor in enumerate(anchors)
        if anchor in entity_by_mention
    }
    linked = {document.entities[entity_index].kb_id: entity for entity_index, entity in new_indexes.items()}
    new_indexes = {
        entity_index: linked[e.kb_id]
        for entity_index, e in enumerate(document.entities)
        if e.kb_id and e.kb_id in linked
    } | new_indexes
    kept_triples = [
        triple for triple in document.triples if triple.subject in new_indexes and triple.object in new_indexes
    ]
    dropped_relations = {triple.relation for triple in document.triples if triple not in kept_triples}
    return replace(
        document,
        entities=tuple(entities),
        triples=tuple(
            replace(triple, subject=new_indexes[triple.subject], object=new_indexes[triple.object])
            for triple in kept_triples
        ),
        uncertain=(),
        exhaustive=document.exhaustive - dropped_relations if document.subject in (None, *new_indexes) else frozenset(),
        unanswerable=tuple(
            (new_indexes[s], r) for s, r in document.unanswerable if s in new_indexes and r not in dropped_relations
        ),
        subject=None if document.subject is None else new_indexes.get(document.subject),
    )


def _align_mention(document: LabelledDocument, entity: int, mentions: list[Entity]) -> Mention | None:
    """Return the mention that represents a labelled entity, inserting it into `mentions` if it is missing."""
    start, end = document.entities[entity].mentions[0][0]
    words = document.text[start:end]
    low = bisect_right(mentions, start, key=lambda candidate: candidate.mentions[0][0][1])
    high = bisect_left(mentions, end, key=lambda candidate: candidate.mentions[0][0][0])
    object_types = [_OBJECT_TYPES.get(triple.relation, ()) for triple in document.triples if triple.object == entity]
    if _PRONOUN.fullmatch(words.lower()) and words != "US":
        return None

    if low == high:
        type_ = VALUE if words.islower() or any(VALUE in types for types in object_types) else None
    elif (VALUE,) in object_types:
        type_ = VALUE
    else:
        first_start, first_end = mentions[low].mentions[0][0]
        overlap = (min(end, first_end) - max(start, first_start)) / max(end - start, first_end - first_start)
        # Prefer the tagger's boundaries for a near match, and accept "Leeds" for "Leeds, England".
        if (high - low == 1 and overlap >= 0.5) or (first_start == start and document.text.startswith(",", first_end)):
            return mentions[low].mentions[0]
        if first_start <= start and end <= first_end:
            return None
        type_ = None
    mentions[low:high] = [Entity(type_, (((start, end),),))]
    return ((start, end),)
