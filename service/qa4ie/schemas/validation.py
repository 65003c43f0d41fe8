"""Validates input from HTTP, the command line and the Python API, and converts it to an `ExtractionRequest`."""

import json
import re
from collections import Counter
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    FailFast,
    Field,
    Tag,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, to_json

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.relations import SUBJECT_TYPES, CustomRelation
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_linker import Link
from qa4ie_model.entities import TYPES, Entity, Mention, parse_mention
from qa4ie_model.preprocessing.text import SUBJECT
from qa4ie_model.relations import EVENT_PREFIX

Name = Annotated[str, Field(min_length=1, max_length=limits.MAX_NAME_CHARACTERS)]
_Item = TypeVar("_Item")
# Validation stops at the first invalid item, because an error takes far more memory than its item.
Items = Annotated[list[_Item], FailFast()]
EntityType = Literal["PER", "ORG", "LOC", "TIME", "NUM", "MISC", "VALUE"]
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_REPORTED_ERRORS = 5
_MAX_FIELDS = 50  # more than any model has
_COMPACT_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
# An error's location includes the tag of a union branch. The tags are blank so that messages can omit them.
_OBJECT_DISCRIMINATOR = Discriminator(lambda value: " " if isinstance(value, dict) else "")


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _limit_unknown_fields(cls, data: Any) -> Any:
        """Each unknown field would become an error, and only the first few are reported."""
        if isinstance(data, dict) and len(data) > _MAX_FIELDS:
            return dict(islice(data.items(), _MAX_FIELDS)) | {
                name: data[name] for name in cls.model_fields if name in data
            }
        return data


class MentionObject(StrictModel):
    start: int
    end: int
    text: str | None = Field(None, description="If given, it must equal the text at these offsets.")
    pieces: Items[Annotated[Items[int], Field(min_length=2, max_length=2)]] | None = None


MentionInput = Annotated[Annotated[Items[int], Tag("")] | Annotated[MentionObject, Tag(" ")], _OBJECT_DISCRIMINATOR]


class RelationBody(StrictModel):
    id: str = Field(pattern=r"^\w[\w.:-]*$", max_length=100, description="Not of the form P123, which Wikidata uses.")
    label: Name
    question: Name = Field(description="A template with the placeholder `{subject}`.")
    subjects: Items[Name] | None = Field(
        None, min_length=1, max_length=100, description="The allowed built-in or custom subject types. By default, all."
    )
    objects: Items[Name] | None = Field(
        None, min_length=1, max_length=100, description="The allowed built-in or custom object types. By default, all."
    )
    default: bool = Field(True, description="If it is saved, extract it when a request has no `relations`.")

    @field_validator("subjects")
    @classmethod
    def _reject_literal_subjects(cls, types: list[str] | None) -> list[str] | None:
        if {"TIME", "NUM"} & set(types or ()):
            raise ValueError("a subject cannot have the type TIME or NUM")
        return types

    @field_validator("id")
    @classmethod
    def _reject_wikidata_id(cls, relation_id: str) -> str:
        if re.fullmatch(r"[Pp]\d+", relation_id):
            raise ValueError(f"{relation_id!r} looks like a Wikidata property's id, so choose another")
        if relation_id.lower().startswith(EVENT_PREFIX):
            raise ValueError(f"the prefix {EVENT_PREFIX!r} is reserved for built-in relations, so choose another id")
        return relation_id

    @field_validator("question")
    @classmethod
    def _require_subject_placeholder(cls, question: str) -> str:
        if SUBJECT not in question:
            raise ValueError(f"the question must contain {SUBJECT}, as in 'Who advises {SUBJECT}?'")
        return question


class EntityTypeBody(StrictModel):
    id: str = Field(pattern=r"^\w([\w .:-]*\w)?$", max_length=100, description="The `custom_type` of its entities.")
    label: str = Field(
        pattern=r"\w", max_length=limits.MAX_TYPE_LABEL_CHARACTERS, description='Such as "drug or chemical".'
    )
    default: bool = Field(True, description="If it is saved, extract it when a request has no `entity_types`.")

    @field_validator("id")
    @classmethod
    def _reject_built_in_type(cls, type_id: str) -> str:
        if type_id in TYPES:
            raise ValueError(f"{type_id!r} is a built-in type, so choose another id")
        return type_id


