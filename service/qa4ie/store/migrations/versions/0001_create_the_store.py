"""Create the store."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
BYTES, NUMBER = sa.LargeBinary, sa.BigInteger


def upgrade() -> None:
    triple = {"subject": NUMBER, "relation": BYTES, "object": NUMBER, "confidence": sa.Double}
    byte_columns = ("id_digest", "id", "metadata", "stored_at", "model", "kb", "filed", "record")
    _create_table("documents", {"number": SERIAL}, dict.fromkeys(byte_columns, BYTES))
    _create_table("nodes", {"node": NUMBER, "own": NUMBER}, {"documents": sa.Integer, "description": BYTES})
    _create_table("names", {"name": BYTES, "node": NUMBER}, {"documents": sa.Integer})
    _create_table("facts", {"number": SERIAL}, triple)
    _create_table("sources", {"number": SERIAL}, {"document": NUMBER, **triple, "evidence": BYTES})
    _create_table("relations", {"id": BYTES}, {"definition": BYTES})
    op.create_index("documents_by_id", "documents", ["id_digest"], unique=True)
    op.create_index("facts_by_triple", "facts", ["subject", "relation", "object"], unique=True)
    for direction, end in (("out", "subject"), ("in", "object")):
        op.create_index(f"facts_{direction}", "facts", [end, "confidence", "number"])
        op.create_index(f"facts_{direction}_by_relation", "facts", [end, "relation", "confidence", "number"])
    op.create_index("sources_by_document", "sources", ["document"])
    op.create_index("sources_by_triple", "sources", [*triple, "number"])


def _create_table(table: str, key: dict[str, Any], other_columns: dict[str, Any]) -> None:
    columns = [
        sa.Column(name, type_, nullable=False, primary_key=name in key) for name, type_ in (key | other_columns).items()
    ]
    op.create_table(table, *columns, sqlite_with_rowid=len(key) == 1)
