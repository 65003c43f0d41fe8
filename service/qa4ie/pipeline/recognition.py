"""Step 1: finds a document's entities, from the tagger, the catalogues, the custom types and the request."""

from collections.abc import Sequence
from dataclasses import dataclass

from qa4ie.pipeline.aliases import merge_aliases
from qa4ie.pipeline.answers import is_oversized
from qa4ie.pipeline.custom_types import TypesBySpan, add_typed_entities, add_typed_mentions, separate_terms
from qa4ie.pipeline.gazetteer import SubjectMatcher, add_known_names
from qa4ie.pipeline.language_mentions import split_language_mentions
from qa4ie.pipeline.literals import split_literal_entities
from qa4ie.pipeline.namesakes import split_namesakes
from qa4ie.pipeline.ner import Recognizer
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_linker import KnowledgeBase
from qa4ie_model.entities import Entity
from qa4ie_model.inference.encoded import EncodedText, assign_types
from qa4ie_model.inference.protocol import ReaderProtocol


@dataclass(frozen=True)
class RecognizedEntities:
    entities: list[Entity]
    custom_types: TypesBySpan
    subjects: set[int] | None = None  # indexes of the entities that match the request's subjects
    absent_subjects: tuple[str, ...] = ()  # subjects that do not occur in the text

    def is_subject(self, index: int) -> bool:
        """Return whether the request asks about the entity at `index`."""
        return self.subjects is None or index in self.subjects


def find_entities(
    reader: ReaderProtocol,
    recognizer: Recognizer,
    knowledge_base: KnowledgeBase,
    request: ExtractionRequest,
    encoded: EncodedText,
    entity_types: Sequence[CustomEntityType],
    document_date: str | None,
) -> RecognizedEntities:
    """Return the entities of `request`, whose text is `encoded`. The reader searches for each of `entity_types`."""
    text = request.text
    matcher = None if request.subjects is None else SubjectMatcher(request.subjects, encoded.text)
    typed_spans = _find_typed_spans(reader, encoded, entity_types)
    types: TypesBySpan = {}
    if request.entities is None:
        known_names = knowledge_base.find_names(text)
        mentions = [entity for entity in recognizer.find_mentions(encoded) if not is_oversized(entity.mentions[0])]
        mentions = add_known_names(mentions, known_names)
        if typed_spans:
            mentions, types = add_typed_mentions(mentions, typed_spans, {name[:2] for name in known_names})
        types |= {(name.start, name.end): name.custom_type for name in known_names if name.custom_type}
        if matcher:
            mentions = add_known_names(mentions, matcher.find_spans())
        names, terms = separate_terms(text, assign_types(encoded, mentions), types)
        entities = split_namesakes(text, merge_aliases(text, reader.merge_mentions(encoded, names)))
        entities = split_language_mentions(text, entities)
        entities = [*split_literal_entities(text, entities, document_date), *terms]
        entities.sort(key=lambda entity: entity.mentions[0])
    else:
        entities = assign_types(encoded, request.entities)
        if typed_spans:
            entities, types = add_typed_entities(text, entities, typed_spans)
        for index, type_id in request.custom_types.items():
            types |= {mention[0]: type_id for mention in entities[index].mentions}
    if matcher is None:
        return RecognizedEntities(entities, types)
    entities, indexes, absent_subjects = matcher.match_entities(entities)
    return RecognizedEntities(assign_types(encoded, entities), types, indexes, tuple(absent_subjects))


def _find_typed_spans(
    reader: ReaderProtocol, encoded: EncodedText, entity_types: Sequence[CustomEntityType]
) -> TypesBySpan:
    if not entity_types or not encoded.text.words:
        return {}
    mentions = reader.find_typed_mentions(encoded, [type_.label for type_ in entity_types])
    return {m.span: entity_types[m.label_index].id for m in mentions if not is_oversized((m.span,))}