EntityTypeInput = Annotated[Annotated[Name, Tag("")] | Annotated[EntityTypeBody, Tag(" ")], _OBJECT_DISCRIMINATOR]
RelationInput = Annotated[Annotated[Name, Tag("")] | Annotated[RelationBody, Tag(" ")], _OBJECT_DISCRIMINATOR]


class EntityInput(StrictModel):
    """An entity in the corpus format or the response format."""

    mentions: Items[MentionInput] = Field(min_length=1, description="Each is `[start, end]`, or an object.")
    type: EntityType | None = None
    custom_type: Name | None = None
    kb_id: Name | None = Field(None, description="If given, the entity keeps this link.")
    kb_source: Name | None = None
    kb_label: Name | None = None
    same_as: str | None = Field(None, pattern=r"^Q[0-9]{1,18}$")
    link_confidence: float | None = Field(None, ge=0, le=1)
    # Accepted because responses contain them. They are ignored and recomputed.
    key: str | None = None
    name: str | None = None
    value: str | float | None = None
    unit: str | None = None


class ExtractBody(StrictModel):
    text: str = Field(max_length=limits.MAX_TEXT_CHARACTERS, description="The document.")
    id: str | None = Field(
        None, min_length=1, max_length=limits.MAX_ID_CHARACTERS, description="By default, a hash of the text."
    )
    metadata: dict[str, Any] | None = Field(None, description="A small JSON object, returned with the response.")
    pages: Items[Annotated[int, Field(ge=0, le=limits.MAX_TEXT_CHARACTERS)]] | None = Field(
        None,
        max_length=limits.MAX_PAGES,
        description="The offset at which each page starts. Evidence then has a `page`.",
    )
    date: str | None = Field(
        None, description="The document's ISO 8601 date, which resolves relative dates. By default, the dateline's."
    )
    threshold: float | None = Field(
        None, ge=0, le=1, description="The minimum confidence. By default, the reader's threshold."
    )
    relations: Items[RelationInput] | None = Field(
        None, max_length=limits.MAX_RELATIONS, description="Extract only these: ids, labels or new relations."
    )
    entity_types: Items[EntityTypeInput] | None = Field(
        None, max_length=limits.MAX_ENTITY_TYPES, description="Custom types to find: saved ids or new types."
    )
    subjects: Items[Name] | None = Field(
        None, max_length=limits.MAX_SUBJECTS, description="Extract only facts about these names."
    )
    entities: Items[EntityInput] | None = Field(
        None, max_length=limits.MAX_REQUEST_MENTIONS, description="Entities to use instead of entity recognition."
    )
    inverses: bool = Field(False, description="Return inverse and redundant facts too.")
    inferred: bool = Field(False, description="Return facts that the text suggests without stating them too.")
    store: bool = Field(True, description="Store the document and its facts, for `GET /relations`.")

    @field_validator("date")
    @classmethod
    def _normalize_date(cls, text: str | None) -> str | None:
        if text is not None and (text := normalize_iso_date(text)) is None:
            raise ValueError("must be an ISO 8601 date, such as 2024-03-15")
        return text

    @field_validator("pages")
    @classmethod
    def _require_ascending_offsets(cls, pages: list[int] | None) -> list[int] | None:
        if pages and pages != sorted(pages):
            raise ValueError("the offsets must be in ascending order")
        return pages


class BatchBody(StrictModel):
    documents: list[Any] = Field(max_length=limits.MAX_BATCH_DOCUMENTS, description="Each is a request to `/extract`.")


