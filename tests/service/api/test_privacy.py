import os
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path


def test_extraction_writes_no_telemetry_to_the_home_directory(tmp_path, pipeline):
    (tmp_path / "note.txt").write_text("Ada Brenner was born in Leeds.")
    cache = tmp_path / "home/.cache"
    cache.mkdir(parents=True)
    (cache / "qa4ie").symlink_to(user_cache_path("qa4ie"))  # reuses the exported reader
    # Inherit no environment: ONNX Runtime disables its own telemetry when CI is set.
    environment = {"PATH": os.environ["PATH"], "HOME": str(cache.parent), "QA4IE_DATA_DIR": str(tmp_path / "data")}

    command = [Path(sys.executable).with_name("qa4ie"), "extract", tmp_path / "note.txt"]
    assert b'"P19"' in subprocess.check_output(command, env=environment)

    assert list(cache.parent.rglob("*")) == [cache, cache / "qa4ie"]
