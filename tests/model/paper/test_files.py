import gzip
import json
import shutil

import pytest
import torch

from qa4ie_model.errors import ModelError
from qa4ie_model.loading import load_reader
from qa4ie_model.paper.config import read_config
from qa4ie_model.paper.glove import read_glove

VECTORS = "the 1 2\n. . . 9 9\nof 3 4\nrare 5 6\nLeeds 7 8 \n\n"


@pytest.mark.parametrize(("name", "header"), [("plain.txt", ""), ("counted.txt", "5 2\n"), ("packed.txt.gz", "")])
def test_glove_keeps_top_words_and_required_words(name, header, tmp_path):
    content = (header + VECTORS).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    words, vectors = read_glove(tmp_path / name, 2, {"Leeds", "."})
    assert (words, vectors.tolist()) == (["the", "of", "Leeds"], [[1, 2], [3, 4], [7, 8]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 1 2\nof 3\n", "line 2: expected a word and 2"),
        (b"the 1 2\nof 3 nan\n", "line 2: expected a word and 2"),
        (b"Some other file\n", "line 1 is not a word and its vector"),
        (b"", "no word vectors"),
        (b"\x93NUMPY\xff", "Cannot read"),
    ],
)
def test_invalid_glove_file_is_rejected(content, message, tmp_path):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(ModelError, match=message):
        read_glove(tmp_path / "vectors.txt", 10, ())


def test_overrides_take_precedence_over_config_file(tmp_path):
    (tmp_path / "config.toml").write_text("width = 8\nrate = 1\n")
    config = read_config(tmp_path / "config.toml", ["width=4", "highway=false", "decoder=span"])
    assert (config.width, config.learning_rate, config.highway, config.decoder) == (4, 1, False, "span")


@pytest.mark.parametrize("change", ["hiway=false", "highway=no", "width=0", "width", "dropout=2", "decoder=tree"])
def test_invalid_setting_error_names_key(change):
    with pytest.raises(ModelError, match=f"setting '?{change.partition('=')[0]}"):
        read_config(None, [change])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 99}, "format 99"), ({"architecture": "other"}, "'other'"), ({"config": {}}, "does not describe")],
)
def test_invalid_reader_directory_is_rejected(change, message, trained, tmp_path):
    config_path = shutil.copytree(trained, tmp_path / "reader") / "reader.json"
    config_path.write_text(json.dumps(json.loads(config_path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        load_reader(config_path.parent, torch.device("cpu"))