def parse_json(content: str | bytes) -> Any:
    """Parse `content` as JSON and return the value.

    Raises:
        InputError: `content` is not valid JSON in UTF-8, or is nested too deeply.
    """
    try:
        return json.loads(content)
    except RecursionError:
        raise InputError(ErrorCode.MALFORMED_JSON, "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise InputError(ErrorCode.MALFORMED_JSON, f"This is not valid JSON in UTF-8: {error}.") from None


def parse_request(data: Any) -> ExtractionRequest:
    """Validate the body of POST /extract.

    Args:
        data: The decoded JSON body.

    Returns:
        The validated request.

    Raises:
        InputError: A field is invalid or exceeds a limit.
    """
    body = validate_body(ExtractBody, data)
    _validate_metadata(body.metadata)
    entity_inputs = body.entities or []
    if sum(len(entity.mentions) for entity in entity_inputs) > limits.MAX_REQUEST_MENTIONS:
        raise InputError(
            ErrorCode.TOO_LARGE, f"entities: the limit is {limits.MAX_REQUEST_MENTIONS:,} mentions in total."
        )
    entities = tuple(
        _parse_entity(entity, f"entities[{index}]", body.text) for index, entity in enumerate(entity_inputs)
    )
    return ExtractionRequest(
        text=body.text,
        id=body.id,
        metadata=body.metadata,
        pages=None if body.pages is None else tuple(body.pages),
        date=body.date,
        threshold=body.threshold,
        relations=None if body.relations is None else _parse_relations(body.relations, body.text),
        entity_types=None if body.entity_types is None else _parse_entity_types(body.entity_types),
        subjects=None if body.subjects is None else tuple(body.subjects),
        entities=None if body.entities is None else entities,
        links={index: _parse_link(entity.kb_id, entity) for index, entity in enumerate(entity_inputs) if entity.kb_id},
        custom_types={index: entity.custom_type for index, entity in enumerate(entity_inputs) if entity.custom_type},
        inverses=body.inverses,
        inferred=body.inferred,
        store=body.store,
    )


def parse_batch(data: Any) -> list[Any]:
    """Validate the size of a batch and return its documents unvalidated, so that each can fail independently.

    Raises:
        InputError: `data` has no list of `documents`, or the batch exceeds a limit.
    """
    documents = validate_body(BatchBody, data).documents
    texts = (document.get("text") for document in documents if isinstance(document, dict))
    lengths = (len(text) for text in texts if isinstance(text, str))
    if sum(length for length in lengths if length <= limits.MAX_TEXT_CHARACTERS) > limits.MAX_TEXT_CHARACTERS:
        detail = f"documents: the limit is {limits.MAX_TEXT_CHARACTERS:,} characters in total. Send smaller batches."
        raise InputError(ErrorCode.TOO_LARGE, detail)
    return documents


def parse_saved_relation(data: Any) -> CustomRelation:
    """Validate the body of POST /ontology/relations and return the relation.

    Raises:
        InputError: A field is invalid.
    """
    return _parse_relation(validate_body(RelationBody, data))


def parse_saved_entity_type(data: Any) -> CustomEntityType:
    """Validate the body of POST /ontology/entity-types and return the type.

    Raises:
        InputError: A field is invalid.
    """
    return CustomEntityType(**validate_body(EntityTypeBody, data).model_dump())


def validate_body[Body: BaseModel](model: type[Body], data: Any) -> Body:
    """Validate `data` against `model` and return the instance.

    Raises:
        InputError: Validation failed. The message names up to five invalid fields.
    """
    try:
        return model.model_validate(data)
    except ValidationError as validation_error:
        errors = validation_error.errors(include_url=False, include_context=False)[:_MAX_REPORTED_ERRORS]
        # Too many relations or entity types is an invalid schema, not an oversized input.
        too_large = any(
            error["type"] in ("string_too_long", "too_long")
            and len(error["loc"]) == 1
            and model is not EntityTypeBody
            and error["loc"][0] not in ("relations", "entity_types")
            for error in errors
        )
        detail = " ".join(_format_error(error, model) for error in errors)
        raise InputError(ErrorCode.TOO_LARGE if too_large else ErrorCode.INVALID_REQUEST, detail) from None


def _format_error(error: ErrorDetails, model: type[BaseModel]) -> str:
    path = [part for part in error["loc"] if part not in ("", " ")]
    location = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in path)[1:] or "The request"
    value = error["input"]
    if error["type"] == "extra_forbidden":
        fields = f" The fields are {', '.join(model.model_fields)}." if len(path) == 1 else ""
        return f"{location}: there is no such field.{fields}"
    if isinstance(value, str) and (surrogate := _SURROGATE.search(value)):
        return f"{location}: character {surrogate.start()} is a lone surrogate ({surrogate[0]!a}). Send valid Unicode."
    if error["type"] == "model_type":
        return f"{location}: must be a JSON object."
    return f"{location}: {error['msg'].removeprefix('Value error, ')}."


