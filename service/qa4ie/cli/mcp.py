from typing import Annotated

import typer

import qa4ie
from qa4ie.cli.options import Model
from qa4ie.core.errors import SetupError
from qa4ie.core.extras import MissingExtraError


def run_mcp_server(
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Add the tools that store documents and review facts.")
    ] = False,
    model: Model = None,
) -> None:
    """Serve extraction and the stored graph to an AI assistant, by the Model Context Protocol over stdio.

    qa4ie mcp --allow-writes
    """
    try:
        from qa4ie.integrations.mcp.server import create_server
    except MissingExtraError as error:
        raise SetupError(str(error)) from error

    create_server(lambda: qa4ie.load(model), lambda: qa4ie.open_store(), allow_writes=allow_writes).run("stdio")
