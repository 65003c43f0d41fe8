"""Parses another system's predictions: responses in the format of POST /extract, with only the scored fields."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.options import MatchMode
from qa4ie.evaluation.outputs import DocumentPredictions, PredictedEntity, PredictedTriple
from qa4ie.evaluation.task import EvaluationTask
from qa4ie.schemas.response import Qualifiers, ResponseWarning, Versions
from qa4ie.schemas.validation import Items, validate_body
from qa4ie_model.entities import parse_mention

_Text = Annotated[str, Field(max_length=limits.MAX_ID_CHARACTERS)]


class _LenientModel(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Mention(_LenientModel):
    start: int
    end: int


class _Entity(_LenientModel):
    name: _Text | None = None
    type: _Text | None = None
    kb_id: _Text | None = None
    mentions: Items[_Mention] = []

    @field_validator("mentions", mode="before")
    @classmethod
    def _convert_offset_lists(cls, mentions: Any) -> Any:
        if not isinstance(mentions, list):
            return mentions
        return [
            {"start": mention[0], "end": mention[-1]} if mention and isinstance(mention, list) else mention
            for mention in mentions
        ]


class _EntityRef(_LenientModel):
    entity: int | None = None
    name: _Text | None = None


class _Relation(_LenientModel):
    id: _Text | None = None
    label: _Text | None = None


class _Triple(_LenientModel):
    subject: _EntityRef
    relation: _Relation
    object: _EntityRef
    confidence: float = Field(1.0, ge=0, le=1)
    qualifiers: Qualifiers = {}


class _Response(_LenientModel):
    entities: Items[_Entity] = Field([], max_length=limits.MAX_REQUEST_MENTIONS)
    triples: Items[_Triple] = Field(max_length=limits.MAX_EVALUATED_TRIPLES)


def flatten_responses(values: Iterable[tuple[int, Any]]) -> list[Any]:
    """Return the responses in a file's JSON values: one response per line, or one list of responses."""
    return [response for _, value in values for response in (value if isinstance(value, list) else [value])]


class ExternalPredictor:
    """Serves `responses`, one per document of `task`, as predictions.

    Raises:
        InputError: A response is invalid, or their number differs from the number of documents.
    """

    thread_count = 1

    def __init__(self, task: EvaluationTask, responses: Sequence[Any]) -> None:
        documents = task.dataset.documents
        if len(responses) != len(documents):
            detail = f"predictions: give one for each document, in order: {len(documents):,}, not {len(responses):,}."
            raise InputError(ErrorCode.INVALID_REQUEST, detail)
        matches_by_id = task.options.match is MatchMode.EXACT
        self._outputs = []
        for index, (response, document) in enumerate(zip(responses, documents, strict=True)):
            try:
                self._outputs.append(
                    _convert_response(
                        validate_body(_Response, response), document.text, matches_by_id and not document.question
                    )
                )
            except InputError as error:
                raise InputError(error.code, f"predictions[{index}]: {error}") from None
        predicted_relations = {
            triple.relation for output in self._outputs for triple in output.triples if matches_by_id
        }
        self.relations = sorted(task.requested_relations or task.labelled_relations | predicted_relations)
        self.threshold = task.options.threshold or 0.0  # the system has already applied its own threshold
        self.versions: Versions | None = None
        self.warnings: list[ResponseWarning] = []

    def predict_document(self, index: int, labels: Labels) -> DocumentPredictions:
        return self._outputs[index]

    def predict_subjects(self, index: int, labels: Labels) -> dict[int, DocumentPredictions]:
        return dict.fromkeys(labels.list_subjects(), self._outputs[index])


def _convert_response(response: _Response, text: str, requires_ids: bool) -> DocumentPredictions:
    entities = [_convert_entity(entity, f"entities[{index}]", text) for index, entity in enumerate(response.entities)]
    indexes_by_name: dict[str, int] = {}

    def resolve_entity(reference: _EntityRef, location: str) -> int:
        if reference.entity is not None and 0 <= reference.entity < len(response.entities):
            return reference.entity
        if reference.name is None or (reference.entity is not None and response.entities):
            detail = (
                f"{location}: requires a `name`, or an `entity` among the response's {len(response.entities)} entities."
            )
            raise InputError(ErrorCode.INVALID_REQUEST, detail)
        if reference.name not in indexes_by_name:
            indexes_by_name[reference.name] = len(entities)
            entities.append(PredictedEntity(reference.name))
        return indexes_by_name[reference.name]

    triples = []
    for index, triple in enumerate(response.triples):
        if requires_ids and not triple.relation.id:
            detail = f"triples[{index}].relation: `id` is missing. To score Open IE, set `match` to overlap."
            raise InputError(ErrorCode.INVALID_REQUEST, detail)
        subject, object_ = (
            resolve_entity(triple.subject, f"triples[{index}].subject"),
            resolve_entity(triple.object, f"triples[{index}].object"),
        )
        triples.append(
            PredictedTriple(
                subject,
                triple.relation.id or triple.relation.label or "",
                object_,
                triple.confidence,
                triple.qualifiers,
            )
        )
    return DocumentPredictions(tuple(entities), tuple(sorted(triples, key=lambda triple: -triple.confidence)))


def _convert_entity(entity: _Entity, location: str, text: str) -> PredictedEntity:
    try:
        spans = tuple(parse_mention([mention.start, mention.end], text)[0] for mention in entity.mentions)
    except ValueError as error:
        raise InputError(ErrorCode.INVALID_OFFSETS, f"{location}: {error}.") from None
    if any(end - start > limits.MAX_NAME_CHARACTERS for start, end in spans):
        raise InputError(
            ErrorCode.TOO_LARGE, f"{location}: a mention may span at most {limits.MAX_NAME_CHARACTERS:,} characters."
        )
    if entity.name is None and not spans:
        raise InputError(ErrorCode.INVALID_REQUEST, f"{location}: requires a `name` or `mentions`.")
    name = text[slice(*spans[0])] if entity.name is None else entity.name
    return PredictedEntity(name, entity.type, spans, entity.kb_id)
