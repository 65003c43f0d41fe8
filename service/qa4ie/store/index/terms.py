"""The full-text index. It holds hashes of words, so both databases match alike and it retains no deleted text."""

import zlib
from collections.abc import Iterable

from sqlalchemy import Connection

from qa4ie.pipeline.entity_keys import split_words
from qa4ie.store.cursors import NumberRange
from qa4ie.store.records import Record
from qa4ie.store.sql import run_query, select_column
from qa4ie_linker.normalization import fold_text


def tokenize_text(text: str) -> list[str]:
    return split_words(fold_text(text))


def get_searchable_texts(record: Record) -> list[str]:
    """Return the text, or the mentions if it is not stored, followed by the strings in the metadata."""
    mentions = (mention["text"] for entity in record.reading.entities for mention in entity["mentions"])
    return [
        record.text or "\n".join(mentions),
        *(value for value in record.metadata.values() if isinstance(value, str)),
    ]


def write_terms(connection: Connection, number: int, record: Record | None, *, is_new: bool) -> None:
    if not is_new:
        run_query(connection, "DELETE FROM document_terms WHERE rowid = ?", number)
    if record:
        terms = _encode_terms(connection, tokenize_text("\n".join(get_searchable_texts(record))))
        parameter = "?" if connection.dialect.name == "sqlite" else "?::bigint[]"
        run_query(connection, f"INSERT INTO document_terms (rowid, terms) VALUES (?, {parameter})", number, terms)


def select_candidates(connection: Connection, words: Iterable[str], numbers: NumberRange, limit: int) -> list[int]:
    """Return the numbers of documents that probably have all `words`. Hashes collide, so the caller must check."""
    condition = "terms @> ?::bigint[]" if connection.dialect.name == "postgresql" else "document_terms MATCH ?"
    query = f"SELECT rowid FROM document_terms WHERE {condition} AND {numbers.build_sql('rowid')} LIMIT ?"
    return select_column(connection, query, _encode_terms(connection, words), numbers.after, limit)


def _encode_terms(connection: Connection, words: Iterable[str]) -> str | list[int]:
    hashes = sorted({zlib.crc32(word.encode(errors="replace")) for word in set(words)})
    return " ".join(map("{:x}".format, hashes)) if connection.dialect.name == "sqlite" else hashes
