"""Reads and writes labelled documents in the corpus format. Also reads DocRED and SQuAD files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    FailFast,
    Field,
    PlainValidator,
    StrictBool,
    StrictInt,
    StrictStr,
    ValidationError,
)

from qa4ie_model.data.docred import convert_docred_rows
from qa4ie_model.data.json_files import read_json_values
from qa4ie_model.data.squad import convert_squad_rows
from qa4ie_model.data.validation import format_validation_error
from qa4ie_model.entities import TYPES, Entity, Span, parse_mention
from qa4ie_model.errors import ModelError
from qa4ie_model.files import atomic_write
from qa4ie_model.relations import SPAN_QUALIFIERS, Question


@dataclass(frozen=True, slots=True)
class LabelledTriple:
    """A triple whose subject and object are indexes into its document's entities."""

    subject: int
    relation: str
    object: int
    evidence: tuple[Span, ...] = ()
    probability: float = 0  # the soft label of an uncertain triple; 0 if unknown
    qualifiers: tuple[tuple[str, Span], ...] | None = None  # (key, span) pairs; None if they are not labelled
    former: bool = False


@dataclass(frozen=True, slots=True)
class LabelledDocument:
    """One row of a corpus."""

    text: str
    id: str = ""
    entities: tuple[Entity, ...] = ()
    triples: tuple[LabelledTriple, ...] = ()
    exhaustive: frozenset[str] = frozenset()  # relations whose true triples are all listed
    unanswerable: tuple[tuple[int, str], ...] = ()  # (subject, relation) queries known to have no answer
    subject: int | None = None  # when set, only this entity's triples are labelled
    uncertain: tuple[LabelledTriple, ...] = ()  # labelled neither true nor false
    question: Question | None = None  # the question that the triples of the relation `?` answer
    is_sparse: bool = False  # `exhaustive` is an empty list: no relation is fully labelled
    labelled_span: Span | None = None  # when set, links are labelled only for the mentions that begin inside it
    questions: tuple[Question, ...] = ()  # relations of the triples that are described by a question
    entity_types: tuple[tuple[str, tuple[Span, ...]], ...] = ()  # (label, all its mentions) pairs


def _validate_unicode(value: str) -> str:
    value.encode()  # raises on a lone surrogate
    return value


def _validate_offsets(value: Any) -> list[int]:
    if not isinstance(value, list | tuple):
        raise ValueError(f"{value!r:.80} must be a list of offsets: [start, end]")
    return list(value)


def _validate_probability(value: Any) -> float:
    if value and (type(value) not in (int, float) or not 0 <= value <= 1):
        raise ValueError(f"a probability must be a number from 0 to 1, not {value!r:.80}")
    return float(value or 0)


def _validate_entity_type(value: Any) -> Any:
    if value not in (None, *TYPES):
        raise ValueError(f"the type {value!r} is not one of {', '.join(TYPES)}")
    return value


def _require_mentions(value: Any) -> Any:
    if not value:
        raise ValueError("an entity needs at least one mention")
    return value


_String = Annotated[StrictStr, AfterValidator(_validate_unicode)]
_Offsets = Annotated[list[int], PlainValidator(_validate_offsets)]
# Only the first error is reported, and collecting the others would take far more memory than the row.
type _Items[T] = Annotated[list[T], FailFast()]
type _Table[T] = Annotated[dict[_String, T], FailFast()]
_EMPTY_AS_NONE = BeforeValidator(lambda value: value or None)


class _EntityRow(BaseModel):
    type: Annotated[str | None, PlainValidator(_validate_entity_type)] = None
    mentions: Annotated[_Items[_Offsets], BeforeValidator(_require_mentions), Field(validate_default=True)] = []
    kb_id: _String | None = None
    source_types: _Items[_String] = []


class _QueryRow(BaseModel):
    subject: StrictInt
    relation: _String


