"""Brings the index up to date with changed documents and corrections, inside the caller's write transaction."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection

from qa4ie.store.corrections import records as corrections
from qa4ie.store.corrections.anchors import CorrectedDocument, correct_document
from qa4ie.store.corrections.records import Correction
from qa4ie.store.index.entities import EntityChanges, regroup_entities
from qa4ie.store.index.facts import FactChanges, update_facts
from qa4ie.store.index.feed import append_fact_updates
from qa4ie.store.index.ids import compute_fact_id, compute_key_id, get_fact_digest
from qa4ie.store.index.occurrences import (
    Occurrence,
    build_variants,
    get_original_variants,
    get_visible_nodes,
    match_entities,
    replace_occurrences,
    select_occurrences,
)
from qa4ie.store.index.sources import write_sources
from qa4ie.store.index.variants import Variant, build_correction_variant
from qa4ie.store.merging import canonicalize_triple
from qa4ie.store.records import Record, select_record
from qa4ie.store.sql import execute_many, run_query, select_column, select_in

_ADD_VARIANT = """INSERT INTO variants VALUES (?, ?, ?, 0, ?, ?) ON CONFLICT (id) DO UPDATE
    SET reference_count = variants.reference_count + excluded.reference_count,
        visible_count = variants.visible_count + excluded.visible_count"""
_COUNT_VARIANT = (
    "UPDATE variants SET reference_count = reference_count + ?, visible_count = visible_count + ? WHERE id = ?"
)
_FACT_BATCH_SIZE = 20_000


@dataclass(frozen=True)
class _StagedDocument:
    document: CorrectedDocument | None  # None if it is being deleted
    old_occurrences: list[Occurrence]
    new_occurrences: list[Occurrence]
    is_new: bool = False


class IndexUpdate:
    """Collects changes, which `apply` then writes. A document may be staged once between two calls of `apply`.

    Attributes:
        changed_keys: The ids of the keys that resolve differently than before.
    """

    def __init__(self, connection: Connection, *, write_feed: bool = True) -> None:
        self.connection = connection
        self.has_corrections = corrections.has_corrections(connection)
        self.changed_keys: set[int] = set()
        self._write_feed = write_feed
        self._documents: dict[int, _StagedDocument] = {}
        self._variants: dict[int, tuple[Variant, bytes]] = {}
        self._reference_deltas, self._visible_deltas = Counter[int](), Counter[int]()
        self._key_hints: dict[int, str] = {}
        self._successors: dict[int, int] = {}
        self._key_ids: set[int] = set()
        self._fact_corrections: set[int] = set()
        self._fact_changes = FactChanges()
        self._document_deltas = Counter[int]()

    def stage_document(self, number: int, record: Record | None, previous: Record | None) -> list[Occurrence]:
        """Stage a document whose record or anchors changed, and return its occurrences, which have no nodes yet."""
        old = select_occurrences(self.connection, number) if previous else []
        document = self.correct_document(number, record) if record else None
        new = []
        for occurrence in old:
            self._reference_deltas[occurrence.variant] -= 1
            self._visible_deltas[occurrence.variant] -= occurrence.is_visible
        if document:
            entities = document.result.entities
            for (index, is_visible), variant in build_variants(document).items():
                new.append(Occurrence(index, is_visible, self._count_variant(variant, 1, is_visible)))
                if variant.profile and (key := entities[index]["key"]):
                    self._key_hints.setdefault(new[-1].variant, key)
        if document and previous:
            old_variants, new_variants = get_original_variants(old), get_original_variants(new)
            for old_index, new_index in match_entities(previous, document).items():
                if old_index in old_variants and new_index in new_variants:
                    self._successors.setdefault(old_variants[old_index], new_variants[new_index])
            if (previous.metadata, previous.reading.date) != (document.record.metadata, document.record.reading.date):
                query = "SELECT fact FROM sources WHERE document = ?"
                self._fact_changes.touched.update(select_column(self.connection, query, number))
        self._documents[number] = _StagedDocument(document, old, new, is_new=previous is None)
        return new

    def add_correction(self, correction: Correction, number: int | None = None) -> int:
        """Store a correction and return its row number. The caller stages the documents that it is anchored in."""
        number = corrections.insert_correction(self.connection, correction, number)
        self.has_corrections = True
        self._stage_correction(correction, 1)
        if correction.is_about_fact:
            self._fact_corrections.add(number)
        return number

    def remove_correction(self, number: int) -> Correction:
        """Delete a correction but not its anchors, and return it."""
        digest, correction = corrections.select_corrections(self.connection, "number", [number])[number]
        corrections.delete_correction(self.connection, number, correction)
        self._stage_correction(correction, -1)
        if digest:
            self._fact_changes.touched.add(digest)
        return correction

    def replace_key(self, old_key: str, new_key: str, numbers: list[int] | None = None) -> None:
        """Make the corrections that name `old_key`, or only those in `numbers`, name `new_key`."""
        query = "SELECT correction FROM correction_keys WHERE key = ?"
        for number in select_column(self.connection, query, compute_key_id(old_key)):
            if numbers is None or number in numbers:
                self.add_correction(self.remove_correction(number).with_replaced_key(old_key, new_key), number)

    def correct_document(self, number: int, record: Record) -> CorrectedDocument:
        return correct_document(self.connection, number, record, self.has_corrections)

    def apply(self) -> None:
        """Write all staged changes."""
        while self._documents or self._reference_deltas or self._key_ids or self._fact_changes.touched:
            key_hints, successors, key_ids = self._key_hints, self._successors, self._key_ids
            self._key_hints, self._successors, self._key_ids = {}, {}, set()
            variant_ids = self.write_variants()
            changes = regroup_entities(
                self.connection,
                variant_ids,
                key_ids,
                key_hints={id_: key for id_, key in key_hints.items() if id_ in variant_ids},
                successors={old: new for old, new in successors.items() if old in variant_ids and old != new},
                has_corrections=self.has_corrections,
            )
            self._write_documents(changes)
            self.changed_keys |= changes.changed_keys
            if self.has_corrections:
                self._fact_corrections.update(
                    corrections.select_corrections_by_keys(self.connection, changes.changed_keys, is_about_fact=True)
                )
            self.write_facts()
            if self._write_feed and (nodes := changes.redescribed_nodes):
                append_fact_updates(self.connection, "subject IN (??) OR object IN (??)", nodes, nodes)
            if self.has_corrections:
                self._key_ids |= changes.created_keys  # a correction may already name one
                for old_key, new_key in changes.replaced_links.items():
                    self.replace_key(old_key, new_key)

    def write_variants(self) -> set[int]:
        """Write the staged reference counts, and return the ids of the variants that they concern."""
        deltas = {id_: (delta, self._visible_deltas[id_]) for id_, delta in self._reference_deltas.items()}
        added = {id_: self._variants[id_] for id_, (delta, _) in deltas.items() if delta > 0}
        rows = [
            (id_, *deltas[id_], compute_key_id(variant.fixed_key) if variant.fixed_key else id_, body)
            for id_, (variant, body) in added.items()
        ]
        execute_many(self.connection, _ADD_VARIANT, rows)
        names = [(name_id, id_) for id_, (variant, _) in added.items() for name_id in variant.get_name_ids()]
        execute_many(self.connection, "INSERT INTO variant_names VALUES (?, ?) ON CONFLICT DO NOTHING", names)
        counts = [(*pair, id_) for id_, pair in deltas.items() if id_ not in added and any(pair)]
        execute_many(self.connection, _COUNT_VARIANT, counts)
        self._variants, self._reference_deltas, self._visible_deltas = {}, Counter(), Counter()
        return set(deltas)

    def write_document(self, number: int, nodes_by_variant: dict[int, int]) -> None:
        """Write the occurrences and sources of a document. One that is not staged keeps its variants."""
        if (staged := self._documents.pop(number, None)) is None:
            occurrences = select_occurrences(self.connection, number)
            document = self.correct_document(number, select_record(self.connection, number))
            staged = _StagedDocument(document, occurrences, occurrences)
        other_ids = {occurrence.variant for occurrence in staged.new_occurrences} - nodes_by_variant.keys()
        other_nodes = dict(select_in(self.connection, "SELECT id, node FROM variants WHERE id IN (??)", other_ids))
        new = [
            o._replace(node=nodes_by_variant.get(o.variant) or other_nodes[o.variant]) for o in staged.new_occurrences
        ]
        replace_occurrences(self.connection, number, staged.old_occurrences, new)
        nodes = get_visible_nodes(new)
        self._document_deltas.update(set(nodes.values()))
        self._document_deltas.subtract(set(get_visible_nodes(staged.old_occurrences).values()))
        write_sources(self.connection, number, staged.document, nodes, self._fact_changes, is_new=staged.is_new)
        if len(self._fact_changes.triples) > _FACT_BATCH_SIZE:
            self.write_facts()

    def write_facts(self) -> None:
        """Write the facts and document counts that the written documents and the staged corrections affect."""
        counts = [(delta, node) for node, delta in self._document_deltas.items() if delta and node]
        execute_many(self.connection, "UPDATE nodes SET document_count = document_count + ? WHERE node = ?", counts)
        self._resolve_fact_corrections()
        update_facts(
            self.connection, self._fact_changes, has_corrections=self.has_corrections, write_feed=self._write_feed
        )
        self._fact_changes, self._document_deltas, self._fact_corrections = FactChanges(), Counter(), set()

    def discard_staged_documents(self) -> None:
        """Release the staged documents, for a caller that writes their occurrences itself."""
        self._documents, self._key_hints = {}, {}

    def _count_variant(self, variant: Variant, reference_delta: int, visible_delta: int) -> int:
        id_, body = variant.serialize()
        self._variants[id_] = variant, body
        self._reference_deltas[id_] += reference_delta
        self._visible_deltas[id_] += visible_delta
        return id_

    def _stage_correction(self, correction: Correction, delta: int) -> None:
        self._key_ids.update(map(compute_key_id, correction.keys))
        for description in correction.descriptions:
            # An added fact makes its ends exist. A link only describes an entity that documents name.
            self._count_variant(build_correction_variant(description), delta, delta * (correction.kind == "add"))

    def _write_documents(self, changes: EntityChanges) -> None:
        numbers = dict.fromkeys(self._documents)
        if moved := changes.moved_variants:
            query = "SELECT DISTINCT document FROM occurrences WHERE node IN (??) AND variant IN (??) ORDER BY document"
            numbers |= dict.fromkeys(select_column(self.connection, query, set(moved.values()), set(moved)))
        for number in numbers:
            self.write_document(number, changes.nodes_by_variant)

    def _resolve_fact_corrections(self) -> None:
        """Point each staged correction at the fact that its keys resolve to now, or at none if an end is gone."""
        stored = corrections.select_corrections(self.connection, "number", self._fact_corrections)
        for number, (old_digest, correction) in stored.items():
            subject, object_ = (resolve_key(self.connection, key) for key in correction.keys)
            digest = 0
            if subject is not None and object_ is not None and subject != object_:
                triple = canonicalize_triple(subject, correction.relation or "", object_)
                digest = get_fact_digest(compute_fact_id(triple))
                self._fact_changes.triples[digest] = triple
            if digest != old_digest:
                run_query(self.connection, "UPDATE corrections SET fact = ? WHERE number = ?", digest, number)
                self._fact_changes.touched |= {digest, old_digest} - {0}


def resolve_key(connection: Connection, key: str) -> int | None:
    """Return the node that a current or former key identifies, or None if there is none."""
    key_id = compute_key_id(key)
    query = "SELECT node FROM nodes WHERE node = coalesce((SELECT node FROM entity_keys WHERE id = ?), ?)"
    return next(iter(select_column(connection, query, key_id, key_id)), None)
