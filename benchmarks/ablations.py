"""The paper's reader, its ablations and BiDAF on one SQuAD file that is split by article, as a Markdown table.

python -m benchmarks.ablations SQUAD OUT --glove FILE

OUT keeps each training run, so a second run does only what is missing.
"""

import json
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from qa4ie.core.settings import Settings
from qa4ie.evaluation.normalization import compute_squad_scores
from qa4ie_model.data.json_files import read_json_values
from qa4ie_model.data.squad import SquadQuestion, parse_squad_questions
from qa4ie_model.devices import choose_device
from qa4ie_model.entities import get_mention_text
from qa4ie_model.paper.answering import build_mention
from qa4ie_model.paper.config import read_config
from qa4ie_model.paper.reader import PaperReader
from qa4ie_model.paper.training import PaperTrainingJob, train_paper_reader
from qa4ie_model.preprocessing.windows import split_into_windows

SMALL_CONFIG = Path(__file__).with_name("paper-small.toml")
VARIANTS = {
    "whole": ("the paper's reader", {}),
    "no-characters": ("without character embeddings", {"characters": False}),
    "no-highway": ("without the highway layer", {"highway": False}),
    "no-self-matching": ("without self-matching", {"self_matching": False}),
    "bidaf": ("BiDAF", {"self_matching": False, "decoder": "span"}),
}


def main(
    squad: Path,
    out: Path,
    glove: Annotated[Path, typer.Option(help="Word vectors.")],
    config: Annotated[Path, typer.Option(help="The settings that all variants share.")] = SMALL_CONFIG,
    change: Annotated[list[str] | None, typer.Option("--set", help="Override a setting, as in width=32.")] = None,
    variant: Annotated[list[str] | None, typer.Option(help=f"By default, all: {', '.join(VARIANTS)}.")] = None,
) -> None:
    if unknown := set(variant or ()) - VARIANTS.keys():
        raise typer.BadParameter(f"Unknown variant {unknown.pop()!r}.")
    device, shared_config = choose_device(Settings().device), read_config(config, change or ())
    ((_, squad_json),) = read_json_values(squad)
    articles = random.Random(0).sample(squad_json["data"], len(squad_json["data"]))
    twelfth = max(len(articles) // 12, 1)
    parts = {
        "test": articles[: 2 * twelfth],
        "dev": articles[2 * twelfth : 3 * twelfth],
        "train": articles[3 * twelfth :],
    }
    out.mkdir(parents=True, exist_ok=True)
    questions = {name: list(parse_squad_questions({"data": part})) for name, part in parts.items()}
    for name in ("train", "dev"):
        (out / f"{name}.json").write_text(json.dumps({"data": parts[name]}), encoding="utf-8")

    rows = [("reader", "exact match", "F1"), ("---", "---:", "---:")]
    for name in variant or VARIANTS:
        title, overrides = VARIANTS[name]
        settings = replace(shared_config, **overrides)
        job = PaperTrainingJob(files=(out / "train.json",), glove=glove, config=settings, validation=out / "dev.json")
        scores = score_questions(
            PaperReader.load(train_paper_reader(job, out / name, device), device), questions["test"]
        )
        rows.append((title, *(f"{100 * fmean(column):.1f}" for column in zip(*scores, strict=True))))
    print("; ".join(f"{name}: {len(parts[name])} articles, {len(questions[name]):,} questions" for name in parts))
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


def score_questions(reader: PaperReader, questions: list[SquadQuestion]) -> list[tuple[bool, float]]:
    """Returns the exact match and F1 of the network's raw answer to each answerable question."""
    by_paragraph = defaultdict(list)
    for question in questions:
        if question.answers:
            by_paragraph[question.context].append(question)
    scores = []
    for paragraph, paragraph_questions in by_paragraph.items():
        text = reader.encode(paragraph).text
        by_window = [
            reader.find_answers(text, window, [question.question for question in paragraph_questions])
            for window in split_into_windows(text)
        ]
        for question, *candidates in zip(paragraph_questions, *by_window, strict=True):
            answer = get_mention_text(
                paragraph, build_mention(text, max(candidates, key=lambda candidate: candidate.confidence).words)
            )
            scores.append(compute_squad_scores(answer, (paragraph[start:end] for start, end in question.answers)))
    return scores


if __name__ == "__main__":
    typer.run(main)
