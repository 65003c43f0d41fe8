"""The stored record of a correction. Its JSON is persisted in databases and backups, so fields may only be added."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection

from qa4ie.schemas.facts import Node, Review
from qa4ie.schemas.graph import CorrectionKind
from qa4ie.schemas.response import Qualifiers
from qa4ie.store.index.ids import compute_key_id, get_node_key
from qa4ie.store.records import get_timestamp
from qa4ie.store.sql import execute_many, run_query, select_column, select_in


@dataclass(frozen=True, slots=True)
class Correction:
    """A correction names entities by key, and mentions by its anchors. It contains no text of a document.

    Attributes:
        keys: A fact's subject and object, the merged entities with the one that remains first, or the one entity.
        descriptions: The knowledge base entries and values among `keys`, which need no document to exist.
        target: The entity to which the anchored mentions move. An empty name is taken from the mentions.
        redirected: The ids of the corrections that this one made name `target` instead of `source_key`.
    """

    kind: CorrectionKind
    keys: tuple[str, ...] = ()
    note: str | None = None
    relation: str | None = None
    review: Review | None = None
    qualifiers: Qualifiers | None = None
    name: str | None = None
    descriptions: tuple[Node, ...] = ()
    source_key: str | None = None
    target: Node | None = None
    redirected: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created_at: str = field(default_factory=get_timestamp)

    @property
    def is_about_fact(self) -> bool:
        return self.kind in ("review", "add")

    @property
    def is_merge(self) -> bool:
        return self.kind in ("merge", "link") and self.target is None

    def with_replaced_key(self, old_key: str, new_key: str) -> Correction:
        keys = tuple(new_key if key == old_key else key for key in self.keys)
        return replace(self, keys=keys, descriptions=tuple(d for d in self.descriptions if get_node_key(d) != old_key))


CORRECTION_ADAPTER = TypeAdapter(Correction)


def encode_review(number: int, correction: Correction) -> int:
    """Return an integer that is larger for a later correction. 0 means no review, and adding a fact accepts it."""
    return 2 * number + (correction.review != "rejected")


def decode_review(encoded: int) -> int:
    """Return the value of `facts.review`."""
    return encoded and (1 if encoded % 2 else -1)


def has_corrections(connection: Connection) -> bool:
    return bool(run_query(connection, "SELECT 1 FROM corrections LIMIT 1"))


def select_corrections(
    connection: Connection, column: Literal["number", "fact"], values: Collection[int]
) -> dict[int, tuple[int, Correction]]:
    """Return the fact digest and the record of each correction whose `column` is in `values`, by row number."""
    rows = select_in(connection, f"SELECT number, fact, body FROM corrections WHERE {column} IN (??)", values)
    return {
        number: (digest, CORRECTION_ADAPTER.validate_json(body)) for number, digest, body in sorted(map(tuple, rows))
    }


def select_corrections_by_keys(
    connection: Connection, key_ids: set[int], *, is_about_fact: bool
) -> dict[int, Correction]:
    query = "SELECT correction FROM correction_keys WHERE key IN (??) AND is_about_fact = ?"
    numbers = select_column(connection, query, key_ids, int(is_about_fact)) if key_ids else []
    return {number: correction for number, (_, correction) in select_corrections(connection, "number", numbers).items()}


def find_correction_number(connection: Connection, id_: str) -> int | None:
    numbers = select_column(connection, "SELECT number FROM corrections WHERE id = ?", id_.encode(errors="replace"))
    return next(iter(numbers), None)


def insert_correction(connection: Connection, correction: Correction, number: int | None) -> int:
    """Insert a correction as the latest, or under the row number that it had."""
    values = correction.id.encode(), CORRECTION_ADAPTER.dump_json(correction)
    if number is None:
        query = "INSERT INTO corrections (id, fact, body) VALUES (?, 0, ?) RETURNING number"
        number = int(select_column(connection, query, *values)[0])
    else:
        run_query(connection, "INSERT INTO corrections VALUES (?, ?, 0, ?)", number, *values)
    execute_many(connection, "INSERT INTO correction_keys VALUES (?, ?, ?)", _list_key_rows(number, correction))
    return number


def update_correction(connection: Connection, number: int, correction: Correction) -> None:
    """Replace a correction's record with one that has the same effect."""
    body = CORRECTION_ADAPTER.dump_json(correction)
    run_query(connection, "UPDATE corrections SET body = ? WHERE number = ?", body, number)


def delete_correction(connection: Connection, number: int, correction: Correction) -> None:
    run_query(connection, "DELETE FROM corrections WHERE number = ?", number)
    statement = "DELETE FROM correction_keys WHERE key = ? AND is_about_fact = ? AND correction = ?"
    execute_many(connection, statement, _list_key_rows(number, correction))


def _list_key_rows(number: int, correction: Correction) -> list[tuple[int, int, int]]:
    return [(compute_key_id(key), int(correction.is_about_fact), number) for key in set(correction.keys)]
