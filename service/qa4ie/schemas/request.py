"""A validated extraction request."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from qa4ie.core.hashing import compute_digest
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.relations import CustomRelation
from qa4ie_linker import Link
from qa4ie_model.entities import Entity


@dataclass(frozen=True, kw_only=True)
class ExtractionRequest:
    """One document and its extraction options. `ExtractBody` documents the fields."""

    text: str
    id: str | None = None
    metadata: dict[str, Any] | None = None  # None retains the stored metadata
    pages: tuple[int, ...] | None = None  # the start offset of each page
    date: str | None = None  # YYYY, YYYY-MM or YYYY-MM-DD
    threshold: float | None = None
    relations: tuple[str | CustomRelation, ...] | None = None
    entity_types: tuple[str | CustomEntityType, ...] | None = None
    subjects: tuple[str, ...] | None = None
    entities: tuple[Entity, ...] | None = None
    links: dict[int, Link] = field(default_factory=dict)  # links supplied with `entities`, by entity index
    custom_types: dict[int, str] = field(default_factory=dict)  # supplied with `entities`, by entity index
    inverses: bool = False
    inferred: bool = False
    store: bool = True

    @cached_property
    def text_digest(self) -> str:
        return compute_digest(self.text)

    @property
    def document_id(self) -> str:
        return self.text_digest if self.id is None else self.id

    @property
    def new_relations(self) -> list[CustomRelation]:
        return [relation for relation in self.relations or () if isinstance(relation, CustomRelation)]
