from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from qa4ie.core.errors import SetupError
from qa4ie_model.training.recipe import DEFAULT_ENCODER, SHIPPED_RECIPE, DataSource, Recipe, Stage, read_recipe

_PAPER_PANEL = "With --architecture paper"


class Architecture(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


def run_training(
    out: Annotated[
        Path, typer.Option(help="The run directory. The trained reader is written to its `reader` subdirectory.")
    ],
    files: Annotated[list[Path] | None, typer.Argument(help="Labelled files: corpus format, DocRED or SQuAD.")] = None,
    sparse: Annotated[list[Path] | None, typer.Option(help="A file that leaves many true triples unlabelled.")] = None,
    validation: Annotated[
        Path | None, typer.Option(help="Documents to validate on. By default, a tenth of the first file.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the files: 10, or more with --from.")] = None,
    encoder: Annotated[str, typer.Option(help="A BERT to start from: a directory or a hub name.")] = DEFAULT_ENCODER,
    extends: Annotated[
        str | None,
        typer.Option("--from", help="Add the new relations of FILES to this reader, such as `small`."),
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Run a recipe on this data directory, instead of FILES.")] = None,
    recipe: Annotated[Path | None, typer.Option(help="With --data. By default, the shipped reader's.")] = None,
    architecture: Annotated[
        Architecture, typer.Option(help="The shipped reader's, or the QA4IE paper's.")
    ] = Architecture.DEFAULT,
    glove: Annotated[
        Path | None, typer.Option(help="Word vectors, as GloVe's text.", rich_help_panel=_PAPER_PANEL)
    ] = None,
    config: Annotated[Path | None, typer.Option(help="Settings, in TOML.", rich_help_panel=_PAPER_PANEL)] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", help="One setting, as in highway=false.", rich_help_panel=_PAPER_PANEL)
    ] = None,
    relations: Annotated[
        Path | None, typer.Option(help="Labels, as in a benchmark's relations.tsv.", rich_help_panel=_PAPER_PANEL)
    ] = None,
) -> None:
    """Train a reader. If interrupted, the same command resumes from its checkpoint.

    qa4ie train labelled.jsonl --out runs/mine

    qa4ie train suppliers.jsonl --from small --out runs/suppliers

    qa4ie train --data corpora --out runs/shipped

    qa4ie train labelled.jsonl --architecture paper --glove glove.6B.100d.txt --out runs/paper
    """
    is_paper_architecture = architecture is Architecture.PAPER
    if is_paper_architecture and (data or recipe or extends or encoder != DEFAULT_ENCODER):
        raise SetupError("--architecture paper takes none of --data, --recipe, --from and --encoder.")
    if is_paper_architecture and not (files and glove):
        raise SetupError("--architecture paper needs labelled FILES, and --glove with a file of word vectors.")
    if not is_paper_architecture and (glove or config or overrides or relations):
        raise SetupError("--glove, --config, --set and --relations need --architecture paper.")
    if bool(files) == bool(data) or (data and (sparse or validation or extends)) or (recipe and not data):
        raise SetupError("Give either labelled FILES, or --data with a recipe's data directory.")
    import torch

    from qa4ie.core.settings import Settings
    from qa4ie_model.config import read_reader_config
    from qa4ie_model.data.corpus import read_corpus
    from qa4ie_model.devices import choose_device
    from qa4ie_model.hub import resolve_reader
    from qa4ie_model.paper import training as paper
    from qa4ie_model.paper.config import read_config
    from qa4ie_model.relations import QUESTION_RELATION
    from qa4ie_model.training import extension, few_shot, run

    device = torch.device(choose_device(Settings().device))
    base = resolve_reader("small" if extends == "shipped" else extends) if extends else None
    if files and glove:
        paper_config = read_config(config, [*(overrides or ()), *([f"epochs={epochs}"] if epochs else ())])
        paths = (*files, *(sparse or ()))
        job = paper.PaperTrainingJob(
            files=paths, glove=glove, config=paper_config, validation=validation, relations=relations
        )
        reader = paper.train_paper_reader(job, out, device)
    elif files and base and QUESTION_RELATION in read_reader_config(base).relations:
        reader = few_shot.train_few_shot(
            files, base, out, device, sparse_files=sparse or (), validation_file=validation, passes=epochs
        )
    elif files:
        passes = epochs or 10
        sources = [DataSource(path=str(path), passes=passes) for path in files]
        sources += [DataSource(path=str(path), passes=passes / 2, until=0.92, sparse=True) for path in sparse or ()]
        training_recipe = Recipe(
            stages=(Stage(name="documents", sources=tuple(sources)),),
            validation=str(validation or files[0]),
            validation_size=0 if validation else max(len(read_corpus(files[0])) // 10, 1),
            encoder=encoder,
        )
        if base:
            training_recipe = extension.build_extension_recipe(training_recipe, base, epochs)
        reader = run.train_reader(training_recipe, out, device)
    else:
        reader = run.train_reader(read_recipe(recipe or SHIPPED_RECIPE, data or Path()), out, device)
    typer.echo(f"Done. Serve it with QA4IE_MODEL={reader}", err=True)
