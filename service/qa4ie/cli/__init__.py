"""The `qa4ie` command. Subcommands import heavy libraries lazily, so that `--help` is fast."""

import gc
import sys

import typer

from qa4ie.cli import (
    benchmark,
    corrections,
    entities,
    evaluate,
    export,
    extract,
    facts,
    kb,
    maintenance,
    mcp,
    relations,
    serve,
    train,
)
from qa4ie.cli.ray_option import OptionalRayAddressCommand
from qa4ie.core.errors import ServiceError, SetupError

EXIT_USER_ERROR = 2

app = typer.Typer(
    help="Turns English documents into linked facts, each with a confidence and its evidence.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("serve")(serve.run_server)
app.command("mcp")(mcp.run_mcp_server)
app.command("extract", cls=OptionalRayAddressCommand)(extract.extract_documents)
app.command("relations")(relations.show_relations)
app.command("graph")(relations.show_graph)
app.command("documents")(relations.show_documents)
app.command("changes")(relations.show_changes)
app.command("export")(export.export_stored_facts)
app.command("train")(train.run_training)
app.command("evaluate")(evaluate.run_evaluation)
app.command("relink")(maintenance.relink_documents)
app.command("reextract")(maintenance.reextract_documents)
app.command("backup")(maintenance.back_up_store)
app.command("restore")(maintenance.restore_store)
app.command("prune")(maintenance.prune_documents)
app.command("compact")(maintenance.compact_store)
app.add_typer(facts.app, name="facts")
app.add_typer(entities.app, name="entities")
app.add_typer(corrections.app, name="corrections")
app.add_typer(kb.app, name="kb", result_callback=maintenance.warn_about_stale_links)
app.add_typer(benchmark.app, name="benchmark")


def main() -> None:
    """Runs the command. A user error prints a message and exits with `EXIT_USER_ERROR`."""
    gc.set_threshold(20_000)  # at the default threshold, garbage collection during imports slows start-up
    try:
        app()
    except Exception as error:
        if not (messages := _format_user_error(error)):
            raise
        for message in messages:
            print(f"qa4ie: {message}", file=sys.stderr)
        sys.exit(EXIT_USER_ERROR)


def _format_user_error(error: Exception) -> list[str]:
    """Returns an empty list for an unexpected exception, which keeps its traceback."""
    from pydantic_core import ValidationError

    from qa4ie_linker import KnowledgeBaseError
    from qa4ie_model.errors import ModelError

    if isinstance(error, ValidationError):  # only the settings are validated outside a request
        return [
            f"QA4IE_{str(field_error['loc'][0]).upper()}: {field_error['msg'].removeprefix('Value error, ')}."
            for field_error in error.errors()
        ]
    is_user_error = isinstance(error, ServiceError | KnowledgeBaseError | ModelError | SetupError | OSError)
    return [str(error)] if is_user_error else []
