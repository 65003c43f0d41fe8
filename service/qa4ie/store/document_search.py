"""Lists and searches stored documents."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic_core import from_json
from sqlalchemy import Connection

from qa4ie.schemas.graph import DocumentPage, DocumentsQuery, DocumentSummary
from qa4ie.schemas.response import Passage
from qa4ie.store.cursors import NumberRange
from qa4ie.store.entities import get_node_by_key
from qa4ie.store.index.terms import get_searchable_texts, select_candidates, tokenize_text
from qa4ie.store.records import RECORD_ADAPTER
from qa4ie.store.sql import run_query, select_column, select_in
from qa4ie_linker.normalization import fold_text

_QUERY_PART = re.compile(r'"([^"]*)"|(\S+)')
_SNIPPET_MARGIN = 80  # characters on each side of the match
_PREVIEW_LENGTH = 100  # characters
_ALL_NUMBERS = NumberRange()


def list_documents(connection: Connection, query: DocumentsQuery) -> DocumentPage:
    """Return one page of documents. With `q`, those that have all its words and quoted phrases."""
    page_range, limit = NumberRange.from_cursor(query.cursor, query.order), query.limit
    node = None if query.entity is None else get_node_by_key(connection, query.entity)
    snippets: dict[int, Passage | None] = {}
    if query.q and query.q.strip():
        snippets = dict(islice(_iterate_matches(connection, query.q, node, page_range, limit + 1), limit + 1))
        numbers = list(snippets)
    elif node is None:
        statement = f"SELECT number FROM documents WHERE {page_range.build_sql('number')} LIMIT ?"
        numbers = select_column(connection, statement, page_range.after, limit + 1)
    else:
        numbers = select_entity_documents(connection, node, page_range, limit + 1)
    summaries = _load_summaries(connection, numbers[:limit])
    return DocumentPage(
        documents=[summaries[n] | {"snippet": snippets[n]} if snippets else summaries[n] for n in numbers[:limit]],
        next=str(numbers[limit - 1]) if len(numbers) > limit else None,
    )


def select_entity_documents(
    connection: Connection, node: int, numbers: NumberRange = _ALL_NUMBERS, limit: int = 2**62
) -> list[int]:
    """Return the row numbers of the documents that name an entity."""
    statement = f"""SELECT DISTINCT document FROM occurrences
        WHERE node = ? AND is_visible = 1 AND {numbers.build_sql("document")} LIMIT ?"""
    return select_column(connection, statement, node, numbers.after, limit)


def _load_summaries(connection: Connection, numbers: list[int]) -> dict[int, DocumentSummary]:
    """A record starts with its id and its text, so the preview needs only its first bytes. JSON escapes take 6."""
    record_start = f"substr(record, 1, 6 * (length(id) + {_PREVIEW_LENGTH}) + 32)"
    statement = f"SELECT number, id, metadata, date, stored_at, {record_start} FROM documents WHERE number IN (??)"
    summaries = {}
    for number, id_, metadata, date, stored_at, partial_record in select_in(connection, statement, numbers):
        text = _parse_text(partial_record)
        summaries[number] = DocumentSummary(
            id=id_.decode(),
            metadata=from_json(metadata),
            date=date.decode() or None,
            stored_at=stored_at.decode(),
            preview=text and text[:_PREVIEW_LENGTH],
        )
    return summaries


def _iterate_matches(
    connection: Connection, search_text: str, node: int | None, page_range: NumberRange, batch_size: int
) -> Iterator[tuple[int, Passage | None]]:
    phrases = list(filter(None, (tokenize_text(quoted or word) for quoted, word in _QUERY_PART.findall(search_text))))
    words = {word for phrase in phrases for word in phrase}
    patterns = list(map(_compile_phrase, phrases))
    while words and (numbers := select_candidates(connection, words, page_range, batch_size)):
        page_range = page_range._replace(after=numbers[-1])
        if node is not None:
            statement = "SELECT document FROM occurrences WHERE node = ? AND is_visible = 1 AND document IN (??)"
            numbers = sorted(set(select_column(connection, statement, node, numbers)), reverse=page_range.is_descending)
        for number in numbers:
            text, other_texts = _load_texts(connection, number)
            folded = fold_text(text)
            matches = [pattern.search(folded) for pattern in patterns]
            pairs = zip(matches, patterns, strict=True)
            if all(match or any(map(pattern.search, map(fold_text, other_texts))) for match, pattern in pairs):
                first_match = next(filter(None, matches), None)
                yield number, first_match and _build_snippet(text, len(folded), *first_match.span())


def _load_texts(connection: Connection, number: int) -> tuple[str, list[str]]:
    """Return a document's text and its other searchable strings, without parsing its facts if the text is stored."""
    ((metadata, record),) = run_query(connection, "SELECT metadata, record FROM documents WHERE number = ?", number)
    if (text := _parse_text(record[: record.index(b',"text_digest":')])) is None:
        return "", get_searchable_texts(RECORD_ADAPTER.validate_json(record))
    return text, [value for value in from_json(metadata).values() if isinstance(value, str)]


def _parse_text(partial_record: bytes) -> str | None:
    text: str | None = from_json(partial_record.decode(errors="ignore"), allow_partial="trailing-strings").get("text")
    return text


def _compile_phrase(words: Sequence[str]) -> re.Pattern[str]:
    return re.compile(r"(?<![^\W_])" + r"[\W_]+".join(map(re.escape, words)) + r"(?![^\W_])")


def _build_snippet(text: str, folded_length: int, start: int, end: int) -> Passage:
    """Return the whole words around a match, whose offsets refer to the folded text."""
    if folded_length != len(text):
        first_offset = bisect_left(range(len(text)), start, key=lambda offset: len(fold_text(text[:offset])))
        start, end = first_offset, min(first_offset + end - start, len(text))
    first, last = max(start - _SNIPPET_MARGIN, 0), min(end + _SNIPPET_MARGIN, len(text))
    start = (text.find(" ", first, start) + 1 or first) if first else 0
    end = max(text.rfind(" ", end, last), end) if last < len(text) else last
    return Passage(text=text[start:end], start=start, end=end)
