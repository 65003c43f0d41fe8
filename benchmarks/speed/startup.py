"""Measures start-up time and idle memory, with and without cached graphs."""

import tempfile
from pathlib import Path

from benchmarks.speed.running import measure_latency, print_row, run_command, run_service

SENTENCES = [f"Ada Brenner founded Quillon Mills in Leeds in {year}." for year in range(1990, 1993)]


def report_startup() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for feature in "first start", "later start":
            with run_service(XDG_CACHE_HOME=directory) as service:
                result = f"ready in {service.seconds_to_ready:.1f} s, {service.get_megabytes('VmRSS')} MB idle"
                print_row(feature, "`qa4ie serve`", "", result)

        def extract_sentence(sentence: str) -> None:
            (path := Path(directory, "sentence.txt")).write_text(sentence)
            run_command(Path(directory, "data"), "extract", path, XDG_CACHE_HOME=directory)

        print_row("start to exit", "`qa4ie extract`", "sentence", measure_latency(extract_sentence, SENTENCES))
