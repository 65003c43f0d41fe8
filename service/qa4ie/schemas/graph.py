"""The parameters, bodies and responses of the graph's routes. The Python API validates with the same models."""

from typing import Annotated, Any, Literal, NotRequired, Self, TypedDict, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from qa4ie.core import limits
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie.schemas.facts import Node, Review, StoredFact
from qa4ie.schemas.response import Passage, Qualifiers, RelationRef, ResponseEntity, Triple, Versions

Direction = Literal["out", "in", "both"]
FactOrder = Literal["stored", "confidence", "uncertainty"]
ListOrder = Literal["oldest", "newest"]
ReviewFilter = Literal["accepted", "rejected", "unreviewed"]
CorrectionKind = Literal["review", "add", "merge", "split", "rename", "link"]


def _validate_date(text: str) -> str:
    if (date := normalize_iso_date(text)) is None:
        raise ValueError(f"{text!r:.50} is not an ISO 8601 date, such as 2024, 2024-05 or 2024-05-17")
    return date


def _validate_name(name: str) -> str:
    if not name.strip():
        raise ValueError("it must not be blank")
    return name.strip()


IsoDate = Annotated[str, AfterValidator(_validate_date)]
Name = Annotated[str, Field(min_length=1, max_length=limits.MAX_NAME_CHARACTERS), AfterValidator(_validate_name)]
Key = Annotated[str, Field(min_length=1, max_length=2 * limits.MAX_NAME_CHARACTERS + 1)]
DocumentId = Annotated[str, Field(max_length=limits.MAX_ID_CHARACTERS)]
Note = Annotated[str | None, Field(max_length=limits.MAX_NOTE_CHARACTERS, description="Why it was corrected.")]
Limit = Annotated[int, Field(ge=1, le=limits.MAX_PAGE_ITEMS, description="The maximum number of items per page.")]
Cursor = Annotated[str | None, Field(max_length=200, description="The `next` value of the previous page.")]
SearchText = Annotated[str | None, Field(max_length=limits.MAX_NAME_CHARACTERS)]


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)  # a misspelt filter must not match everything


class ConfidenceFields(_Query):
    threshold: float | None = Field(None, ge=0, le=1, description="The minimum confidence. Defaults to the reader's.")
    inferred: bool = Field(False, description="Include the facts that texts suggest without stating them.")


class DocumentQuery(ConfidenceFields):
    inverses: bool = Field(False, description="Include inverse and redundant facts.")


class FactFilterFields(DocumentQuery):
    relation: list[str] = Field([], max_length=limits.MAX_RELATIONS, description="An id or label; may be repeated.")
    review: ReviewFilter | None = Field(None, description="By default, all facts that are not rejected.")
    valid_at: IsoDate | None = Field(None, description="Omit the facts whose qualifiers exclude this date.")
    since: IsoDate | None = Field(None, description="Only facts whose `last_seen` is this date or later.")
    until: IsoDate | None = Field(None, description="Only facts whose `first_seen` is this date or earlier.")


class LookupQuery(FactFilterFields):
    direction: Direction = Field("both", description="`out` has the entity as subject, `in` as object.")
    limit: Limit = 50
    cursor: Cursor = None


class FactsQuery(LookupQuery):
    entity: str | None = Field(None, description="Only facts about this key, id or name.")
    document: str | None = Field(None, description="Only facts of the document with this id.")
    order: FactOrder | None = Field(
        None,
        description="`uncertainty` is least confident first. Defaults to `confidence` with `entity`, else `stored`.",
    )


class FactQuery(ConfidenceFields):
    limit: Limit = 50
    cursor: Cursor = None


class SearchQuery(_Query):
    q: SearchText = Field(None, description="What to search for. Without it, all are listed.")
    limit: Limit = 50
    cursor: Cursor = None


class DocumentsQuery(SearchQuery):
    entity: str | None = Field(None, description="Only documents that name the entity with this key.")
    order: ListOrder = Field("oldest", description="By the time of the first storing.")


class GraphQuery(FactFilterFields):
    entity: str = Field(description="A key, a knowledge base's id, or a name.")
    to: str | None = Field(None, description="Return the shortest paths to this entity instead of the neighbourhood.")
    depth: int | None = Field(
        None, ge=1, le=limits.MAX_GRAPH_DEPTH, description="Steps. Defaults to 1, or 4 with `to`."
    )
    limit: int = Field(200, ge=1, le=limits.MAX_PAGE_ITEMS, description="The maximum number of facts.")


class ChangesQuery(ConfidenceFields):
    cursor: Cursor = Field(
        None, description="The `cursor` of the previous response, or `now`. Omit it to get all facts."
    )
    limit: Limit = 1000


class CorrectionsQuery(_Query):
    order: ListOrder = "oldest"
    limit: Limit = 50
    cursor: Cursor = None


