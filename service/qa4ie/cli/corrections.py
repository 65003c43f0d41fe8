"""`qa4ie corrections`: lists, exports and undoes corrections."""

from typing import TYPE_CHECKING, Annotated

import typer

from qa4ie.cli.options import Output
from qa4ie.cli.relations import Cursor, Limit, open_fact_store, print_result

if TYPE_CHECKING:
    from qa4ie.schemas.graph import CorrectionResponse

app = typer.Typer(help="List, export and undo corrections.", no_args_is_help=True)


@app.command("list")
def list_corrections(limit: Limit = 50, cursor: Cursor = None) -> None:
    """List the corrections, oldest first."""
    with open_fact_store() as store:
        page = store.list_corrections(limit=limit, cursor=cursor)
    rows = (
        (c["id"], c["created_at"][:10], c.get("review", c["kind"]), _format_target(c), c["note"])
        for c in page["corrections"]
    )
    print_result(page, ("id", "date", "kind", "concerns", "note"), rows, page["next"])


@app.command("export")
def export_corpus(output: Output = None) -> None:
    """Write the corrected documents as a corpus for `qa4ie train` and `qa4ie evaluate`.

    qa4ie corrections export -o corrected.jsonl
    """
    from pydantic_core import to_json

    from qa4ie.cli.terminal import write_output

    with open_fact_store() as store:
        write_output((to_json(row) + b"\n" for row in store.iterate_corpus()), output)


@app.command("undo")
def undo_correction(correction_id: Annotated[str, typer.Argument(metavar="ID", help="A correction's id.")]) -> None:
    """Undo a correction."""
    with open_fact_store() as store:
        store.undo_correction(correction_id)
    typer.echo("The correction is undone.", err=True)


def _format_target(correction: CorrectionResponse) -> str:
    separator = f" — {correction['relation']['label']} — " if "relation" in correction else ", "
    return separator.join(dict.fromkeys(entity["name"] if entity else "(deleted)" for entity in correction["entities"]))
