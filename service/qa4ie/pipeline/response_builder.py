"""Builds the response to a request from an extraction result."""

from bisect import bisect_right
from collections.abc import Sequence

from qa4ie.pipeline.entities import get_link
from qa4ie.pipeline.inverses import resolve_inverses
from qa4ie.pipeline.language import get_language_warnings
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import EntityRef, Passage, Response, ResponseWarning, Triple
from qa4ie_model.entities import Span


def build_response(request: ExtractionRequest, result: ExtractionResult, ontology: Ontology) -> Response:
    """Apply the request's threshold and filters to an extraction result.

    Args:
        request: The request to respond to.
        result: The pipeline's result for the request's text.
        ontology: Supplies the relation labels and the default threshold.

    Returns:
        The response, with `stored` set to "no".
    """
    selection = ontology.resolve_relations(request.relations)
    threshold = ontology.threshold if request.threshold is None else request.threshold
    result = result.filter_facts(threshold, inferred=request.inferred)
    facts = resolve_inverses(
        result.facts,
        known_relations=ontology.relations,
        relations=selection.requested_ids,
        subjects=None
        if request.subjects is None
        else {index for index, extracted in enumerate(result.extracted_entities) if extracted.is_subject},
        inverses=request.inverses,
        confident_threshold=ontology.threshold,
        links=[get_link(entity) for entity in result.entities],
    )
    entity_refs = [
        EntityRef(entity=index, key=entity["key"], name=entity["name"], kb_id=entity["kb_id"], value=entity["value"])
        for index, entity in enumerate(result.entities)
    ]
    unsaved_labels = {question.id: question.label for question in request.new_relations}
    triples = []
    for fact in facts:
        triple: Triple = {
            "subject": entity_refs[fact.subject],
            "relation": {
                "id": fact.relation,
                "label": unsaved_labels.get(fact.relation) or ontology.get_label(fact.relation),
            },
            "object": entity_refs[fact.object],
            "confidence": fact.confidence,
            "evidence": build_passages(request.text or None, fact.evidence, request.pages),
            "qualifiers": fact.qualifiers,
        }
        if fact.inferred:
            triple["inferred"] = True
        if fact.relation in unsaved_labels or fact.relation in ontology.uncalibrated:
            triple["calibrated"] = False
        triples.append(triple)
    subject_warnings: list[ResponseWarning] = [
        {"code": "subject-not-found", "detail": f"The text does not have the subject {name!r} as whole words."}
        for name in result.absent_subjects
    ]
    response: Response = {
        "id": request.document_id,
        "stored": "no",
        "metadata": request.metadata or {},
        "entities": result.entities,
        "triples": triples,
        "warnings": [*subject_warnings, *get_language_warnings(request.text)],
        "versions": result.versions,
    }
    if result.date:
        response["date"] = result.date
    return response


def build_passages(text: str | None, spans: Sequence[Span], pages: Sequence[int] | None) -> list[Passage]:
    """Return a passage per span, with its page if `pages` is given. `text` is None if it was not stored."""
    passages = [Passage(text=text and text[start:end], start=start, end=end) for start, end in spans]
    for passage in passages if pages else ():
        passage["page"] = max(bisect_right(pages or (), passage["start"]), 1)
    return passages
