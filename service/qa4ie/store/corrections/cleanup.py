"""Removes what corrections know of a text that is deleted or replaced."""

from dataclasses import replace

from qa4ie.store.corrections import records
from qa4ie.store.index.terms import tokenize_text
from qa4ie.store.index.update import IndexUpdate, resolve_key
from qa4ie.store.records import Record
from qa4ie.store.sql import run_query, select_column

_MIN_QUOTATION_WORDS = 4


def detach_corrections(update: IndexUpdate, number: int, record: Record) -> None:
    """Delete a document's anchors, and the notes that concern only it or quote it. Call it before `update.apply`."""
    if not update.has_corrections:
        return
    connection = update.connection
    anchored = set(select_column(connection, "DELETE FROM anchors WHERE document = ? RETURNING correction", number))
    query = "SELECT id FROM entity_keys WHERE node IN (SELECT node FROM occurrences WHERE document = ?)"
    related = records.select_corrections_by_keys(
        connection, set(select_column(connection, query, number)), is_about_fact=False
    )
    related |= {
        n: correction for n, (_, correction) in records.select_corrections(connection, "number", anchored).items()
    }
    quotations = _list_quotations(record.text or "") if any(c.note for c in related.values()) else set()
    for correction_number, correction in related.items():
        query = "SELECT 1 FROM anchors WHERE correction = ? LIMIT 1"
        is_detached = correction_number in anchored and not run_query(connection, query, correction_number)
        if is_detached and correction.target:
            update.remove_correction(correction_number)
        elif correction.note and (is_detached or not quotations.isdisjoint(_list_quotations(correction.note))):
            records.update_correction(connection, correction_number, replace(correction, note=None))


def erase_orphaned_corrections(update: IndexUpdate) -> None:
    """Erase the text of corrections whose entity no document names any more. Call it after `update.apply`.

    A review, an added fact or a merge stays without its note, and applies again if the entity returns.
    """
    if not update.has_corrections:
        return
    connection = update.connection
    changed_keys = update.changed_keys.copy()
    for is_about_fact in (True, False):
        for number, correction in records.select_corrections_by_keys(
            connection, changed_keys, is_about_fact=is_about_fact
        ).items():
            if all(resolve_key(connection, key) is not None for key in correction.keys):
                continue
            if correction.kind in ("rename", "link"):
                update.remove_correction(number)
            elif correction.note:
                records.update_correction(connection, number, replace(correction, note=None))
    update.apply()


def _list_quotations(text: str) -> set[tuple[str, ...]]:
    words = tokenize_text(text)
    return set(zip(*(words[offset:] for offset in range(_MIN_QUOTATION_WORDS)), strict=False))
