"""Runs a recipe: each stage in order, then calibration and export. An interrupted run resumes when rerun."""

import random
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from qa4ie_model.data.annotations import read_annotations
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.errors import ModelError
from qa4ie_model.hub import resolve_reader
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.calibration import Calibration
from qa4ie_model.modeling.weights import Weights, load_weights, save_calibration, save_weights
from qa4ie_model.training.checkpoints import hash_file, verify_run_settings
from qa4ie_model.training.extension import extend_weights
from qa4ie_model.training.progress import ProgressReporter
from qa4ie_model.training.recipe import PATH_FIELDS, Recipe
from qa4ie_model.training.sources import SourceLoader
from qa4ie_model.training.stages import RunContext, train_stage
from qa4ie_model.training.validation import ValidationResult
from qa4ie_model.training.zero_shot import read_zero_shot_questions, tune_question_bias


def train_reader(recipe: Recipe, output_directory: Path, device: torch.device) -> Path:
    """Train a reader, or resume its training.

    Args:
        recipe: The stages and settings.
        output_directory: Receives the stages' checkpoints and the reader.
        device: The device to train on.

    Returns:
        The directory of the trained reader.

    Raises:
        ModelError: The recipe or its data is invalid, or `output_directory` contains a run with other settings.
    """
    if not recipe.stages:
        raise ModelError("The recipe has no stages.")
    if recipe.stages[-1].teacher:
        raise ModelError("The recipe's last stage trains a teacher, which no later stage would use.")
    torch.set_flush_denormal(True)  # denormal attention weights are slow on a CPU
    torch.set_float32_matmul_precision("high" if device.type == "cuda" else "highest")
    context = create_context(recipe, output_directory, device)

    initial_reader = recipe.extends or recipe.initial_reader
    previous_directory = resolve_reader(initial_reader) if initial_reader else None
    base = previous_directory and load_weights(previous_directory)
    teacher_directory = None
    for index, stage in enumerate(recipe.stages):
        directory = prepare_stage_directory(recipe, index, base.version if base else "", output_directory)
        if not (directory / "reader").exists():
            checkpoint_path = directory / "checkpoint.safetensors"
            weights = train_stage(context, stage, previous_directory, teacher_directory, checkpoint_path)
            if weights.adapter:
                export_reader(context, weights, output_directory / stage.name)
            save_weights(replace(weights, adapter=None), directory / "reader", int8=False)
            checkpoint_path.unlink(missing_ok=True)
        if stage.teacher:
            teacher_directory = directory / "reader"
        else:
            previous_directory = directory / "reader"
    weights = load_weights(directory / "reader")
    if base and recipe.extends:
        save_weights(extend_weights(base, weights, recipe), output_directory / "reader", int8=True)
    else:
        export_reader(context, weights, output_directory / "reader")
    return output_directory / "reader"


def create_context(recipe: Recipe, output_directory: Path, device: torch.device) -> RunContext:
    """Read the validation documents of `recipe`, and create the loader of its training documents."""
    data_directory, reporter = Path(recipe.data_directory), ProgressReporter()
    validation = read_corpus(Path(recipe.validation))
    if recipe.validation_size:
        validation = random.Random(0).sample(validation, min(recipe.validation_size, len(validation)))
    stated = read_annotations(recipe.stated_validation, data_directory) if recipe.stated_validation else []
    tests = [document for name in recipe.test_annotations for document in read_annotations(name, data_directory)]
    zero_shot_questions = (
        read_zero_shot_questions(Path(recipe.questions.zero_shot_relations)) if recipe.questions else {}
    )
    loader = SourceLoader(
        held_out=validation,
        excluded_ids=frozenset(document.id for document in (*stated, *tests)),
        excluded_relations={id_: question.label for id_, question in zero_shot_questions.items()},
        questions=recipe.questions,
        data_directory=data_directory,
        device=device,
        cache_directory=output_directory / "cache",
        reporter=reporter,
    )
    return RunContext(recipe, validation, stated, loader, device, reporter)


def prepare_stage_directory(recipe: Recipe, index: int, initial_version: str, output_directory: Path) -> Path:
    """Return the directory of the stage at `index`. Raises ModelError if it was begun with other settings or data."""
    directory = output_directory / "stages" / recipe.stages[index].name
    settings = replace(recipe, stages=recipe.stages[: index + 1], non_default_relations=(), data_directory="")
    settings = replace(settings, extends="", initial_reader=initial_version)
    verify_run_settings(directory, asdict(settings, dict_factory=_replace_paths_with_hashes))
    return directory


def _replace_paths_with_hashes(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: hash_file(Path(value)) if name in PATH_FIELDS and value else value for name, value in fields}


def export_reader(context: RunContext, weights: Weights, directory: Path) -> None:
    """Save `weights` to `directory` in int8, with a calibration that is fitted to them as they are stored."""
    relations = tuple(
        replace(relation, default=relation.default and relation.id not in context.recipe.non_default_relations)
        for relation in weights.relations
    )
    save_weights(replace(weights, relations=relations, calibration=Calibration()), directory, int8=True)
    if calibration := fit_calibration(context, Reader.load(directory, context.device)):
        save_calibration(calibration, directory)
    else:
        context.reporter.log(
            "The confidences are not calibrated: the validation documents gave too few labelled answers."
        )


def fit_calibration(context: RunContext, reader: Reader) -> Calibration | None:
    """Return the calibration of an uncalibrated `reader`, or None if the validation documents give too few answers."""
    recipe, log = context.recipe, context.reporter.log
    validation = ValidationResult(reader, context.validation)
    calibration = validation.fit_calibration(0 if context.stated_validation else recipe.min_precision)
    if calibration is None:
        return None
    log(f"Calibrated: threshold {calibration.threshold}, {validation}")
    if context.stated_validation:
        validation = ValidationResult(reader, context.stated_validation, stated_only=True)
        if (stated := validation.fit_calibration(recipe.min_precision)) is None:
            return None
        log(f"Calibrated for stated facts: threshold {stated.threshold}, {validation}")
        inferred_relations = sorted(context.inferred_relations)
        calibration = replace(stated, inferred_weights=calibration.weights, inferred_relations=inferred_relations)
    if recipe.questions and reader.supports_questions:
        rows = read_corpus(Path(recipe.questions.zero_shot_rows))
        calibration, f1 = tune_question_bias(
            calibration, reader, rows, read_zero_shot_questions(Path(recipe.questions.zero_shot_relations))
        )
        log(f"Calibrated for questions: F1 {100 * f1:.1f} on the tuning rows")
    return calibration
