"""The speed of every feature through every interface, with default settings, as one Markdown table.

python -m benchmarks.speed DATA [--quick] [--part PART] [--paper-reader DIRECTORY] [--open-ie PYTHON]

DATA is the data directory of the shipped recipe. No text is sent twice. Making the files needs LibreOffice.
"""

import re
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.speed import features, gpu, overhead, ratios, scaling, startup, training
from qa4ie_model.devices import choose_device, get_core_count


class Part(StrEnum):
    STARTUP = auto()
    OVERHEAD = auto()
    RATIOS = auto()
    SCALING = auto()
    FEATURES = auto()
    TRAINING = auto()
    GPU = auto()


def main(
    data: Path,
    part: Annotated[list[Part] | None, typer.Option(help="By default, all but gpu.")] = None,
    quick: Annotated[bool, typer.Option(help="Fewer and shorter texts; no Ray, Wikidata import or training.")] = False,
    paper_reader: Annotated[Path | None, typer.Option(help="A trained paper reader, as a baseline.")] = None,
    open_ie: Annotated[Path | None, typer.Option(help="The Python of an environment with triplet-extract.")] = None,
) -> None:
    reports = {
        Part.STARTUP: startup.report_startup,
        Part.OVERHEAD: lambda: overhead.report_overhead(data, quick=quick),
        Part.RATIOS: lambda: ratios.report_ratios(data, paper_reader, open_ie, quick=quick),
        Part.SCALING: lambda: scaling.report_scaling(data, quick=quick),
        Part.FEATURES: lambda: features.report_features(data, quick=quick),
        Part.TRAINING: lambda: training.report_training_speed(data),
        Part.GPU: lambda: gpu.report_gpu_speed(data, quick=quick),
    }
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    print(f"{get_core_count()} cores of {processor}, device {choose_device('auto')}\n")
    print("| feature | interface | input | result |\n| --- | --- | --- | --- |")
    skipped = {Part.GPU, Part.TRAINING} if quick else {Part.GPU}
    for name in part or [name for name in Part if name not in skipped]:
        reports[name]()


if __name__ == "__main__":
    typer.run(main)
