"""The readers and an Open IE system on the Re-DocRED test file, in the paper's two settings, as a Markdown table.

python -m benchmarks.comparison DATA OUT --glove FILE --open-ie PYTHON

DATA is the data directory of the shipped recipe. OUT caches the training run and each report, so a second run computes
only what is missing.
"""

import json
import random
import subprocess
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.squad_reader import SquadReader
from qa4ie.core.settings import Settings
from qa4ie.evaluation.datasets import Dataset
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.options import EvaluationOptions, MatchMode, Setting
from qa4ie.evaluation.predictions import ExternalPredictor
from qa4ie.evaluation.predictor import PipelinePredictor
from qa4ie.evaluation.report import Report
from qa4ie.evaluation.task import EvaluationTask
from qa4ie.pipeline.ner import TaggingHeadRecognizer
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_linker import Linker
from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.data.corpus import read_corpus, write_corpus
from qa4ie_model.devices import choose_device
from qa4ie_model.inference.protocol import ReaderProtocol
from qa4ie_model.paper.config import read_config
from qa4ie_model.paper.training import PaperTrainingJob, train_paper_reader
from qa4ie_model.preprocessing.text import SUBJECT
from qa4ie_model.training.progress import ProgressReporter
from qa4ie_model.training.questions import QuestionTemplates
from qa4ie_model.training.recipe import SHIPPED_RECIPE, read_recipe

SMALL_CONFIG = Path(__file__).with_name("paper-small.toml")
TEST_FILE = "documents/redocred-test-first-half.json.gz"
COLUMNS = ("system", "documents", "`qa` EM", "`qa` F1", "`ie` precision", "`ie` recall", "`ie` F1", "documents/s")


class System(StrEnum):
    SHIPPED = "shipped"
    PAPER = "paper"
    DISTILBERT = "distilbert"
    OPEN_IE = "open-ie"


def main(
    data: Path,
    out: Path,
    system: Annotated[list[System] | None, typer.Option(help="By default, all.")] = None,
    glove: Annotated[Path | None, typer.Option(help="Word vectors, to train the paper's reader.")] = None,
    config: Annotated[Path, typer.Option(help="The paper reader's settings.")] = SMALL_CONFIG,
    change: Annotated[list[str] | None, typer.Option("--set", help="Override a setting, as in width=32.")] = None,
    paper_reader: Annotated[Path | None, typer.Option(help="A trained paper reader, instead of --glove.")] = None,
    open_ie: Annotated[Path | None, typer.Option(help="The Python of an environment with triplet-extract.")] = None,
    test: Annotated[Path | None, typer.Option(help="Score these documents instead.")] = None,
    documents: Annotated[int | None, typer.Option(min=1, help="Score only the first N documents.")] = None,
    distilbert_documents: Annotated[int, typer.Option(min=1, help="Documents for DistilBERT, at 30 s each.")] = 25,
    tuning_documents: Annotated[int, typer.Option(min=1, help="Held-out documents for DistilBERT's threshold.")] = 5,
) -> None:
    systems = system or list(System)
    if System.PAPER in systems and not (glove or paper_reader):
        raise typer.BadParameter("The paper's reader needs --glove or --paper-reader.")
    if System.OPEN_IE in systems and not open_ie:
        raise typer.BadParameter("Open IE needs --open-ie.")
    out.mkdir(parents=True, exist_ok=True)
    device, recipe = choose_device(Settings().device), read_recipe(SHIPPED_RECIPE, data)
    shipped, test = load_served_reader(SHIPPED_READER, out), test or data / TEST_FILE
    dataset = Dataset(test.name, tuple(read_corpus(test)[:documents]))
    held_out = random.Random(0).sample(read_corpus(Path(recipe.validation)), recipe.validation_size)

    rows = [COLUMNS, ("---", *["---:"] * (len(COLUMNS) - 1))]
    if System.SHIPPED in systems:
        rows.append(build_reader_row("the shipped reader", shipped, dataset, out))
    if System.PAPER in systems:
        if paper_reader is None:
            write_corpus(held_out, out / "held-out.jsonl")
            files = tuple(Path(source.path) for source in recipe.stages[0].sources)
            settings = read_config(config, change or ())
            job = PaperTrainingJob(files=files, glove=glove, config=settings, validation=out / "held-out.jsonl")
            paper_reader = train_paper_reader(job, out / "paper-run", device)
        rows.append(build_reader_row("the paper's reader", load_served_reader(paper_reader, out), dataset, out))
    if System.DISTILBERT in systems:
        templates = QuestionTemplates.read(recipe.questions, frozenset()).questions
        questions = {
            relation.id: templates[relation.id][-1]
            if relation.id in templates
            else f"What is the {relation.label} of {SUBJECT}?"
            for relation in shipped.relations
            if relation.id in held_out[0].exhaustive  # the others would cost time, and are not scored
        }
        tuning = Dataset("held-out", tuple(held_out[:tuning_documents]))
        threshold = evaluate_reader(SquadReader(shipped, questions, 0.5), tuning, Setting.IE, out)["metrics"][
            "best_threshold"
        ]
        subset = Dataset(dataset.name, dataset.documents[:distilbert_documents])
        rows.append(
            build_reader_row("DistilBERT, trained on SQuAD", SquadReader(shipped, questions, threshold), subset, out)
        )
        if System.SHIPPED in systems and subset != dataset:
            rows.append(build_reader_row("the shipped reader, on the same", shipped, subset, out))
    if System.OPEN_IE in systems:
        rows.append(build_open_ie_row(open_ie, dataset, out))
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


