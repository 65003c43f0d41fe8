"""Measures what `qa4ie train --from` gains over the question alone, on the ten relations that training excludes.

python -m benchmarks.few_shot DATA_DIRECTORY OUTPUT_DIRECTORY [--examples 50] [--tune]
"""

import argparse
import random
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path

from benchmarks.accuracy import format_score
from qa4ie_model.data.corpus import read_corpus, write_corpus
from qa4ie_model.devices import choose_device
from qa4ie_model.hub import resolve_reader
from qa4ie_model.inference.reader import Reader
from qa4ie_model.training.few_shot import train_few_shot
from qa4ie_model.training.zero_shot import read_zero_shot_questions, score_questions

TUNING_ROW_COUNT = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--examples", type=int, default=50, help="in all, spread evenly over the relations")
    parser.add_argument("--tune", action="store_true", help="score on other training rows, not on the test file")
    arguments = parser.parse_args()
    questions = read_zero_shot_questions(arguments.data / "questions/trial-relations.json")
    training_rows, test_rows = (
        [
            row
            for row in read_corpus(arguments.data / f"sentences/{name}.jsonl.gz")
            if row.triples[0].relation in questions
        ]
        for name in ("fewrel-train", "fewrel-test")
    )
    random.Random(0).shuffle(training_rows)
    by_relation = [[row for row in training_rows if row.triples[0].relation == id_] for id_ in questions]
    examples = list(chain.from_iterable(zip(*filter(None, by_relation), strict=False)))[: arguments.examples]
    if arguments.tune:
        test_rows = training_rows[-TUNING_ROW_COUNT:]
    arguments.output.mkdir(parents=True, exist_ok=True)
    examples_path = arguments.output / "labelled.jsonl"
    write_corpus((replace(row, questions=tuple(questions.values())) for row in examples), examples_path)

    directory, device, started_at = resolve_reader(arguments.model), choose_device("auto"), time.process_time()
    trained = train_few_shot([examples_path], directory, arguments.output, device)
    print(f"training: {time.process_time() - started_at:.0f} CPU seconds")
    base = Reader.load(directory, device, exported=True)
    for name, reader in (("question alone", base), ("trained", Reader.load(trained / "added", device, exported=True))):
        outcomes = [
            scored.is_correct
            for row in test_rows
            for scored in score_questions(reader, row, questions, base.threshold, entity_reader=base)
        ]
        print(f"{name}: {format_score(sum(outcomes), len(outcomes), len(test_rows))}")


if __name__ == "__main__":
    main()
