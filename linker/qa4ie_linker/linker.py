"""Manages the sources in a data directory. Each is one SQLite file, which an import replaces atomically."""

import os
import re
import sqlite3
import threading
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

from filelock import FileLock

from qa4ie_linker.files import atomic_write, create_private_directory
from qa4ie_linker.importers import FileLayout, read_entries
from qa4ie_linker.importers.row_errors import RowErrors
from qa4ie_linker.importers.rows import WIKIDATA_ID
from qa4ie_linker.index.index import Index, write_index
from qa4ie_linker.knowledge_base import KnowledgeBase
from qa4ie_linker.ranking.ranker import Rankings
from qa4ie_linker.types import STARTER, WIKIDATA, Entry, KnowledgeBaseError

_SUFFIX = ".sqlite"
_STARTER_REMOVED = "starter.removed"
_SOURCE_NAME = re.compile(r"[^\W_][\w.-]{0,59}")
_ID_SAMPLE_SIZE = 1000


@dataclass(frozen=True)
class SourceInfo:
    """A source's name, id space and entry count."""

    name: str
    id_space: str = ""
    size: int = 0
    error: str | None = None  # set if the source cannot be read


@cache
def load_starter_index() -> Index:
    """Index the installed starter table in memory, so that it is never stale and needs no shared file."""
    errors = RowErrors()
    entries = [entry for _, entry in read_entries(Path(__file__).with_name("starter.tsv"), FileLayout(), errors.add)]
    errors.raise_if_any()
    return Index.in_memory(STARTER, entries, catalogue=False)