def load_served_reader(directory: Path, out: Path) -> ReaderProtocol:
    """Loads a reader as the service does, so that the measured speed is representative."""
    return Pipeline.load(Settings(model=directory, data_dir=out / "data")).reader


def evaluate_reader(reader: ReaderProtocol, dataset: Dataset, setting: Setting, out: Path) -> Report:
    cache_path = out / f"{reader.version}-{dataset.name}-{len(dataset.documents)}-{setting}.json"
    if not cache_path.exists():
        # Use an empty data directory: the user's knowledge bases would change the proposed relations.
        pipeline = Pipeline(reader, TaggingHeadRecognizer(), Linker(out / "data"))
        task = EvaluationTask(dataset, EvaluationOptions(setting=setting), pipeline.ontology)
        progress = ProgressReporter().track(cache_path.stem, dataset.documents)
        next(progress)
        report = Evaluation(task, PipelinePredictor(task, pipeline)).run(lambda: next(progress, None))
        cache_path.write_text(json.dumps(report), encoding="utf-8")
    return json.loads(cache_path.read_bytes())


def build_reader_row(name: str, reader: ReaderProtocol, dataset: Dataset, out: Path) -> tuple[str, ...]:
    qa, ie = (evaluate_reader(reader, dataset, setting, out) for setting in (Setting.QA, Setting.IE))
    return build_row(name, [f"{100 * qa['metrics'][metric]:.1f}" for metric in ("exact_match", "f1")], ie)


def build_open_ie_row(python: Path, dataset: Dataset, out: Path) -> tuple[str, ...]:
    cache_path = out / f"open-ie-{dataset.name}-{len(dataset.documents)}.jsonl"
    if not cache_path.exists():
        texts = "".join(json.dumps({"text": document.text}) + "\n" for document in dataset.documents).encode()
        command = [python, "-I", Path(__file__).with_name("open_ie.py")]
        cache_path.write_bytes(subprocess.run(command, input=texts, stdout=subprocess.PIPE, check=True).stdout)
    responses = [json.loads(line) for line in cache_path.read_bytes().splitlines()]
    task = EvaluationTask(
        dataset, EvaluationOptions(setting=Setting.IE, match=MatchMode.OVERLAP), Ontology.from_reader_directory(None)
    )
    report = Evaluation(task, ExternalPredictor(task, responses)).run()
    report["documents_per_second"] = len(responses) / sum(response["seconds"] for response in responses)
    return build_row("`triplet-extract`, an upper bound", ["", ""], report)


def build_row(name: str, qa: list[str], ie: Report) -> tuple[str, ...]:
    scores = (f"{100 * ie['metrics'][metric]:.1f}" for metric in ("precision", "recall", "f1"))
    return (name, str(ie["documents"]), *qa, *scores, f"{ie['documents_per_second']:.2f}")


if __name__ == "__main__":
    typer.run(main)
