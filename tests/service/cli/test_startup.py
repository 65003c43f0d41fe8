import subprocess
import sys

SCRIPT = """
import sys
import qa4ie.api.app
from qa4ie.cli import app

app(["extract", sys.argv[1]], standalone_mode=False)
print(sorted({"matplotlib", "onnx", "ray", "scipy", "sklearn", "spacy", "torch"} & sys.modules.keys()))
"""


def test_command_and_service_import_no_heavy_library(tmp_path, pipeline, monkeypatch):
    monkeypatch.setenv("QA4IE_DEVICE", "cpu")
    (tmp_path / "note.txt").write_text("Ada Brenner was born in Leeds.")
    response, imported = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path / "note.txt"]).splitlines()
    assert b'"P19"' in response
    assert imported == b"[]"
