import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from qa4ie_linker import KnowledgeBaseError, Linker

ROOT = Path(__file__).parents[2]
QUILLON = "[Quillon Robotics|ORG] paid."


def start_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def list_source_names(linker):
    return [source.name for source in linker.list_sources()]


def test_concurrent_processes_link_without_creating_the_data_directory(tmp_path):
    code = """
import sys, pathlib, qa4ie_linker
base = qa4ie_linker.Linker(pathlib.Path(sys.argv[1])).snapshot()
print(base.search("Warsaw")[0].link.id, base.version, {"scipy", "sklearn", "torch"} & set(sys.modules))
"""
    directory = tmp_path / "new" / "data"
    outputs = {process.communicate()[0] for process in [start_python(code, directory) for _ in range(3)]}
    assert outputs == {f"Q270 {Linker(directory).snapshot().version} set()\n"}
    assert not directory.parent.exists()


def test_first_import_creates_private_directories(linker, add_source):
    add_source("own", [("1", "Quillon")])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (linker.directory, linker.directory.parent)] == [0o700] * 2


def test_starter_can_be_removed_before_any_import(linker):
    linker.restore_starter()
    linker.remove_source("starter")
    assert list_source_names(linker) == []


def test_data_directory_that_is_a_file_is_reported(tmp_path):
    (tmp_path / "data").touch()
    linker = Linker(tmp_path / "data")
    for operation in (linker.snapshot, linker.create_directory):
        with pytest.raises(KnowledgeBaseError, match="QA4IE_DATA_DIR"):
            operation()


def test_import_is_visible_to_other_linkers_but_not_to_old_snapshots(linker, add_source, parse_markup):
    service = Linker(linker.directory.parent)
    empty = service.snapshot()
    assert service.snapshot() is empty
    add_source("own", [("old", "Quillon Robotics")])
    old = service.snapshot()
    add_source("own", [("new", "Quillon Robotics")])
    new = service.snapshot()
    linker.remove_source("own")
    assert [knowledge_base.link(*parse_markup(QUILLON), [])[0].id for knowledge_base in (old, new)] == ["old", "new"]
    assert len({empty.version, old.version, new.version}) == 3
    assert service.snapshot().version == empty.version


def test_version_depends_only_on_content(linker, add_source):
    add_source("own", [("1", "Quillon")])
    version = linker.snapshot().version
    add_source("own", [("1", "Quillon")])
    assert linker.snapshot().version == version


def test_starter_can_be_removed_and_restored(linker, add_source, link_ids):
    add_source("own", [("1", "Quillon")])
    assert list_source_names(linker) == ["starter", "own"]
    linker.remove_source("starter")
    linker.remove_source("own")
    assert (list_source_names(linker), link_ids("[Warsaw|LOC]")) == ([], [None])
    linker.restore_starter()
    assert link_ids("[Warsaw|LOC]") == ["Q270"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("1", "A"), ("2", "B"), ("1", "C")], "line 3: the id '1' is already on line 1"),
        ([("1", "A"), ("2", "")], "line 2: missing label"),
        ([], "no entries"),
    ],
)
def test_invalid_file_preserves_previous_source(linker, add_source, link_ids, rows, message):
    add_source("own", [("old", "Quillon Robotics")])
    with pytest.raises(KnowledgeBaseError, match=message):
        add_source("own", rows)
    assert link_ids(QUILLON) == ["old"]
    assert not list(linker.directory.glob("*.draft"))


def test_killed_import_preserves_previous_source_and_releases_lock(linker, add_source, link_ids):
    add_source("own", [("old", "Quillon Robotics")])
    code = """
import os, sys, pathlib, signal, qa4ie_linker
from qa4ie_linker.importers.row_errors import RowErrors
from qa4ie_linker.types import Entry
def rows():
    yield from ((n, Entry(str(n), f"Firm {n}")) for n in range(1, 6000))
    os.kill(os.getpid(), signal.SIGKILL)
qa4ie_linker.Linker(pathlib.Path(sys.argv[1])).add_source("own", rows(), RowErrors())
"""
    process = start_python(code, linker.directory.parent)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert (linker.directory / "import.draft").exists()
    assert link_ids(QUILLON) == ["old"]
    add_source("own", [("new", "Quillon Robotics")])
    assert link_ids(QUILLON) == ["new"]


def test_write_failure_is_reported_and_preserves_previous_source(linker, add_source, link_ids):
    add_source("own", [("old", "Quillon Robotics")])
    code = """
import resource, sys, pathlib, qa4ie_linker
from qa4ie_linker.importers.row_errors import RowErrors
from qa4ie_linker.types import Entry
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
store = qa4ie_linker.Linker(pathlib.Path(sys.argv[1]))
store.snapshot()
try:
    store.add_source("own", ((n, Entry(str(n), f"Firm {n}")) for n in range(1, 3000)), RowErrors())
except qa4ie_linker.KnowledgeBaseError as error:
    print(error)
"""
    assert start_python(code, linker.directory.parent).communicate()[0].startswith("Cannot write to")
    assert link_ids(QUILLON) == ["old"]


def test_unreadable_source_is_reported_and_can_be_removed(linker, add_source):
    add_source("own", [("1", "Quillon")])
    with closing(sqlite3.connect(linker.directory / "own.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    (linker.directory / "truncated.sqlite").write_text("not a database, though long enough to be read as one" * 9)
    with pytest.raises(KnowledgeBaseError, match=r"format 99.*kb remove own"):
        linker.snapshot()
    assert [bool(source.error) for source in linker.list_sources()] == [False, True, True]
    linker.remove_source("own")
    linker.remove_source("truncated")
    assert linker.snapshot().search("Warsaw")


def test_id_space_is_inferred_from_ids(add_source):
    assert add_source("a", [("Q270", "Warsaw"), ("Q900000001", "Ravensholm")]).id_space == "wikidata"
    assert add_source("b", [("Q270", "Warsaw"), ("X1", "Quillon")]).id_space == "b"
    assert add_source("c", [(f"Q{index}", f"Quotation {index}") for index in range(1, 50)]).id_space == "c"
    assert add_source("d", [("Q270", "Warsaw")], catalogue=True).id_space == "d"
    with pytest.raises(KnowledgeBaseError, match="line 1: 'X1' is not a Wikidata id"):
        add_source("e", [("X1", "Quillon")], catalogue=False)


@pytest.mark.parametrize("name", ["starter", "wikidata", "a:b", ".hidden", "a b"])
def test_invalid_source_names_are_rejected(add_source, name):
    with pytest.raises(KnowledgeBaseError, match="cannot be named"):
        add_source(name, [("1", "Quillon")])


def test_only_a_listed_source_can_be_removed(linker):
    linker.create_directory()
    other = linker.directory.parent / "facts.sqlite"
    other.touch()
    with pytest.raises(KnowledgeBaseError, match="The sources are: starter"):
        linker.remove_source("../facts")
    assert other.exists()