class _TripleRow(_QueryRow):
    object: StrictInt
    evidence: _Items[_Offsets] | None = None
    probability: Annotated[float, PlainValidator(_validate_probability), Field(alias="chance")] = 0.0
    qualifiers: _Table[_Items[_Offsets] | StrictBool] | None = None


class _QuestionRow(BaseModel):
    id: _String
    label: _String
    question: _String


class _DocumentRow(BaseModel):
    """The JSON schema of a row. `parse_document` checks offsets and indexes, which depend on other fields."""

    text: _String
    id: Annotated[_String, BeforeValidator(lambda value: "" if value is None else str(value))] = ""
    entities: _Items[_EntityRow] | None = None
    triples: _Items[_TripleRow] | None = None
    exhaustive: _Items[_String] | None = None
    unanswerable: _Items[_QueryRow] | None = None
    subject: StrictInt | None = None
    uncertain: Annotated[_Items[_TripleRow] | None, Field(alias="doubtful")] = None
    question: Annotated[_QuestionRow | None, _EMPTY_AS_NONE] = None
    labelled_span: Annotated[_Offsets | None, _EMPTY_AS_NONE] = None
    questions: _Items[_QuestionRow] | None = None
    entity_types: _Table[_Items[_Offsets]] | None = None


def read_corpus(path: Path) -> list[LabelledDocument]:
    """Read a corpus, DocRED or SQuAD file.

    Args:
        path: A JSON or JSON Lines file, optionally gzipped.

    Returns:
        The documents, in file order.

    Raises:
        ModelError: The file is unreadable or empty, or has an invalid row.
    """
    return list(parse_documents(read_json_values(path), str(path)))


def parse_documents(values: Iterable[tuple[int, Any]], source_name: str) -> Iterator[LabelledDocument]:
    """Parse a file's JSON values into documents.

    Args:
        values: (line number, value) pairs. A value is a row, a list of rows, or a whole DocRED or SQuAD dataset.
        source_name: The file name for error messages.

    Yields:
        The documents, in file order.

    Raises:
        ModelError: A row is invalid, or there are no rows.
    """
    document_count = 0
    for line_number, value in values:
        is_squad = isinstance(value, dict) and "data" in value and "text" not in value
        try:
            for row in convert_squad_rows(value) if is_squad else _extract_rows(value):
                yield parse_document(row)
                document_count += 1
        except (KeyError, ValueError, TypeError, IndexError, AttributeError) as error:
            unit = "question" if is_squad else "document"
            location = f"{unit} {document_count + 1}" if is_squad or isinstance(value, list) else f"line {line_number}"
            cause = f"the field {error} is missing" if isinstance(error, KeyError) else error
            raise ModelError(f"{source_name}, {location}: {cause}") from error
    if not document_count:
        raise ModelError(f"{source_name} contains no documents")


def _extract_rows(value: Any) -> Iterable[Any]:
    if not isinstance(value, list):
        return [value]
    return convert_docred_rows(value) if value and isinstance(value[0], dict) and "sents" in value[0] else value


