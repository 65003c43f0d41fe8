"""Remembers the collections of uploaded row files by a digest of the file name, to detect a file's new version."""

from collections.abc import Sequence
from itertools import batched

from sqlalchemy import select

from qa4ie.core.hashing import compute_digest
from qa4ie.store.database import Database
from qa4ie.store.tables import documents, uploads

_MAX_LOOKUPS = 20_000  # for a name with many uploads, only the first rows are checked
_LOOKUPS_PER_QUERY = 1000


def register_upload(database: Database, file_name: str, document_ids: Sequence[str]) -> dict[str, str]:
    """Record an upload, and find its rows in the stored uploads of the same name.

    Args:
        database: The store's database.
        file_name: The name of the uploaded file.
        document_ids: The ids of its rows, each `COLLECTION#ROW_ID` with one collection.

    Returns:
        For each of `document_ids` whose row id is stored under another upload's collection, that collection.
    """
    if not document_ids:
        return {}
    name_digest, collection = compute_digest(file_name), document_ids[0].partition("#")[0]
    with database.begin_write() as connection:
        known = set(connection.scalars(select(uploads.c.collection).where(uploads.c.name_digest == name_digest)))
        if collection not in known:
            connection.execute(uploads.insert().values(name_digest=name_digest, collection=collection))
    others = known - {collection}
    candidates = {
        compute_digest(other + id_.removeprefix(collection)): (id_, other)
        for other in others
        for id_ in document_ids[: max(_MAX_LOOKUPS // len(others), 1)]
    }
    with database.begin_read() as connection:
        return dict(
            candidates[digest]
            for digests in batched(candidates, _LOOKUPS_PER_QUERY, strict=False)
            for digest in connection.scalars(select(documents.c.id_digest).where(documents.c.id_digest.in_(digests)))
        )
