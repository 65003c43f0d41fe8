import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qa4ie.cli.options import Model, Output, Relations, load_settings
from qa4ie.core.errors import SetupError
from qa4ie.evaluation.options import EvaluationOptions, MatchMode, Setting

if TYPE_CHECKING:
    from qa4ie.evaluation.evaluation import Evaluation

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def run_evaluation(
    data: Annotated[
        str, typer.Argument(help="A labelled file (corpus format, DocRED or SQuAD), or the name of a data set.")
    ] = "sample",
    setting: Annotated[Setting, typer.Option(help="What is given, and what is asked.")] = Setting.RAW_TEXT,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="By default the model's own, and 0 for qa and --predictions.")
    ] = None,
    relation: Relations = None,
    inferred: Annotated[
        bool | None, typer.Option(help="Score inferred facts too. By default, only for DocRED and Re-DocRED.")
    ] = None,
    model: Model = None,
    predictions: Annotated[
        Path | None, typer.Option(help="Score this output of another system: one response per document.")
    ] = None,
    match: Annotated[
        MatchMode, typer.Option(help="overlap is for Open IE, and gives an upper bound.")
    ] = MatchMode.EXACT,
    plot: Annotated[
        Path | None, typer.Option(dir_okay=False, help=f"Draw the precision-recall curve: {', '.join(_PLOT_SUFFIXES)}.")
    ] = None,
    output: Output = None,
) -> None:
    """Score the reader, or another system, on labelled documents: a summary on a terminal, else JSON.

    qa4ie evaluate labelled.jsonl --plot curve.png

    qa4ie evaluate labelled.jsonl --setting ie --predictions triples.jsonl --match overlap -o report.json
    """
    from qa4ie.cli.summary import print_summary
    from qa4ie.cli.terminal import ProgressReporter, write_output

    _validate_output_paths([path for path in (Path(data), predictions) if path], plot, output)
    options = EvaluationOptions(
        setting=setting,
        match=match,
        threshold=threshold,
        relations=tuple(relation) if relation else None,
        inferred=inferred,
    )
    evaluation = _build_evaluation(data, options, predictions, model)
    with ProgressReporter("documents", has_total=True) as reporter:
        for warning in evaluation.plan["warnings"]:
            reporter.log(data, f"warning: {warning['detail']}")
        report = evaluation.run(lambda: reporter.advance(1 / evaluation.plan["documents"]))
    if output or not sys.stdout.isatty():
        write_output([json.dumps(report).encode() + b"\n"], output)
    if sys.stdout.isatty():
        print_summary(report)
    if plot:
        from qa4ie.evaluation.plot import render_precision_recall_plot

        write_output([render_precision_recall_plot(report, plot.suffix[1:].lower())], plot)


def _validate_output_paths(inputs: list[Path], plot: Path | None, output: Path | None) -> None:
    """Validates the output paths before the evaluation, which can take hours."""
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise SetupError(f"The name of --plot must end in one of {', '.join(_PLOT_SUFFIXES)}.")
    used_paths = {path.resolve() for path in inputs}
    for target in filter(None, (plot, output)):
        if target.resolve() in used_paths:
            raise SetupError(f"{target} is also an input or another output. Write to another file.")
        if not target.parent.is_dir():
            raise SetupError(f"Cannot write {target}: its directory does not exist.")
        used_paths.add(target.resolve())


def _build_evaluation(data: str, options: EvaluationOptions, predictions: Path | None, model: str | None) -> Evaluation:
    from qa4ie.evaluation.datasets import load_dataset_file, load_named_dataset
    from qa4ie.evaluation.evaluation import Evaluation
    from qa4ie.evaluation.predictions import ExternalPredictor, flatten_responses
    from qa4ie.evaluation.task import EvaluationTask
    from qa4ie.store.store import Store
    from qa4ie_model.data.json_files import read_json_values

    settings, path = load_settings(model), Path(data)
    is_path = path.name != data or (path.exists() and not path.is_dir())
    dataset = load_dataset_file(path, data) if is_path else load_named_dataset(data, settings.datasets_dir)
    with closing(Store(settings)) as store:  # for the saved relations
        task = EvaluationTask(dataset, options, store.get_ontology(()))
    if predictions:
        return Evaluation(task, ExternalPredictor(task, flatten_responses(read_json_values(predictions))))
    from qa4ie.evaluation.predictor import PipelinePredictor
    from qa4ie.pipeline.parallel import ParallelPipeline, get_concurrency

    pipeline = ParallelPipeline.load(settings)
    return Evaluation(task, PipelinePredictor(task, pipeline, get_concurrency(pipeline)))
