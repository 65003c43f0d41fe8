"""`qa4ie entities`: searches and corrects stored entities."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from qa4ie.cli.facts import Note
from qa4ie.cli.relations import Cursor, Limit, open_fact_store, print_result

if TYPE_CHECKING:
    from qa4ie.schemas.graph import EntitySummary

app = typer.Typer(help="Search, merge, split, rename and link stored entities.", no_args_is_help=True)

Key = Annotated[str, typer.Argument(help="A key or a knowledge base's id.")]


@app.command("search")
def search_entities(
    query: Annotated[str | None, typer.Argument(help="A name or its start. Without it, all are listed.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """Find entities and their keys by prefix or near spelling."""
    with open_fact_store() as store:
        page = store.search_entities(query, limit=limit, cursor=cursor)
    _print_entities(page, page["entities"], page["next"])


@app.command("show")
def show_entity(key: Key) -> None:
    """Show an entity, followed by its namesakes."""
    with open_fact_store() as store:
        entity = store.get_entity(key)
    _print_entities(entity, [entity, *entity["namesakes"]])


@app.command("merge")
def merge_entities(keys: Annotated[list[str], typer.Argument(help="Two or more keys.")], note: Note = None) -> None:
    """Merge entities, and show the one that remains."""
    with open_fact_store() as store:
        entity = store.merge_entities(keys, note=note)
    _print_entities(entity, [entity])


@app.command("split")
def split_entity(
    key: Key, documents: Annotated[list[str], typer.Argument(help="Document ids.")], note: Note = None
) -> None:
    """Move the mentions that some documents have of an entity to a new entity, and show that."""
    with open_fact_store() as store:
        entity = store.split_entity(key, documents, note=note)
    _print_entities(entity, [entity])


@app.command("rename")
def rename_entity(key: Key, name: str, note: Note = None) -> None:
    """Set an entity's name."""
    with open_fact_store() as store:
        entity = store.update_entity(key, name=name, note=note)
    _print_entities(entity, [entity])


@app.command("link")
def link_entity(key: Key, kb_id: str, note: Note = None) -> None:
    """Link an entity to a knowledge base's entry."""
    with open_fact_store() as store:
        entity = store.update_entity(key, kb_id=kb_id, note=note)
    _print_entities(entity, [entity])


@app.command("unlink")
def unlink_entity(key: Key, note: Note = None) -> None:
    """Remove an entity's link."""
    with open_fact_store() as store:
        entity = store.update_entity(key, kb_id=None, note=note)
    _print_entities(entity, [entity])


def _print_entities(result: object, entities: Sequence[EntitySummary], cursor: str | None = None) -> None:
    rows = ((e["key"], e["name"], e["custom_type"] or e["type"], e["document_count"]) for e in entities)
    print_result(result, ("key", "name", "type", "documents"), rows, cursor)
