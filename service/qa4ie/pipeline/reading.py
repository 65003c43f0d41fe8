"""Step 3: the reader answers the proposed queries and the questions of the custom relations."""

from collections.abc import Sequence
from dataclasses import replace

from qa4ie.pipeline.answers import convert_answers
from qa4ie.pipeline.custom_types import get_custom_type, is_term
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.recognition import RecognizedEntities
from qa4ie.pipeline.result import MIN_STORED_CONFIDENCE
from qa4ie.schemas.relations import CustomRelation
from qa4ie_model.entities import VALUE, Entity
from qa4ie_model.inference.encoded import EncodedText
from qa4ie_model.inference.protocol import ReaderProtocol
from qa4ie_model.queries import Answer, Queries


def read_facts(
    reader: ReaderProtocol,
    encoded: EncodedText,
    recognized: RecognizedEntities,
    queries: list[Queries],
    custom_relations: Sequence[CustomRelation],
    threshold: float | None,
    date: str | None,
) -> tuple[list[Entity], list[Fact]]:
    """Return the entities plus a VALUE entity per non-name answer, and the facts by descending confidence."""
    text, entities, types = encoded.text.string, recognized.entities, recognized.custom_types
    min_confidence = min(MIN_STORED_CONFIDENCE, reader.threshold, 1 if threshold is None else threshold)
    term_indexes = [index for index, entity in enumerate(entities) if types and is_term(text, entity, types)]
    hidden_indexes = set(term_indexes) - (recognized.subjects or set())
    answers = _answer_built_in(reader, encoded, entities, queries, hidden_indexes, min_confidence)
    answers += _answer_questions(reader, encoded, recognized, custom_relations, min_confidence)
    return convert_answers(text, entities, answers, term_indexes, date)


def _answer_built_in(
    reader: ReaderProtocol,
    encoded: EncodedText,
    entities: list[Entity],
    queries: list[Queries],
    hidden_indexes: set[int],
    min_confidence: float,
) -> list[Answer]:
    """Answer `queries` without the entities at `hidden_indexes`: built-in relations take common nouns as words."""
    if not any(query.proposal.relations for query in queries):
        return []
    if not hidden_indexes:
        return reader.answer(encoded, entities, queries, min_confidence)
    indexes = [index for index in range(len(entities)) if index not in hidden_indexes]
    visible_queries = [Queries(position, queries[index].proposal) for position, index in enumerate(indexes)]
    return [
        replace(
            answer,
            subject=indexes[answer.subject],
            object=indexes[answer.object] if isinstance(answer.object, int) else answer.object,
        )
        for answer in reader.answer(encoded, [entities[i] for i in indexes], visible_queries, min_confidence)
    ]


def _answer_questions(
    reader: ReaderProtocol,
    encoded: EncodedText,
    recognized: RecognizedEntities,
    custom_relations: Sequence[CustomRelation],
    min_confidence: float,
) -> list[Answer]:
    if not custom_relations:
        return []
    relations = {relation.id: relation for relation in custom_relations}
    types = [{entity.type, get_custom_type(entity, recognized.custom_types)} for entity in recognized.entities]
    subject_types = {type_ for relation in custom_relations for type_ in relation.subjects}
    subjects = [index for index, own in enumerate(types) if own & subject_types and recognized.is_subject(index)]
    questions = [relation.to_question() for relation in custom_relations]
    return [
        answer
        for answer in reader.ask(encoded, recognized.entities, subjects, questions, min_confidence)
        if types[answer.subject].intersection(relations[answer.relation].subjects)
        and (types[answer.object] if isinstance(answer.object, int) else {VALUE}).intersection(
            relations[answer.relation].objects
        )
    ]
