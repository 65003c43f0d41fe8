import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import qa4ie
from qa4ie.core.settings import Settings

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="session")
def extractor(pipeline):
    return qa4ie.Extractor(pipeline, Settings())


@pytest.fixture
def catalogue_path(tmp_path):
    entries = [
        {"id": "F1", "label": "Verro Glass", "type": "ORG", "aliases": ["Verro"]},
        {"id": "D1", "label": "zentamab", "type": "drug"},
    ]
    path = tmp_path / "catalogue.jsonl"
    path.write_text("\n".join(map(json.dumps, entries)))
    return path


@pytest.fixture(scope="session")
def run_python(tmp_path_factory):
    """Run Python with this working tree's sources and entry points, which may be newer than the installed ones."""
    directory = tmp_path_factory.mktemp("site")
    metadata_directory = directory / "qa4ie-0.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: qa4ie\nVersion: 0\n")
    factories = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["spacy_factories"]
    lines = [f"{name} = {target}" for name, target in factories.items()]
    (metadata_directory / "entry_points.txt").write_text("\n".join(["[spacy_factories]", *lines]))
    paths = directory, ROOT / "linker", ROOT / "model", ROOT / "service"

    def run(*arguments, **variables):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))} | variables
        process = subprocess.run(
            [sys.executable, *arguments], env=environment, capture_output=True, text=True, cwd=ROOT
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run
