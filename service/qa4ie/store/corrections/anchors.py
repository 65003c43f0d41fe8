"""An anchor ties a correction to mentions in one document, so that it also applies to another reader's result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from pydantic import TypeAdapter
from sqlalchemy import Connection

from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.result import ExtractedEntity, ExtractionResult
from qa4ie.schemas.facts import Node
from qa4ie.schemas.response import ResponseEntity
from qa4ie.store.corrections.records import CORRECTION_ADAPTER, Correction, encode_review
from qa4ie.store.merging import canonicalize_triple
from qa4ie.store.records import Record
from qa4ie.store.sql import run_query


@dataclass(frozen=True, slots=True)
class Anchor:
    """The entities and facts that were corrected, as they were. The facts' indexes refer to `entities`."""

    entities: tuple[ExtractedEntity, ...]
    facts: tuple[Fact, ...] = ()

    @classmethod
    def from_facts(cls, result: ExtractionResult, facts: Sequence[Fact]) -> Anchor:
        indexes = sorted({index for fact in facts for index in (fact.subject, fact.object)})
        return cls(
            tuple(result.extracted_entities[index] for index in indexes),
            tuple(replace(f, subject=indexes.index(f.subject), object=indexes.index(f.object)) for f in facts),
        )


ANCHOR_ADAPTER = TypeAdapter(Anchor)


@dataclass
class CorrectedDocument:
    """A record with the corrections that are anchored in it.

    Attributes:
        result: The record's result, followed by the accepted facts that it lacks and their entities.
        move_targets: By entity index, the entity that a correction moved it to.
        added_facts: The facts that a user added for this document. They are training labels, not sources.
    """

    record: Record
    result: ExtractionResult
    move_targets: dict[int, Node] = field(default_factory=dict)
    added_facts: list[Fact] = field(default_factory=list)
    reviews: dict[tuple[int, str, int], int] = field(default_factory=dict)

    def get_review(self, fact: Fact) -> int:
        """Return the fact's encoded review, or 0."""
        return self.reviews.get(canonicalize_triple(fact.subject, fact.relation, fact.object), 0) if self.reviews else 0


class MentionIndex:
    """Finds the entities that correspond to an entity of another result for the same text."""

    def __init__(self, entities: Sequence[ResponseEntity]) -> None:
        self._entities = entities
        self._mentions = sorted(
            (m["start"], m["end"], i) for i, entity in enumerate(entities) for m in entity["mentions"]
        )

    def find_matches(self, entity: ResponseEntity) -> list[int]:
        """Return the indexes of the entities that share a mention with `entity`, best first.

        Two spans are one mention if they overlap in half of the longer. Dates and numbers must have the same value.
        """
        exact, overlapping = Counter[int](), Counter[int]()
        for mention in entity["mentions"]:
            start, end = mention["start"], mention["end"]
            first, last = bisect_left(self._mentions, (2 * start - end,)), bisect_left(self._mentions, (end,))
            for other_start, other_end, index in self._mentions[first:last]:
                other = self._entities[index]
                is_same_kind = (other["key"] is None, other["value"]) == (entity["key"] is None, entity["value"])
                overlap = min(end, other_end) - max(start, other_start)
                if is_same_kind and 2 * overlap >= max(end - start, other_end - other_start):
                    (exact if (start, end) == (other_start, other_end) else overlapping)[index] += 1
        return [index for index, _ in (exact or overlapping).most_common()]


def insert_anchor(connection: Connection, document_number: int, correction_number: int, anchor: Anchor) -> None:
    body = ANCHOR_ADAPTER.dump_json(anchor)
    run_query(connection, "INSERT INTO anchors VALUES (?, ?, ?)", document_number, correction_number, body)


def select_anchors(connection: Connection, document_number: int) -> list[tuple[int, Correction, Anchor]]:
    """Return a document's anchors with their corrections and the row numbers of those, oldest first."""
    query = """SELECT number, corrections.body, anchors.body FROM anchors JOIN corrections ON number = correction
        WHERE document = ? ORDER BY number"""
    return [
        (number, CORRECTION_ADAPTER.validate_json(correction), ANCHOR_ADAPTER.validate_json(anchor))
        for number, correction, anchor in run_query(connection, query, document_number)
    ]


def correct_document(connection: Connection, number: int, record: Record, has_corrections: bool) -> CorrectedDocument:
    """Apply the corrections that are anchored in the document with row number `number`."""
    document = CorrectedDocument(record, record.reading)
    anchors = select_anchors(connection, number) if has_corrections else []
    # Facts come first, because they may restore an entity that was moved.
    for correction_number, correction, anchor in sorted(anchors, key=lambda item: not item[1].is_about_fact):
        mention_index = MentionIndex(document.result.entities)
        matches = [mention_index.find_matches(extracted.entity) for extracted in anchor.entities]
        if correction.target:
            document.move_targets |= {index: correction.target for indexes in matches for index in indexes}
        elif correction.kind == "review":
            if correction.review == "accepted":
                _restore_facts(document, anchor, matches)
            for fact in anchor.facts:
                for subject, object_ in product(matches[fact.subject], matches[fact.object]):
                    triple = canonicalize_triple(subject, fact.relation, object_)
                    document.reviews[triple] = encode_review(correction_number, correction)
        elif all(matches):
            document.added_facts += [_relocate_fact(fact, matches) for fact in anchor.facts]
    return document


def _restore_facts(document: CorrectedDocument, anchor: Anchor, matches: list[list[int]]) -> None:
    """Add the anchor's entities and facts that the document's result lacks, and complete `matches`."""
    entities, facts = list(document.result.extracted_entities), list(document.result.facts)
    for extracted, indexes in zip(anchor.entities, matches, strict=True):
        if not indexes:
            indexes.append(len(entities))
            entities.append(extracted)
    triples = {canonicalize_triple(fact.subject, fact.relation, fact.object) for fact in facts}
    for fact in anchor.facts:
        ends = product(matches[fact.subject], matches[fact.object])
        if triples.isdisjoint(canonicalize_triple(subject, fact.relation, object_) for subject, object_ in ends):
            facts.append(_relocate_fact(fact, matches))
    document.result = replace(document.result, extracted_entities=tuple(entities), facts=tuple(facts))


def _relocate_fact(fact: Fact, matches: list[list[int]]) -> Fact:
    return replace(fact, subject=matches[fact.subject][0], object=matches[fact.object][0])