def _validate_metadata(metadata: dict[str, Any] | None) -> None:
    if not metadata:
        return
    size = 0
    try:
        for chunk in _COMPACT_ENCODER.iterencode(metadata):  # incremental, so that a huge object is refused quickly
            size += len(chunk.encode())
            if size > limits.MAX_METADATA_BYTES:
                break
        else:
            to_json([[[[metadata]]]])  # fail early if it is nested too deeply to serialize in a response
    except UnicodeEncodeError:
        raise InputError(
            ErrorCode.INVALID_REQUEST, "metadata: contains a lone surrogate. Send valid Unicode."
        ) from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(ErrorCode.INVALID_REQUEST, f"metadata: {error}.") from None
    if size > limits.MAX_METADATA_BYTES:
        raise InputError(
            ErrorCode.TOO_LARGE,
            f"metadata: exceeds the limit of {limits.MAX_METADATA_BYTES:,} bytes of JSON.",
        )


def _parse_relation(body: RelationBody) -> CustomRelation:
    subjects, objects = (tuple(dict.fromkeys(types or ())) for types in (body.subjects, body.objects))
    return CustomRelation(body.id, body.label, body.question, subjects or SUBJECT_TYPES, objects or TYPES, body.default)


def _parse_relations(values: list[str | RelationBody], text: str) -> tuple[str | CustomRelation, ...]:
    relations = tuple(dict.fromkeys(value if isinstance(value, str) else _parse_relation(value) for value in values))
    new_ids = [relation.id for relation in relations if isinstance(relation, CustomRelation)]
    _reject_duplicate_ids("relations", new_ids)
    max_count = min(limits.MAX_NEW_RELATIONS, limits.MAX_QUESTION_PASS_CHARACTERS // max(len(text), 1))
    if len(new_ids) > max_count:
        detail = f"relations: for a text of this length, the limit is {max_count} new relations."
        raise InputError(ErrorCode.INVALID_REQUEST, detail)
    return relations


def _parse_entity_types(values: list[str | EntityTypeBody]) -> tuple[str | CustomEntityType, ...]:
    types = tuple(dict.fromkeys(v if isinstance(v, str) else CustomEntityType(**v.model_dump()) for v in values))
    _reject_duplicate_ids("entity_types", [type_ if isinstance(type_, str) else type_.id for type_ in types])
    return types


def _reject_duplicate_ids(field: str, ids: list[str]) -> None:
    if len(set(ids)) < len(ids):
        detail = f"{field}: two definitions have the id {Counter(ids).most_common(1)[0][0]!r}."
        raise InputError(ErrorCode.INVALID_REQUEST, detail)


def _parse_entity(entity: EntityInput, location: str, text: str) -> Entity:
    mentions = []
    for index, mention in enumerate(entity.mentions):
        try:
            mentions.append(_parse_mention_input(mention, text))
        except ValueError as error:
            detail = f"{location}.mentions[{index}]: {error}. Offsets count Unicode code points, end exclusive."
            raise InputError(ErrorCode.INVALID_OFFSETS, detail) from None
    return Entity(entity.type, tuple(dict.fromkeys(mentions)))


def _parse_mention_input(value: list[int] | MentionObject, text: str) -> Mention:
    if isinstance(value, list):
        offsets = value
    else:
        offsets = [offset for fragment in value.pieces or [[value.start, value.end]] for offset in fragment]
    mention = parse_mention(offsets, text)
    if offsets[-1] - offsets[0] > limits.MAX_NAME_CHARACTERS:
        raise ValueError(f"a mention may span at most {limits.MAX_NAME_CHARACTERS:,} characters")
    span_text = text[offsets[0] : offsets[-1]]
    if isinstance(value, MentionObject) and value.text not in (None, span_text):
        raise ValueError(f"the text at {offsets} is {span_text!r}, which is not this mention's text")
    return mention


def _parse_link(kb_id: str, entity: EntityInput) -> Link:
    source = entity.kb_source or ("wikidata" if re.fullmatch(r"Q\d+", kb_id) else "caller")
    confidence = 1.0 if entity.link_confidence is None else entity.link_confidence
    return Link(source, kb_id, entity.kb_label or kb_id, confidence, entity.same_as)
