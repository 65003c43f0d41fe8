import logging
import os

import pytest
from hypothesis import settings

from qa4ie.cli import app

# A larger timeout overflows in the hub client's socket call. The client reads the variable on import.
os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 10)), 60))

# Parallel test processes already use every core, and PyTorch's spinning threads would compete with them.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolate_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("QA4IE_")]:
            patch.delenv(name)
        patch.setenv("QA4IE_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def restore_logging():
    """`qa4ie serve` installs a root log handler on a stream that is closed when its test ends."""
    handlers = logging.root.handlers[:]
    yield
    logging.root.handlers[:] = handlers
    logging.captureWarnings(False)


@pytest.fixture
def run_cli(capfd):
    """Return a function that runs `qa4ie` in-process. Typer's runner would close streams that other threads use."""

    def run_command(*arguments, **settings):
        capfd.readouterr()
        with pytest.MonkeyPatch.context() as patch:
            for name, value in settings.items():
                if value is not None:
                    patch.setenv(f"QA4IE_{name.upper()}", str(value))
            app(list(map(str, arguments)), standalone_mode=False)
        return "".join(capfd.readouterr())

    return run_command


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skipped_report_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skipped_report_in_ci((yield))


def _fail_skipped_report_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure in CI: {report.longrepr}"
    return report