class PruneQuery(_Query):
    before: IsoDate | None = None
    collection: Annotated[str, Field(min_length=1)] | None = None
    dry_run: bool = False

    @model_validator(mode="after")
    def _require_filter(self) -> Self:
        if self.before is None and self.collection is None:
            raise ValueError("give `before`, `collection` or both")
        return self


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class ReviewBody(_Body):
    review: Review | None = Field(description="Null removes the review.")
    note: Note = None


class AmountBody(_Body):
    value: int | float
    unit: str | None = Field(None, pattern="^[A-Z]{3}$", description="An ISO 4217 code.")


class QualifiersBody(_Body):
    start_time: IsoDate | None = None
    end_time: IsoDate | None = None
    point_in_time: IsoDate | None = None
    amount: AmountBody | None = None
    former: bool | None = None

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        if self.start_time and self.end_time and self.start_time[: len(self.end_time)] > self.end_time:
            raise ValueError("end_time is before start_time")
        return self

    def to_qualifiers(self) -> Qualifiers:
        return cast(Qualifiers, {name: value for name, value in self.model_dump().items() if value})


class ValueBody(_Body):
    value: int | float | Name = Field(description="A number, an ISO 8601 date, or a word such as an occupation.")
    unit: Name | None = None


class FactBody(_Body):
    subject: Key
    relation: Name = Field(description="An id or label.")
    object: Key | ValueBody
    qualifiers: QualifiersBody | None = None
    document: DocumentId | None = Field(None, description="The document that states it, for the training corpus.")
    note: Note = None


class MergeBody(_Body):
    keys: list[Key] = Field(min_length=2, max_length=limits.MAX_MERGED_KEYS, fail_fast=True)
    note: Note = None


class SplitBody(_Body):
    key: Key
    documents: list[DocumentId] = Field(
        min_length=1, max_length=limits.MAX_BATCH_DOCUMENTS, fail_fast=True, description="Their mentions are moved."
    )
    note: Note = None


class EntityBody(_Body):
    name: Name | None = Field(None, description="Null restores the name from the documents.")
    kb_id: Key | None = Field(None, description="A knowledge base's id or key. Null removes the link.")
    note: Note = None

    @model_validator(mode="after")
    def _require_change(self) -> Self:
        if not self.model_fields_set & {"name", "kb_id"}:
            raise ValueError("give `name`, `kb_id` or both")
        return self


GRAPH_BODIES = ReviewBody, FactBody, MergeBody, SplitBody, EntityBody


class LookupResponse(TypedDict):
    entity: Node
    matches: list[Node]
    candidates: list[RelationRef]
    facts: list[StoredFact]
    next: str | None


class FactPage(TypedDict):
    facts: list[StoredFact]
    next: str | None


class FactResponse(StoredFact):
    next: str | None  # the cursor of the next page of `sources`


class CorrectedFact(StoredFact):
    correction: str | None  # the id by which it is undone; null if nothing was stored


class EntitySummary(Node):
    document_count: int


class EntityPage(TypedDict):
    entities: list[EntitySummary]
    next: str | None


class EntityResponse(EntitySummary):
    names: list[str]  # as the documents spell them
    former_keys: list[str]
    namesakes: list[EntitySummary]


class CorrectedEntity(EntityResponse):
    corrections: list[str]  # the ids by which it is undone


class GraphResponse(TypedDict):
    entities: list[Node]
    facts: list[StoredFact]
    paths: NotRequired[list[list[str]]]  # with `to`: the fact ids of each shortest path
    truncated: bool


class Change(TypedDict):
    change: Literal["added", "changed", "removed"]
    id: str
    fact: StoredFact | None  # as it is now; null if removed


class ChangePage(TypedDict):
    changes: list[Change]
    cursor: str
    has_more: bool


class CorrectionResponse(TypedDict):
    id: str
    kind: CorrectionKind
    created_at: str
    note: str | None
    entities: list[Node | None]  # as they are now; null if no stored document names one
    documents: list[str]  # the first few in which it is anchored
    fact: NotRequired[str | None]
    relation: NotRequired[RelationRef]
    review: NotRequired[Review]
    qualifiers: NotRequired[Qualifiers]
    keys: NotRequired[list[str]]
    name: NotRequired[str]


class CorrectionPage(TypedDict):
    corrections: list[CorrectionResponse]
    next: str | None


class DocumentSummary(TypedDict):
    id: str
    metadata: dict[str, Any]
    date: str | None
    stored_at: str
    preview: NotRequired[str | None]  # in a list: the start of the text
    snippet: NotRequired[Passage | None]  # with `q`: the text around the first match


class DocumentPage(TypedDict):
    documents: list[DocumentSummary]
    next: str | None


class DocumentResponse(DocumentSummary):
    text: str | None
    entities: list[ResponseEntity]
    triples: list[Triple]
    versions: Versions


class PruneSummary(TypedDict):
    document_count: int
    documents: list[str]  # the ids of the first few
    dry_run: bool