def parse_document(row: dict[str, Any]) -> LabelledDocument:
    """Validate one row of the corpus format.

    Args:
        row: The decoded JSON object. Unknown fields are ignored.

    Returns:
        The document.

    Raises:
        ValueError: A field is missing or has the wrong type, or an offset or entity index is out of range.
    """
    try:
        parsed = _DocumentRow.model_validate(row)
    except ValidationError as error:
        raise ValueError(format_validation_error(error, "a document")) from error
    text = parsed.text
    entities = tuple(_parse_entity(entity, text) for entity in parsed.entities or ())

    def check_index(index: int) -> int:
        if not 0 <= index < len(entities):
            raise ValueError(f"{index} is not the index of one of the {len(entities)} entities")
        return index

    def parse_triple(triple: _TripleRow) -> LabelledTriple:
        evidence = tuple(parse_mention(offsets, text)[0] for offsets in triple.evidence or ())
        subject, object_ = check_index(triple.subject), check_index(triple.object)
        labels = triple.qualifiers or {}
        qualifiers = tuple(
            (key, parse_mention(offsets, text)[0])
            for key in SPAN_QUALIFIERS
            if isinstance(spans := labels.get(key), list)
            for offsets in spans
        )
        return LabelledTriple(
            subject,
            triple.relation,
            object_,
            evidence,
            triple.probability,
            None if triple.qualifiers is None else qualifiers,
            bool(labels.get("former")),
        )

    entity_types = {
        label: [parse_mention(offsets, text)[0] for offsets in spans]
        for label, spans in (parsed.entity_types or {}).items()
    }
    for entity, entity_row in zip(entities, parsed.entities or (), strict=True):
        for label in entity_row.source_types:
            entity_types.setdefault(label, []).extend(mention[0] for mention in entity.mentions)

    return LabelledDocument(
        text=text,
        id=parsed.id,
        entities=entities,
        triples=tuple(map(parse_triple, parsed.triples or ())),
        exhaustive=frozenset(parsed.exhaustive or ()),
        unanswerable=tuple((check_index(query.subject), query.relation) for query in parsed.unanswerable or ()),
        subject=None if parsed.subject is None else check_index(parsed.subject),
        uncertain=tuple(map(parse_triple, parsed.uncertain or ())),
        question=Question(**parsed.question.model_dump()) if parsed.question else None,
        is_sparse=row.get("exhaustive") == [],
        labelled_span=parse_mention(parsed.labelled_span, text)[0] if parsed.labelled_span else None,
        questions=tuple(Question(**question.model_dump()) for question in parsed.questions or ()),
        entity_types=tuple((label, tuple(spans)) for label, spans in entity_types.items()),
    )


def _parse_entity(row: _EntityRow, text: str) -> Entity:
    mentions = sorted({parse_mention(offsets, text) for offsets in row.mentions})
    return Entity(row.type, tuple(mentions), kb_id=row.kb_id)


def write_corpus(documents: Iterable[LabelledDocument], path: Path) -> None:
    """Write documents as JSON Lines in the corpus format.

    Args:
        documents: The documents to write.
        path: The output file, which is replaced atomically.
    """
    with atomic_write(path) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
        for document in documents:
            file.write(json.dumps(serialize_document(document)) + "\n")


def serialize_document(document: LabelledDocument) -> dict[str, Any]:
    """Return `document` as a row of the corpus format."""
    return {
        "id": document.id,
        "text": document.text,
        "entities": [
            {"type": entity.type, "kb_id": entity.kb_id, "mentions": [sum(mention, ()) for mention in entity.mentions]}
            for entity in document.entities
        ],
        "triples": _serialize_triples(document.triples),
        "exhaustive": sorted(document.exhaustive) if document.exhaustive or document.is_sparse else None,
        "unanswerable": [{"subject": subject, "relation": relation} for subject, relation in document.unanswerable],
        "subject": document.subject,
        "doubtful": _serialize_triples(document.uncertain),
        "question": document.question and asdict(document.question),
        "labelled_span": document.labelled_span,
        "questions": [asdict(question) for question in document.questions],
        "entity_types": dict(document.entity_types),
    }


def _serialize_triples(triples: Sequence[LabelledTriple]) -> list[dict[str, Any]]:
    return [
        {"subject": triple.subject, "relation": triple.relation, "object": triple.object, "evidence": triple.evidence}
        | ({"chance": triple.probability} if triple.probability else {})
        | ({} if triple.qualifiers is None else {"qualifiers": _serialize_qualifiers(triple)})
        for triple in triples
    ]


def _serialize_qualifiers(triple: LabelledTriple) -> dict[str, Any]:
    qualifiers: dict[str, Any] = {"former": True} if triple.former else {}
    for key, span in triple.qualifiers or ():
        qualifiers.setdefault(key, []).append(span)
    return qualifiers
