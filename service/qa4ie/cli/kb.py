"""`qa4ie kb`: load and manage knowledge bases."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.progress import Progress

    from qa4ie_linker import Linker
    from qa4ie_linker.importers.row_errors import RowErrors
    from qa4ie_linker.types import Entry

app = typer.Typer(help="Load and manage the knowledge bases that entities are linked to.", no_args_is_help=True)


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="JSON Lines, CSV, TSV, .xlsx or a Wikidata dump; plain or compressed.")],
    name: Annotated[str | None, typer.Option(help="The source to add or replace. By default, the file's name.")] = None,
    id_column: Annotated[str, typer.Option(help="The column of ids.")] = "id",
    label_column: Annotated[str, typer.Option(help="The column of names.")] = "label",
    alias_column: Annotated[list[str] | None, typer.Option(help="A column of other names; may be repeated.")] = None,
    alias_separator: Annotated[str, typer.Option(help="The separator of aliases within a cell.")] = "|",
    entity_type: Annotated[str | None, typer.Option("--type", help="PER, ORG, LOC or MISC, for all rows.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook that has several tables.")] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of a text file.")] = "utf-8",
    catalogue: Annotated[
        bool | None, typer.Option("--catalogue/--wikidata", help="The id space. By default, inferred from the ids.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Skip invalid rows instead of failing.")
    ] = False,
) -> None:
    """Add a file as a source, or replace the source of that name. A running service reloads it immediately."""
    from qa4ie_linker.importers import FileLayout, derive_source_name, read_entries
    from qa4ie_linker.importers.row_errors import RowErrors
    from qa4ie_linker.importers.rows import normalize_column_name

    layout = FileLayout(
        id_column=normalize_column_name(id_column),
        label_column=normalize_column_name(label_column),
        alias_columns=tuple(map(normalize_column_name, alias_column or ["aliases"])),
        separator=alias_separator,
        type=entity_type,
        sheet=sheet,
        encoding=encoding,
    )
    row_errors = RowErrors(skip_bad_rows=skip_bad_rows)
    with _create_progress_bar() as progress:
        task = progress.add_task("Reading", total=file.stat().st_size if file.is_file() else None)

        def read_rows() -> Iterable[tuple[int, Entry]]:
            yield from read_entries(
                file, layout, row_errors.add, lambda completed: progress.update(task, completed=completed)
            )
            progress.remove_task(task)
            progress.add_task("Sorting", total=None)

        summary = _add_source(
            derive_source_name(file) if name is None else name, read_rows(), row_errors, catalogue=catalogue
        )
    typer.echo(summary)


@app.command("pull")
def pull_wikidata(
    contact: Annotated[str, typer.Option(help="Your e-mail or web address, which Wikimedia asks of every client.")],
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many entities to fetch.")] = 500_000,
    endpoint: Annotated[str, typer.Option(help="A SPARQL endpoint of Wikidata.")] = "https://qlever.dev/api/wikidata",
    name: Annotated[str, typer.Option(help="The source to add or replace.")] = "wikidata",
) -> None:
    """Fetch the most popular Wikidata entities. If interrupted, the same command resumes."""
    from importlib.metadata import version

    import httpx

    from qa4ie_linker import KnowledgeBaseError
    from qa4ie_linker.importers.pull import WikidataPull
    from qa4ie_linker.importers.row_errors import RowErrors
    from qa4ie_linker.importers.sparql import SparqlEndpoint

    if not (contact.strip() and contact.isascii() and contact.isprintable()):
        raise KnowledgeBaseError("--contact must be an e-mail or web address, in ASCII.")
    headers = {"User-Agent": f"qa4ie/{version('qa4ie')} ({contact})"}
    with httpx.Client(headers=headers, timeout=90) as client, _create_progress_bar() as progress:
        task = progress.add_task("Fetching", total=count)
        job = WikidataPull(SparqlEndpoint(endpoint, client), _open_linker().directory)
        rows = job.fetch_entries(count, lambda completed: progress.update(task, completed=completed))
        summary = _add_source(name, rows, RowErrors(), catalogue=False)
    job.clear_cache()
    typer.echo(summary)


@app.command("list")
def list_sources() -> None:
    """Show the sources in use."""
    sources = _open_linker().list_sources()
    width = max([len("source"), *(len(source.name) for source in sources)])
    typer.echo(f"{'source':{width}}  {'entries':>11}  kb_source")
    for source in sources:
        typer.echo(f"{source.name:{width}}  {source.error or f'{source.size:11,}  {source.id_space}'}")


@app.command("remove")
def remove_source(name: Annotated[str, typer.Argument(help="A source that `qa4ie kb list` shows.")]) -> None:
    """Remove a source."""
    _open_linker().remove_source(name)
    typer.echo(f"Removed {name}.")


@app.command()
def restore_starter() -> None:
    """Restore the starter table after `qa4ie kb remove starter`."""
    _open_linker().restore_starter()
    typer.echo("The starter table is in use.")


def _open_linker() -> Linker:
    from qa4ie.core.settings import Settings
    from qa4ie_linker import Linker

    return Linker(Settings().data_dir)


def _create_progress_bar() -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def _add_source(name: str, rows: Iterable[tuple[int, Entry]], row_errors: RowErrors, *, catalogue: bool | None) -> str:
    linker = _open_linker()
    verb = "Replaced" if any(source.name == name for source in linker.list_sources()) else "Added"
    source = linker.add_source(name, rows, row_errors, catalogue=catalogue)
    kind = "Wikidata source" if source.id_space == "wikidata" else "catalogue"
    skipped = f"\nRows skipped: {row_errors.count:,}\n{row_errors}" if row_errors.count else ""
    return f"{verb} the {kind} {name}: {source.size:,} {'entry' if source.size == 1 else 'entries'}.{skipped}"