class Linker:
    """The sources in `data_dir`/kb. Only methods that write create that directory."""

    def __init__(self, data_dir: Path, rankings: Rankings | None = None) -> None:
        self._rankings = rankings
        self.directory = data_dir / "kb"
        self._lock = threading.Lock()
        self._cached_snapshot: tuple[object, KnowledgeBase] | None = None

    def create_directory(self) -> None:
        """Create the data directory and its `kb` subdirectory with mode 0700, if they are missing.

        Raises:
            KnowledgeBaseError: A directory cannot be created.
        """
        create_private_directory(self.directory)

    def snapshot(self) -> KnowledgeBase:
        """Return the current knowledge base. Later imports do not change the returned object.

        Raises:
            KnowledgeBaseError: A source cannot be read.
        """
        with self._lock:
            state = self._read_directory_state()
            while self._cached_snapshot is None or self._cached_snapshot[0] != state:
                try:
                    indexes = [self._open_index(name) for name in self._list_source_names()]
                    self._cached_snapshot = state, KnowledgeBase(indexes, self._rankings)
                except KnowledgeBaseError:
                    if state == (state := self._read_directory_state()):  # otherwise retry: a source was removed
                        raise
            return self._cached_snapshot[1]

    def list_sources(self) -> list[SourceInfo]:
        """Describe every source, including unreadable ones."""
        return [self._describe_source(name) for name in self._list_source_names()]

    def add_source(
        self, name: str, rows: Iterable[tuple[int, Entry]], errors: RowErrors, *, catalogue: bool | None = None
    ) -> SourceInfo:
        """Add or replace a source atomically.

        Args:
            name: The source's name.
            rows: (line number, entry) pairs.
            errors: Collects invalid rows.
            catalogue: False if the ids are Wikidata ids. None infers it from the first rows.

        Returns:
            The new source.

        Raises:
            KnowledgeBaseError: `name` or a row is invalid, `rows` is empty, or the file cannot be written.
        """
        if not _SOURCE_NAME.fullmatch(name) or name == STARTER:
            raise KnowledgeBaseError(
                f"A source cannot be named {name!r}. --name takes up to 60 letters, digits, dots, dashes and "
                f"underscores, and {STARTER!r} is reserved."
            )
        rows = iter(rows)
        sample = list(islice(rows, _ID_SAMPLE_SIZE))
        if catalogue is None:
            catalogue = not _is_wikidata_sample([entry for _, entry in sample])
        if catalogue and name.casefold() == WIKIDATA:
            raise KnowledgeBaseError(f"A catalogue cannot be named {name!r}. Pass a different --name.")
        rows = chain(sample, rows) if catalogue else _filter_wikidata_ids(chain(sample, rows), errors)
        self.create_directory()
        try:
            with FileLock(self.directory / "import.lock"):
                size = self._write_source(name, rows, errors, catalogue=catalogue)
        except (OSError, sqlite3.OperationalError) as error:
            raise KnowledgeBaseError(f"Cannot write to {self.directory}: {error}. Nothing was changed.") from error
        return SourceInfo(name, name if catalogue else WIKIDATA, size)

    def remove_source(self, name: str) -> None:
        """Remove the source `name`.

        Raises:
            KnowledgeBaseError: No source has that name.
        """
        if name not in (names := self._list_source_names()):
            raise KnowledgeBaseError(f"Unknown source {name!r}. The sources are: {', '.join(names) or 'none'}.")
        if name == STARTER:
            self.create_directory()
            (self.directory / _STARTER_REMOVED).touch()
        else:
            self._get_source_path(name).unlink()

    def restore_starter(self) -> None:
        """Undo the removal of the starter source."""
        (self.directory / _STARTER_REMOVED).unlink(missing_ok=True)

    def _write_source(self, name: str, rows: Iterable[tuple[int, Entry]], errors: RowErrors, *, catalogue: bool) -> int:
        # A duplicate id in a catalogue may denote two entities. Wikidata dumps repeat the same entity.
        on_duplicate = errors.add if catalogue else errors.add_warning
        # The import lock is held, so all imports can share one temporary path.
        with atomic_write(self._get_source_path(name), self.directory / "import.draft") as temporary_path:
            with closing(sqlite3.connect(temporary_path)) as connection:
                size = write_index(connection, rows, catalogue=catalogue, on_error=on_duplicate)
            errors.raise_if_any()
            if not size:
                raise KnowledgeBaseError("There are no entries to import. Nothing was changed.")
        return size

    def _get_source_path(self, name: str) -> Path:
        return self.directory / f"{name}{_SUFFIX}"

    def _list_source_names(self) -> list[str]:
        starter = [] if (self.directory / _STARTER_REMOVED).exists() else [STARTER]
        return starter + sorted(path.stem for path in self.directory.glob(f"[!.]*{_SUFFIX}"))

    def _read_directory_state(self) -> object:
        # A replacement always has a new inode, because the snapshot in use holds the old file open.
        suffixes = (_SUFFIX, _STARTER_REMOVED)
        try:
            with os.scandir(self.directory) as files:
                return {(file.name, file.inode()) for file in files if file.name.endswith(suffixes)}
        except FileNotFoundError:
            return set()
        except OSError as error:
            raise KnowledgeBaseError(f"Cannot read {self.directory}: {error.strerror}. Set QA4IE_DATA_DIR.") from error

    def _open_index(self, name: str) -> Index:
        return load_starter_index() if name == STARTER else Index.open(self._get_source_path(name))

    def _describe_source(self, name: str) -> SourceInfo:
        try:
            index = self._open_index(name)
        except KnowledgeBaseError as error:
            return SourceInfo(name, error=str(error))
        return SourceInfo(name, index.id_space, index.size)


def _is_wikidata_sample(entries: list[Entry]) -> bool:
    """Check id format and labels, because a catalogue may also use ids such as Q1, Q2 and Q3."""
    if not entries or not all(WIKIDATA_ID.fullmatch(entry.id) for entry in entries):
        return False
    starter_labels = load_starter_index().get_labels([entry.id for entry in entries])
    label_matches = [
        starter_labels[entry.id] in (entry.label, *entry.aliases) for entry in entries if entry.id in starter_labels
    ]
    return len(label_matches) < 3 or any(label_matches)


def _filter_wikidata_ids(rows: Iterable[tuple[int, Entry]], errors: RowErrors) -> Iterable[tuple[int, Entry]]:
    for line, entry in rows:
        if WIKIDATA_ID.fullmatch(entry.id):
            yield line, entry
        else:
            errors.add(line, f"{entry.id!r} is not a Wikidata id; pass --catalogue for custom ids")
