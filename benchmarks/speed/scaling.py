"""Checks that time grows linearly with the length of a text."""

import random
from pathlib import Path

from benchmarks.speed.running import print_row, run_service, time_call
from benchmarks.speed.texts import TextGenerator
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.entities import get_mention_text


def report_scaling(data: Path, *, quick: bool) -> None:
    word_count, name_count = (1000, 200) if quick else (10_000, 2000)
    generator, names = TextGenerator(data), _load_names(data)
    cases = {
        f"{word_count:,} words": [generator.generate_words(word_count * factor) for factor in (1, 10)],
        f"{name_count:,} names": [", ".join(names[:name_count]), ", ".join(names[name_count : 11 * name_count])],
    }
    with run_service() as service:
        for input_, texts in cases.items():
            short, long = (time_call(service.extract, text) for text in texts)
            ratio = long / short * len(texts[0]) / len(texts[1])
            result = f"{short:.2f} s, {long:.2f} s: {ratio:.2f} times the time per character"
            print_row(
                "scaling",
                "HTTP",
                f"{input_}, and ten times that",
                f"{result}; peak {service.get_megabytes('VmHWM')} MB",
            )


def _load_names(data: Path) -> list[str]:
    names = {
        get_mention_text(document.text, entity.mentions[0])
        for document in read_corpus(data / "documents/docred-train.json.gz")
        for entity in document.entities
        if entity.type not in ("TIME", "NUM")
    }
    return random.Random(0).sample(sorted(names), len(names))
