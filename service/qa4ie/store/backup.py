"""Backup and restore.

A backup is a database-independent zip archive: all but the index as JSON Lines, plus the knowledge base files.
"""

import filecmp
import json
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from qa4ie.core.errors import SetupError
from qa4ie.store import documents, relations
from qa4ie.store.corrections.anchors import Anchor, insert_anchor, select_anchors
from qa4ie.store.corrections.records import CORRECTION_ADAPTER
from qa4ie.store.database import Database
from qa4ie.store.index.rebuild import IndexBuilder, iterate_document_numbers, select_owned_keys
from qa4ie.store.records import RECORD_ADAPTER, select_record
from qa4ie.store.relations import CUSTOM_RELATION_ADAPTER, ENTITY_TYPE_ADAPTER
from qa4ie.store.sql import run_query, select_column
from qa4ie_model.files import atomic_write

FORMAT_VERSION = 2
_KNOWLEDGE_BASE_FILE = re.compile(r"[^\W_][\w.-]*\.sqlite|starter\.removed")


@dataclass(frozen=True)
class BackupSummary:
    document_count: int
    relation_count: int
    knowledge_base_count: int


@dataclass(frozen=True)
class _DocumentState:
    """What the store knows of the document on the same line of `documents.jsonl`, apart from its record."""

    keys: list[tuple[int, str, int]]  # see `OwnedKeys`
    anchors: dict[str, Anchor]  # by correction id


_DOCUMENT_STATE_ADAPTER = TypeAdapter(_DocumentState)


def write_backup(database: Database, kb_directory: Path, target: Path) -> BackupSummary:
    """Write a backup atomically, without blocking writers.

    The backup is a snapshot of the store.

    Args:
        database: The database to back up.
        kb_directory: The directory of imported knowledge bases. It may be absent.
        target: The zip file to create or replace.

    Returns:
        The numbers of items written.

    Raises:
        SetupError: `target` is a directory, or its parent directory does not exist.
    """
    if not target.parent.is_dir() or target.is_dir():
        raise SetupError(f"Cannot write {target}. Specify a file in an existing directory.")
    with atomic_write(target) as temporary_path:
        temporary_path.touch(mode=0o600)
        with temporary_path.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                summary = _write_archive(database, kb_directory, archive)
            file.flush()
            os.fsync(file.fileno())
    return summary


def restore_backup(database: Database, kb_directory: Path, source: Path) -> BackupSummary:
    """Restore a backup into an empty store, in one transaction.

    Args:
        database: A database without documents or saved relations.
        kb_directory: The directory for the knowledge bases. It is created if it is absent.
        source: A zip file written by `write_backup`.

    Returns:
        The numbers of items restored.

    Raises:
        SetupError: `source` is corrupt or has a newer format, the store is not empty, or `kb_directory`
            contains a file that differs from the backup.
    """
    try:
        with ZipFile(source) as archive:
            if (format_version := json.loads(archive.read("manifest.json"))["format"]) > FORMAT_VERSION:
                raise SetupError(
                    f"{source} has format {format_version}, from a later release than this one. Upgrade qa4ie."
                )
            return _restore_archive(database, kb_directory, archive)
    except (BadZipFile, KeyError, TypeError, ValidationError, json.JSONDecodeError, zlib.error, EOFError) as error:
        detail = f"{source} is damaged, or is not a qa4ie backup ({type(error).__name__}). Nothing was restored."
        raise SetupError(detail) from error


def _write_archive(database: Database, kb_directory: Path, archive: ZipFile) -> BackupSummary:
    archive.writestr("manifest.json", json.dumps({"format": FORMAT_VERSION, "qa4ie": version("qa4ie")}))
    with database.begin_read() as connection:
        saved = relations.list_relations(connection)
        _write_lines(archive, "relations.jsonl", map(CUSTOM_RELATION_ADAPTER.dump_json, saved))
        entity_types = relations.list_entity_types(connection)
        _write_lines(archive, "entity_types.jsonl", map(ENTITY_TYPE_ADAPTER.dump_json, entity_types))
        _write_lines(
            archive, "corrections.jsonl", select_column(connection, "SELECT body FROM corrections ORDER BY number")
        )
        records = (RECORD_ADAPTER.dump_json(select_record(connection, n)) for n in iterate_document_numbers(connection))
        document_count = _write_lines(archive, "documents.jsonl", records)
        states = (_read_document_state(connection, number) for number in iterate_document_numbers(connection))
        _write_lines(archive, "document_states.jsonl", map(_DOCUMENT_STATE_ADAPTER.dump_json, states))
    for path in _list_knowledge_base_files(kb_directory):
        # Imports replace files atomically and never modify them, so an open file stays consistent.
        with suppress(FileNotFoundError):
            archive.write(path, f"kb/{path.name}")
    return BackupSummary(document_count, len(saved), sum(name.endswith(".sqlite") for name in archive.namelist()))


