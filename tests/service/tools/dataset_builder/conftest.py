import sys
from types import SimpleNamespace

import pytest

from qa4ie.cli import main


@pytest.fixture
def qa4ie(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["qa4ie", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(code=exit_.value.code, out=out, err=err)

    return run


@pytest.fixture
def build(qa4ie):
    return lambda *options, out="out": qa4ie("benchmark", "build", "--out", out, *options)
