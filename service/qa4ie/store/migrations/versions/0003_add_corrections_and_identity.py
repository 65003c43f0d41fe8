"""Add corrections, entity identity, the change feed and full-text search. The caller then rebuilds the index."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
BYTES, NUMBER, INTEGER, DOUBLE = sa.LargeBinary, sa.BigInteger, sa.Integer, sa.Double


def upgrade() -> None:
    for table in ("nodes", "names", "facts", "sources"):
        op.drop_table(table)
    op.alter_column("documents", "filed", new_column_name="date")  # it precedes `record`, which a new column cannot

    _create_table("corrections", {"number": SERIAL}, id=BYTES, fact=NUMBER, body=BYTES)
    _create_table("correction_keys", {"key": NUMBER, "is_about_fact": INTEGER, "correction": NUMBER}, rowid=False)
    _create_table("anchors", {"document": NUMBER, "correction": NUMBER}, body=BYTES)
    _create_table("entity_keys", {"id": SERIAL}, key=BYTES, variant=NUMBER, rank=INTEGER, node=NUMBER)
    counts: dict[str, Any] = {"reference_count": INTEGER, "visible_count": INTEGER}
    _create_table("variants", {"id": SERIAL}, **counts, base=NUMBER, node=NUMBER, body=BYTES)
    _create_table("variant_names", {"name": NUMBER, "variant": NUMBER}, rowid=False)
    occurrence_key = {"document": NUMBER, "entity_index": INTEGER, "is_visible": INTEGER}
    _create_table("occurrences", occurrence_key, rowid=False, variant=NUMBER, node=NUMBER)
    node_columns: dict[str, Any] = dict.fromkeys(("document_count", "is_entity", "is_renamed"), INTEGER)
    _create_table("nodes", {"node": SERIAL}, **node_columns, description=BYTES, entries=BYTES)
    _create_table("names", {"name": BYTES, "node": NUMBER}, rowid=False)
    fact_columns: dict[str, Any] = {"digest": NUMBER, "pair": NUMBER, "subject": NUMBER, "relation": BYTES}
    fact_columns |= {"object": NUMBER} | dict.fromkeys(
        ("confidence", "implied", "any_confidence", "any_implied"), DOUBLE
    )
    _create_table(
        "facts", {"number": SERIAL}, **fact_columns, review=INTEGER, first_seen=BYTES, last_seen=BYTES, summary=BYTES
    )
    source_columns: dict[str, Any] = {"document": NUMBER, "fact": NUMBER, "confidence": DOUBLE, "is_stated": INTEGER}
    source_columns |= {"is_confident": INTEGER, "review": NUMBER}
    _create_table("sources", {"number": SERIAL}, **source_columns, date=BYTES, statements=BYTES, evidence=BYTES)
    _create_table("changes", {"number": SERIAL}, time=NUMBER, fact_id=BYTES, confidences=BYTES)
    _create_table("state", {"name": BYTES}, value=NUMBER)
    _create_table("uploads", {"name_digest": BYTES, "collection": BYTES})
    _create_table("entity_types", {"id": BYTES}, definition=BYTES)

    op.create_index("corrections_by_id", "corrections", ["id"], unique=True)
    op.create_index("corrections_by_fact", "corrections", ["fact"])
    op.create_index("anchors_by_correction", "anchors", ["correction"])
    op.create_index("entity_keys_by_node", "entity_keys", ["node"])
    op.create_index("variants_by_node", "variants", ["node"])
    op.create_index("occurrences_by_node", "occurrences", ["node", "is_visible", "document"])
    op.create_index("facts_by_digest", "facts", ["digest"], unique=True)
    op.create_index("facts_by_pair", "facts", ["pair"])
    for direction, end in (("out", "subject"), ("in", "object")):
        op.create_index(f"facts_{direction}", "facts", [end, "confidence", "number"])
        op.create_index(f"facts_{direction}_by_relation", "facts", [end, "relation", "confidence", "number"])
    op.create_index("facts_by_confidence", "facts", ["confidence", "number"])
    op.create_index("facts_by_relation", "facts", ["relation", "number"])
    is_reviewed = sa.text("review <> 0")
    op.create_index(
        "facts_reviewed", "facts", ["review", "number"], sqlite_where=is_reviewed, postgresql_where=is_reviewed
    )
    op.create_index("sources_by_document", "sources", ["document"])
    op.create_index("sources_by_fact", "sources", ["fact", "confidence", "document", "is_stated"])

    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE document_terms USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)")
    else:
        op.execute("CREATE TABLE document_terms (rowid bigint PRIMARY KEY, terms bigint[] NOT NULL)")
        op.execute("CREATE INDEX document_terms_by_term ON document_terms USING gin (terms)")


def _create_table(table: str, primary_key: dict[str, Any], *, rowid: bool = True, **other_columns: Any) -> None:
    columns = [
        sa.Column(name, type_, nullable=False, primary_key=name in primary_key, autoincrement=name == "number")
        for name, type_ in (primary_key | other_columns).items()
    ]
    op.create_table(table, *columns, sqlite_with_rowid=rowid)