def _restore_archive(database: Database, kb_directory: Path, archive: ZipFile) -> BackupSummary:
    names = [
        name[3:] for name in archive.namelist() if name.startswith("kb/") and _KNOWLEDGE_BASE_FILE.fullmatch(name[3:])
    ]
    with database.begin_read() as connection:
        _check_empty(connection)
    for private_directory in (kb_directory.parent, kb_directory):
        private_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kb_directory, prefix=".restore-") as directory, ExitStack() as rollback:
        temporary_paths = {name: Path(archive.extract(f"kb/{name}", directory)) for name in names}
        # Identical files may already exist, for example when only the database is being migrated.
        for path in _list_knowledge_base_files(kb_directory):
            if path.name not in temporary_paths or not filecmp.cmp(path, temporary_paths.pop(path.name), shallow=False):
                raise SetupError(
                    f"{kb_directory} has {path.name}, which is not in the backup or differs from it. "
                    "Use an empty QA4IE_DATA_DIR."
                )
        with database.begin_write() as connection:
            _check_empty(connection)
            document_count, relation_count = _restore_tables(connection, archive)
            for name, temporary_path in temporary_paths.items():
                temporary_path.chmod(0o600)
                rollback.callback(temporary_path.replace(kb_directory / name).unlink)
        rollback.pop_all()
    return BackupSummary(document_count, relation_count, sum(name.endswith(".sqlite") for name in names))


def _restore_tables(connection: Connection, archive: ZipFile) -> tuple[int, int]:
    """Return the numbers of documents and saved relations. Format 1 has only those two files."""
    is_first_format = json.loads(archive.read("manifest.json"))["format"] == 1
    saved = list(map(CUSTOM_RELATION_ADAPTER.validate_json, _read_lines(archive, "relations.jsonl")))
    for relation in saved:
        relations.upsert_relation(connection, relation)
    for line in () if is_first_format else _read_lines(archive, "entity_types.jsonl"):
        relations.upsert_entity_type(connection, ENTITY_TYPE_ADAPTER.validate_json(line))
    builder, correction_numbers = IndexBuilder(connection), {}
    for line in () if is_first_format else _read_lines(archive, "corrections.jsonl"):
        correction = CORRECTION_ADAPTER.validate_json(line)
        correction_numbers[correction.id] = builder.update.add_correction(correction)
    state_lines = iter(()) if is_first_format else _read_lines(archive, "document_states.jsonl")
    document_count = 0
    for line in _read_lines(archive, "documents.jsonl"):
        record = RECORD_ADAPTER.validate_json(line)
        state = None if is_first_format else _DOCUMENT_STATE_ADAPTER.validate_json(next(state_lines, b""))
        number = documents.insert_record(connection, record)
        for correction_id, anchor in state.anchors.items() if state else ():
            insert_anchor(connection, number, correction_numbers[correction_id], anchor)
        builder.add_document(number, record, state.keys if state else None)
        document_count += 1
    builder.finish()
    return document_count, len(saved)


def _read_document_state(connection: Connection, number: int) -> _DocumentState:
    anchors = {correction.id: anchor for _, correction, anchor in select_anchors(connection, number)}
    return _DocumentState(list(select_owned_keys(connection, number)), anchors)


def _write_lines(archive: ZipFile, name: str, lines: Iterable[bytes]) -> int:
    line_count = 0
    with archive.open(name, "w", force_zip64=True) as file:
        for line in lines:
            file.write(line + b"\n")
            line_count += 1
    return line_count


def _read_lines(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as file:
        yield from file


def _check_empty(connection: Connection) -> None:
    tables = "documents", "corrections", "relations", "entity_types"
    if any(run_query(connection, f"SELECT 1 FROM {table} LIMIT 1") for table in tables):
        raise SetupError("The store is not empty. Restore into a new QA4IE_DATA_DIR or a new database.")


def _list_knowledge_base_files(kb_directory: Path) -> list[Path]:
    return sorted(path for path in kb_directory.glob("*") if _KNOWLEDGE_BASE_FILE.fullmatch(path.name))
