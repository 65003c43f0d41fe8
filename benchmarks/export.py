"""The time and memory that exporting a million stored facts takes.

python -m benchmarks.export DIRECTORY [FORMAT]...

It fills the store in DIRECTORY on its first run, as benchmarks.store does. Each export runs in a process of its own.
"""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from qa4ie.exporters.formats import ExportFormat

# The synthetic confidences are uniform between 0.5 and 1.
THRESHOLDS = {"a tenth": 0.95, "all": 0.5}
FILL_SCRIPT = "from benchmarks.store import *; fill_store(Store(Settings()), 10_000)"
CLI_SCRIPT = "from qa4ie.cli import main; main()"


def measure_export(format_: ExportFormat, threshold: float) -> str:
    command = [sys.executable, "-c", CLI_SCRIPT, "export", "--format", format_, "--threshold", str(threshold)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    with closing(process.stdout) as output:
        size = sum(map(len, iter(lambda: output.read(2**20), b"")))
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return (
        f"{size / 1e6:,.0f} MB in {usage.ru_utime + usage.ru_stime:.1f} s of CPU, peak {usage.ru_maxrss / 1024:.0f} MB"
    )


def main(directory: Path, formats: Annotated[list[ExportFormat] | None, typer.Argument()] = None) -> None:
    os.environ["QA4IE_DATA_DIR"] = str(directory)
    # Not in this process: a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, "-c", FILL_SCRIPT], check=True)
    for format_ in formats or ExportFormat:
        for name, threshold in THRESHOLDS.items():
            print(f"{format_}, {name}: {measure_export(format_, threshold)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
