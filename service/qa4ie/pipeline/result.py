"""The output of the four steps for one document, before a request's threshold and filters are applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

from qa4ie.pipeline.inverses import Fact
from qa4ie.schemas.response import ResponseEntity, Versions

MIN_STORED_CONFIDENCE = 0.1


@dataclass(frozen=True, slots=True)
class ExtractedEntity:
    entity: ResponseEntity
    is_answer: bool = False  # a span that is an entity only because it is the object of a fact
    is_subject: bool = False  # it matches the request's `subjects`
    has_given_link: bool = False  # its link came from the request


@with_config(ConfigDict(serialize_by_alias=True))
@dataclass(frozen=True, slots=True)
class ExtractionResult:
    """The entities and facts of one document. The store serializes it, so its JSON keys must not change."""

    extracted_entities: Annotated[tuple[ExtractedEntity, ...], Field(alias="found")]
    facts: tuple[Fact, ...]  # by descending confidence, in each direction that the reader predicted
    absent_subjects: tuple[str, ...]
    versions: Versions
    date: str | None = None  # the document's date: the request's, or the dateline's

    @property
    def entities(self) -> list[ResponseEntity]:
        return [extracted.entity for extracted in self.extracted_entities]

    def with_entities(self, entities: Sequence[ResponseEntity]) -> ExtractionResult:
        """Return a copy in which each entity is replaced by the one at the same index of `entities`."""
        updated = tuple(
            extracted if extracted.entity is entity else replace(extracted, entity=entity)
            for extracted, entity in zip(self.extracted_entities, entities, strict=True)
        )
        return replace(self, extracted_entities=updated)

    def filter_facts(self, threshold: float, *, inferred: bool) -> ExtractionResult:
        """Return a copy with the facts at or above `threshold`. Inferred facts are retained only with `inferred`."""
        return self.with_facts([f for f in self.facts if f.confidence >= threshold and (inferred or not f.inferred)])

    def with_facts(self, facts: Sequence[Fact]) -> ExtractionResult:
        """Return a copy with only `facts`, and without the answer entities that none of them references."""
        referenced = {index for fact in facts for index in (fact.subject, fact.object)}
        retained = [
            index
            for index, extracted in enumerate(self.extracted_entities)
            if index in referenced or not extracted.is_answer
        ]
        if retained and retained[-1] >= len(retained):
            new_index = {old: new for new, old in enumerate(retained)}
            facts = [replace(fact, subject=new_index[fact.subject], object=new_index[fact.object]) for fact in facts]
        entities = tuple(self.extracted_entities[index] for index in retained)
        return replace(self, extracted_entities=entities, facts=tuple(facts))
