"""Options and exit codes that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qa4ie.core.errors import SetupError
from qa4ie.exporters.formats import ExportFormat

if TYPE_CHECKING:
    from qa4ie.core.settings import Settings

EXIT_PARTIAL_FAILURE = 1  # at least one document failed

_OUTPUT_PANEL = "Output"


def _parse_format(name: str) -> ExportFormat:
    try:
        return ExportFormat(name)
    except ValueError:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(ExportFormat)}.") from None


Threshold = Annotated[
    float | None, typer.Option(min=0, max=1, help="The minimum confidence. Defaults to the model's threshold.")
]
Relations = Annotated[
    list[str] | None, typer.Option("--relation", "--relations", help="Only this id or label; may be repeated.")
]
Model = Annotated[
    str | None,
    typer.Option(help="small, a reader's directory or a hub name. Defaults to QA4IE_MODEL, or small."),
]
Inverses = Annotated[bool, typer.Option("--inverses", help="Give inverse and redundant facts too.")]
Inferred = Annotated[bool, typer.Option("--inferred", help="Give facts that the text only suggests too.")]
OutputFormat = Annotated[
    ExportFormat | None,
    typer.Option(
        "--format",
        "-f",
        parser=_parse_format,
        metavar="FORMAT",
        help=f"One of {', '.join(ExportFormat)}. By default, inferred from the extension of --output.",
        rich_help_panel=_OUTPUT_PANEL,
    ),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="A file to write.", rich_help_panel=_OUTPUT_PANEL)
]
Provenance = Annotated[
    bool, typer.Option(help="Whether RDF carries each fact's confidence and sources.", rich_help_panel=_OUTPUT_PANEL)
]


def load_settings(model: str | None) -> Settings:
    """Returns the settings of the environment, with the reader of --model if it is given."""
    from qa4ie.core.settings import Settings

    return Settings() if model is None else Settings(model=model)


def resolve_output_format(requested: ExportFormat | None, output: Path | None) -> ExportFormat | None:
    """Returns `requested`, else the format of `output`'s extension. None, also for .jsonl, is the default format."""
    if requested is ExportFormat.NEO4J and output is None and sys.stdout.isatty():
        raise SetupError("The neo4j format is a zip archive. Give a file name with --output.")
    if requested or output is None or output.suffix.lower() in ("", ".jsonl"):
        return requested
    try:
        return ExportFormat(output.suffix[1:])
    except ValueError:
        raise SetupError(
            f"Cannot infer a format from {output.name}. Give --format: {', '.join(ExportFormat)}."
        ) from None
