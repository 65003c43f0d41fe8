import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from qa4ie.core.settings import Settings

ROOT = Path(__file__).parents[1]
PACKAGES = [ROOT / "linker/qa4ie_linker", ROOT / "model/qa4ie_model", ROOT / "service/qa4ie"]
TEXT = "Marie Curie was born in Warsaw."
LIBRARY_SCRIPT = f"""
import sys
import model, qa4ie, qa4ie_linker, qa4ie_model

assert model.OWNER == "user"
assert all(package.__file__.startswith(sys.prefix) for package in (qa4ie, qa4ie_linker, qa4ie_model))
print(qa4ie.load().extract({TEXT!r}).model_dump_json())
"""


def run_command(*arguments, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
    result = subprocess.run(arguments, env=environment, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run_command(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory, cwd=ROOT)
    (path,) = directory.glob("*.whl")
    return path


@pytest.fixture
def git_url(tmp_path):
    """The URL of a new repository with the working tree's files, including uncommitted changes."""
    repository = tmp_path / "repository"
    run_command("git", "init", repository)
    settings = ["user.name=Test", "user.email=test@example.org", "commit.gpgsign=false", "core.compression=0"]
    git = ["git", f"--git-dir={repository / '.git'}", f"--work-tree={ROOT}"]
    git += [argument for setting in settings for argument in ("-c", setting)]
    run_command(*git, "add", ".gitignore", "LICENSE", "README.md", "pyproject.toml", *PACKAGES, cwd=ROOT)
    run_command(*git, "commit", "--no-verify", "--message", "Add the sources", cwd=ROOT)
    return f"git+{repository.as_uri()}"


def install_in_new_environment(requirement, directory):
    """Install `requirement` into a new virtual environment that reuses this one's dependencies."""
    venv.create(directory, symlinks=True)
    (site_packages,) = directory.glob("lib/python*/site-packages")
    # Python does not process .pth files in a directory added this way, so the editable install stays invisible.
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-cache", "--no-deps", "--no-index", "--no-build-isolation"]
    run_command(find_uv_bin(), "pip", "install", *options, "--python", directory, requirement, cwd=directory)
    return directory / "bin"


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_installed_command_and_library_run_beside_user_modules(request, tmp_path, source):
    bin_directory = install_in_new_environment(request.getfixturevalue(source), tmp_path / "venv")
    project = tmp_path / "project"
    project.mkdir()
    (project / "model.py").write_text("OWNER = 'user'")
    for name in "service", "linker":
        (project / f"{name}.py").write_text("raise SystemExit('imported a user module')")
    (project / "main.py").write_text(LIBRARY_SCRIPT)

    command_output = run_command(bin_directory / "qa4ie", "extract", "--no-store", "-", input=TEXT, cwd=project)
    library_output = run_command(bin_directory / "python", "main.py", cwd=project)

    triples = json.loads(command_output)["triples"]
    assert "Q270" in [triple["object"]["kb_id"] for triple in triples]
    assert json.loads(library_output)["triples"] == triples


def test_wheel_contains_exactly_the_three_packages(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    expected = {
        path.relative_to(package.parent).as_posix()
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert packed == expected
    assert {"qa4ie_model/shipped/weights.safetensors", *(f"{package.name}/py.typed" for package in PACKAGES)} <= packed


def test_every_setting_is_in_the_example_file():
    listed = set(re.findall(r"^(?:# )?QA4IE_(\w+)=", (ROOT / ".env.example").read_text(), re.MULTILINE))
    assert listed >= {name.upper() for name in Settings.model_fields}
