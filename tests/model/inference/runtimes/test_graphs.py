import json
import os
import shutil
import time

import pytest

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.runtimes import graphs
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.modeling.weights import load_weights


@pytest.fixture(autouse=True)
def isolate_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "user_cache_path", lambda *_, **__: tmp_path / "cache")


@pytest.fixture
def get_graph_path(monkeypatch):
    """Replaces the subprocess with a function that counts its calls and creates empty files."""
    weights = load_weights(SHIPPED_READER)

    def create_files(weights, output_directory, bit_count):
        get_path.build_count += 1
        for program in Program:
            (output_directory / f"{program}.onnx").touch()
            (output_directory / f"{program}.bin").touch()

    def get_path():
        return graphs.get_graph_paths(weights)[Program.ENCODE]

    get_path.build_count = 0
    monkeypatch.setattr(graphs, "_prepare_in_subprocess", create_files)
    return get_path


def set_directory_age(directory, days):
    directory.mkdir(parents=True, exist_ok=True)
    os.utime(directory, (time.time() - days * 24 * 3600,) * 2)


@pytest.mark.parametrize("missing_file", ["encode.onnx", "point.bin"])
def test_graphs_are_rebuilt_only_when_a_file_is_missing(get_graph_path, missing_file):
    graph = get_graph_path()
    assert (get_graph_path(), get_graph_path.build_count) == (graph, 1)
    graph.with_name(missing_file).unlink()
    assert (get_graph_path(), get_graph_path.build_count) == (graph, 2)
    assert graph.with_name(missing_file).exists()


def test_build_removes_graphs_unused_for_30_days(get_graph_path, tmp_path):
    for name, days in {"a" * 16: 31, "b" * 16: 29, "notes": 400}.items():
        set_directory_age(tmp_path / "cache" / name, days)
    current_directory = get_graph_path().parents[1]
    assert {directory.name for directory in current_directory.parent.iterdir()} == {
        "b" * 16,
        "notes",
        current_directory.name,
    }
    set_directory_age(current_directory, 31)
    get_graph_path()
    assert time.time() - current_directory.stat().st_mtime < graphs.MAX_UNUSED_SECONDS


def test_unwritable_cache_raises_model_error(get_graph_path, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(ModelError, match=r"Cannot write .*XDG_CACHE_HOME"):
        get_graph_path()


def test_subprocess_error_is_reported_and_nothing_is_cached(tmp_path):
    directory = shutil.copytree(SHIPPED_READER, tmp_path / "reader")
    config = json.loads((directory / "reader.json").read_text())
    (directory / "reader.json").write_text(json.dumps(config | {"format": 2}))
    (directory / "weights.safetensors").write_bytes(b"damaged")
    with pytest.raises(ModelError, match=r"Cannot prepare the reader in .* is not a reader directory"):
        graphs.get_graph_paths(load_weights(directory))
    assert not list((tmp_path / "cache").glob("*/graphs/*"))
