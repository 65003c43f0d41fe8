"""Commands that query the store. Each prints a table on a terminal, and otherwise the JSON of its HTTP route."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qa4ie.cli.options import Inferred, Inverses, Relations, Threshold
from qa4ie.core import limits

if TYPE_CHECKING:
    from qa4ie.fact_store import FactStore
    from qa4ie.schemas.facts import StoredFact

Entity = Annotated[str, typer.Argument(help="A name, a knowledge base's id, or a key.")]
Limit = Annotated[int, typer.Option(min=1, max=limits.MAX_PAGE_ITEMS, help="The maximum number of items.")]
Cursor = Annotated[str | None, typer.Option(help="Continue after the previous page.")]
ValidAt = Annotated[str | None, typer.Option(help="Omit the facts whose qualifiers exclude this ISO 8601 date.")]


def show_relations(
    entity: Entity,
    relation: Relations = None,
    direction: Annotated[
        Literal["out", "in", "both"], typer.Option(help="`out` has the entity as subject, `in` as object.")
    ] = "both",
    threshold: Threshold = None,
    inferred: Inferred = False,
    inverses: Inverses = False,
    valid_at: ValidAt = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """Show the stored facts about an entity: a table on a terminal, else the JSON of GET /relations.

    qa4ie relations "Marie Curie"

    qa4ie relations Q270 --relation "place of birth" --direction in
    """
    from qa4ie.cli.table import format_entity, print_facts

    with open_fact_store() as store:
        result = store.get_relations(
            entity,
            relation=relation,
            direction=direction,
            threshold=threshold,
            inferred=inferred,
            inverses=inverses,
            valid_at=valid_at,
            limit=limit,
            cursor=cursor,
        )
    if sys.stdout.isatty():
        title = ", ".join(map(format_entity, result["matches"]))
        print_facts(title, result["facts"], [_format_sources(fact) for fact in result["facts"]])
    else:
        print_json(result)
    if result["next"]:
        typer.echo("There are more facts. Raise --limit, or use `qa4ie export --entity` for all.", err=True)


def show_graph(
    entity: Entity,
    to: Annotated[str | None, typer.Option(help="Show the shortest paths to this entity.")] = None,
    depth: Annotated[int | None, typer.Option(help="The number of steps. Defaults to 1, or 4 with --to.")] = None,
    relation: Relations = None,
    threshold: Threshold = None,
    inferred: Inferred = False,
    valid_at: ValidAt = None,
    limit: Limit = 200,
) -> None:
    """Show an entity's neighbourhood, or the shortest paths between two entities.

    qa4ie graph "Marie Curie" --depth 2

    qa4ie graph "Pierre Curie" --to Warsaw
    """
    with open_fact_store() as store:
        result = store.get_graph(
            entity,
            to=to,
            depth=depth,
            relation=relation,
            threshold=threshold,
            inferred=inferred,
            valid_at=valid_at,
            limit=limit,
        )
    print_fact_result(result, result["facts"])
    if result["truncated"]:
        typer.echo("There are more facts. Raise --limit, or name a --relation.", err=True)


def show_documents(
    query: Annotated[str | None, typer.Argument(help="Words and quoted phrases. Without it, all are listed.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only documents that name the entity with this key.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List or search the stored documents.

    qa4ie documents 'Warsaw "Nobel Prize"'
    """
    with open_fact_store() as store:
        page = store.list_documents(query, entity=entity, limit=limit, cursor=cursor)
    rows = (
        (d["id"], d["date"] or d["stored_at"][:10], snippet["text"] if (snippet := d.get("snippet")) else "")
        for d in page["documents"]
    )
    print_result(page, ("id", "date", "match" if query else ""), rows, page["next"])


def show_changes(
    cursor: Annotated[
        str | None, typer.Option(help="From the previous output, or `now`. Omit it for all facts.")
    ] = None,
    threshold: Threshold = None,
    inferred: Inferred = False,
    limit: Limit = 1000,
) -> None:
    """Print the facts that were added, changed and removed, as the JSON of GET /changes.

    qa4ie changes --cursor "$(jq -r .cursor previous.json)"
    """
    with open_fact_store() as store:
        print_json(store.list_changes(cursor, threshold=threshold, inferred=inferred, limit=limit))


def open_fact_store() -> FactStore:
    from qa4ie.fact_store import open_store

    return open_store()


def print_json(result: object) -> None:
    from pydantic_core import to_json

    from qa4ie.cli.terminal import write_output

    write_output([to_json(result) + b"\n"])


def print_result(
    result: object, headings: Sequence[str], rows: Iterable[Sequence[object]], cursor: str | None = None
) -> None:
    """Prints `rows` on a terminal, and otherwise `result` as JSON. The first column is an id, so it is never cut."""
    from rich.console import Console
    from rich.table import Column, Table

    from qa4ie.cli.terminal import escape_control_characters

    if sys.stdout.isatty():
        table = Table(Column(headings[0], overflow="fold", min_width=22), *headings[1:], box=None, header_style="dim")
        for row in rows:
            table.add_row(*(escape_control_characters("" if cell is None else str(cell)) for cell in row))
        Console(markup=False, emoji=False, highlight=False).print(table if table.rows else " Nothing found.")
    else:
        print_json(result)
    if cursor:
        typer.echo(f"There are more. Add --cursor={cursor} for the next page.", err=True)


def print_fact_result(result: object, facts: Sequence[StoredFact], cursor: str | None = None) -> None:
    from qa4ie.cli.table import format_entity

    rows = (
        (
            f["id"],
            format_entity(f["subject"]),
            f["relation"]["label"],
            format_entity(f["object"]),
            _format_confidence(f),
        )
        for f in facts
    )
    print_result(result, ("id", "subject", "relation", "object", "confidence"), rows, cursor)


def _format_confidence(fact: StoredFact) -> str:
    return fact.get("review") or f"{'~' * ('calibrated' in fact)}{fact['confidence']:.2f}"


def _format_sources(fact: StoredFact) -> str:
    if not fact["sources"]:
        return "added"
    top_source = fact["sources"][0]
    page = next((f" p. {passage['page']}" for passage in top_source["evidence"] if "page" in passage), "")
    suffix = f" and {fact['source_count'] - 1:,} more" if fact["source_count"] > 1 else ""
    return f"{PurePath(top_source['document']).name}{page}{suffix}"
