"""Reprocesses stored documents with the current reader and knowledge base."""

from dataclasses import replace

from qa4ie.pipeline.custom_types import TypesBySpan, get_custom_type
from qa4ie.pipeline.entities import get_fragments, get_link
from qa4ie.pipeline.literals import LITERAL_TYPES
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store.merging import merge_results
from qa4ie.store.records import Record, RequestOptions
from qa4ie_model.entities import Entity


def reextract_record(pipeline: Pipeline, record: Record, ontology: Ontology) -> ExtractionResult | None:
    """Repeat the requests that produced `record`.

    Relinking also uses this when the text is stored, because a catalogue changes which entities are recognized.

    Returns:
        The merged result, or None if `record` has no text.
    """
    if record.text is None:
        return None
    first_options, *later_options = record.options
    result = pipeline.run(_build_request(record, first_options, ontology), ontology)
    for options in later_options:
        partial_result = pipeline.run(_build_request(record, options, ontology), ontology)
        result = merge_results(result, partial_result, options, ontology.defaults)
    return result


def relink_record(pipeline: Pipeline, record: Record) -> ExtractionResult:
    """Return the result of `record` with new links. Its mentions, at their offsets, replace the unstored text."""
    result = record.reading
    mentions = [mention for entity in result.entities for mention in entity["mentions"]]
    characters = [" "] * max((mention["end"] for mention in mentions), default=0)
    for mention in mentions:
        characters[mention["start"] : mention["end"]] = mention["text"]
    entities = [Entity(entity["type"], tuple(map(get_fragments, entity["mentions"]))) for entity in result.entities]
    request_links = {
        index: link
        for index, extracted in enumerate(result.extracted_entities)
        if extracted.has_given_link and (link := get_link(extracted.entity))
    }
    knowledge_base = pipeline.linker.snapshot()
    linked = pipeline.link_entities(
        "".join(characters),
        record.text_digest,
        entities,
        request_links,
        result.facts,
        knowledge_base,
        _get_custom_types(result),
    )
    # Dates and numbers have no links, and their values depend on the text.
    linked = [old if old["type"] in LITERAL_TYPES else new for old, new in zip(result.entities, linked, strict=True)]
    return replace(result.with_entities(linked), versions=result.versions | {"kb": knowledge_base.version})


def _get_custom_types(result: ExtractionResult) -> TypesBySpan:
    return {
        get_fragments(mention)[0]: entity["custom_type"]
        for entity in result.entities
        if entity["custom_type"]
        for mention in entity["mentions"]
    }


def _build_request(record: Record, options: RequestOptions, ontology: Ontology) -> ExtractionRequest:
    """Omit the saved relations and entity types that have been deleted since `record` was stored."""
    relations = None if options.relations is None else tuple(filter(ontology.find_relation_id, options.relations))
    entity_types = record.entity_types and tuple(
        type_ for type_ in record.entity_types if not isinstance(type_, str) or type_ in ontology.entity_types
    )
    stored_types = _get_custom_types(record.reading) if options.entities else {}
    return ExtractionRequest(
        text=record.text or "",
        date=record.reading.date,
        relations=relations,
        entity_types=entity_types,
        subjects=options.subjects,
        entities=options.entities,
        links=dict(options.links),
        custom_types={
            index: type_id
            for index, entity in enumerate(options.entities or ())
            if (type_id := get_custom_type(entity, stored_types))
        },
    )
