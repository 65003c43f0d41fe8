"""The current schema. Every change needs a migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    TypeDecorator,
    text,
)

REVISION = "0003"


class AnyText(TypeDecorator[str]):
    """Text stored as UTF-8 bytes, because PostgreSQL text cannot contain NUL and both databases sort bytes alike."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.encode(errors="replace")

    def process_result_value(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else str(value, "utf-8")


# SQLite auto-increments only a primary key of type INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")
Json = LargeBinary


def _make_column(name: str, type_: Any, **options: Any) -> Column[Any]:
    return Column(name, type_, nullable=False, **options)


schema = MetaData()

# Small columns come first, so that SQLite reads them without traversing the overflow pages of `record`.
documents = Table(
    "documents",
    schema,
    _make_column("number", Serial, primary_key=True),
    _make_column("id_digest", AnyText),  # an id may be too long for PostgreSQL's indexes
    _make_column("id", AnyText),
    _make_column("metadata", Json),
    _make_column("stored_at", AnyText),
    _make_column("model", AnyText),
    _make_column("kb", AnyText),
    _make_column("date", AnyText),  # empty if the document has none
    _make_column("record", Json),
    Index("documents_by_id", "id_digest", unique=True),
)

corrections = Table(
    "corrections",
    schema,
    _make_column("number", Serial, primary_key=True),
    _make_column("id", AnyText),
    _make_column("fact", BigInteger),  # the digest of the fact that its keys resolve to, or 0
    _make_column("body", Json),
    Index("corrections_by_id", "id", unique=True),
    Index("corrections_by_fact", "fact"),
)

correction_keys = Table(
    "correction_keys",
    schema,
    _make_column("key", BigInteger, primary_key=True),
    _make_column("is_about_fact", Integer, primary_key=True),
    _make_column("correction", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# The mentions that a correction applies to. These are its only rows with a document's text.
anchors = Table(
    "anchors",
    schema,
    _make_column("document", BigInteger, primary_key=True),
    _make_column("correction", BigInteger, primary_key=True),
    _make_column("body", Json),
    Index("anchors_by_correction", "correction"),
)

# Every current and former entity key. `id` is its 64-bit digest, and a node's id is that of its current key.
entity_keys = Table(
    "entity_keys",
    schema,
    _make_column("id", Serial, primary_key=True, autoincrement=False),
    _make_column("key", AnyText),
    _make_column("variant", BigInteger),  # the key follows this variant when entities are joined or separated
    _make_column("rank", Integer),
    _make_column("node", BigInteger),
    Index("entity_keys_by_node", "node"),
)

# The tables from here to `sources` are derived from those above, by `qa4ie.store.index`.

# Each distinct way in which documents describe an entity.
variants = Table(
    "variants",
    schema,
    _make_column("id", Serial, primary_key=True, autoincrement=False),
    _make_column("reference_count", Integer),
    _make_column("visible_count", Integer),  # excludes the occurrences that a correction moved elsewhere
    _make_column("base", BigInteger),  # its node before manual merges, or 0 until it is first grouped
    _make_column("node", BigInteger),
    _make_column("body", Json),
    Index("variants_by_node", "node"),
)

variant_names = Table(
    "variant_names",
    schema,
    _make_column("name", BigInteger, primary_key=True),  # the digest of a profile's name or alias
    _make_column("variant", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

occurrences = Table(
    "occurrences",
    schema,
    _make_column("document", BigInteger, primary_key=True),
    _make_column("entity_index", Integer, primary_key=True),
    _make_column("is_visible", Integer, primary_key=True),
    _make_column("variant", BigInteger),
    _make_column("node", BigInteger),
    Index("occurrences_by_node", "node", "is_visible", "document"),
    sqlite_with_rowid=False,
)

nodes = Table(
    "nodes",
    schema,
    _make_column("node", Serial, primary_key=True, autoincrement=False),
    _make_column("document_count", Integer),
    _make_column("is_entity", Integer),  # 0 for a date or a number
    _make_column("is_renamed", Integer),
    _make_column("description", Json),
    _make_column("entries", Json),  # its rows in `names`
)

names = Table(
    "names",
    schema,
    _make_column("name", AnyText, primary_key=True),
    _make_column("node", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# One index per pagination order, so that the cost of a page does not depend on the number of facts.
facts = Table(
    "facts",
    schema,
    _make_column("number", Serial, primary_key=True),
    _make_column("digest", BigInteger),  # the start of its id
    _make_column("pair", BigInteger),  # equal for all facts between two nodes
    _make_column("subject", BigInteger),
    _make_column("relation", AnyText),
    _make_column("object", BigInteger),
    # Each of the next four is -1 if there is no such source or fact.
    _make_column("confidence", Double),  # the maximum over the sources that state it
    _make_column("implied", Double),  # the maximum `confidence` of the facts that make it redundant
    _make_column("any_confidence", Double),  # the same two, with inferred sources
    _make_column("any_implied", Double),
    _make_column("review", Integer),  # 1 if accepted, -1 if rejected
    _make_column("first_seen", AnyText),
    _make_column("last_seen", AnyText),
    _make_column("summary", Json),
    Index("facts_by_digest", "digest", unique=True),
    Index("facts_by_pair", "pair"),
    Index("facts_out", "subject", "confidence", "number"),
    Index("facts_in", "object", "confidence", "number"),
    Index("facts_out_by_relation", "subject", "relation", "confidence", "number"),
    Index("facts_in_by_relation", "object", "relation", "confidence", "number"),
    Index("facts_by_confidence", "confidence", "number"),
    Index("facts_by_relation", "relation", "number"),
    Index("facts_reviewed", "review", "number", sqlite_where=text("review <> 0"), postgresql_where=text("review <> 0")),
)

sources = Table(
    "sources",
    schema,
    _make_column("number", Serial, primary_key=True),
    _make_column("document", BigInteger),
    _make_column("fact", BigInteger),  # `facts.digest`
    _make_column("confidence", Double),
    _make_column("is_stated", Integer),
    _make_column("is_confident", Integer),  # it reaches the threshold of the reader that found it
    _make_column("review", BigInteger),  # see `encode_review`
    _make_column("date", AnyText),  # the document's date, or else `stored_at`
    _make_column("statements", Json),
    _make_column("evidence", Json),
    Index("sources_by_document", "document"),
    Index("sources_by_fact", "fact", "confidence", "document", "is_stated"),
)

# The change feed. It holds no text.
changes = Table(
    "changes",
    schema,
    _make_column("number", Serial, primary_key=True),
    _make_column("time", BigInteger),  # Unix time
    _make_column("fact_id", AnyText),
    _make_column("confidences", Json),  # those of `facts`, before and after the change
)

state = Table("state", schema, _make_column("name", AnyText, primary_key=True), _make_column("value", BigInteger))

uploads = Table(
    "uploads",
    schema,
    _make_column("name_digest", AnyText, primary_key=True),
    _make_column("collection", AnyText, primary_key=True),
)

entity_types = Table(
    "entity_types", schema, _make_column("id", AnyText, primary_key=True), _make_column("definition", Json)
)

relations = Table("relations", schema, _make_column("id", AnyText, primary_key=True), _make_column("definition", Json))

# Evaluation jobs. Their documents stay in the memory of the replica that runs them.
evaluations = Table(
    "evaluations",
    schema,
    _make_column("id", AnyText, primary_key=True),
    _make_column("status", AnyText),
    _make_column("progress", Double),
    _make_column("touched", Double),  # Unix time of the last heartbeat
    _make_column("report", Json),
)

# The full-text index differs between the databases, so it is not part of `schema`.
CREATE_DOCUMENT_TERMS = {
    "sqlite": ("CREATE VIRTUAL TABLE document_terms USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)",),
    "postgresql": (
        "CREATE TABLE document_terms (rowid bigint PRIMARY KEY, terms bigint[] NOT NULL)",
        "CREATE INDEX document_terms_by_term ON document_terms USING gin (terms)",
    ),
}
