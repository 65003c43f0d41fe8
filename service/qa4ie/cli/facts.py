"""`qa4ie facts`: lists, reviews, adds and removes stored facts."""

from typing import Annotated, Literal

import typer

from qa4ie.cli.options import Inferred, Inverses, Relations, Threshold
from qa4ie.cli.relations import Cursor, Limit, ValidAt, open_fact_store, print_fact_result, print_json
from qa4ie.core.errors import SetupError

app = typer.Typer(help="List, review, add and remove stored facts.", no_args_is_help=True)

FactId = Annotated[str, typer.Argument(metavar="ID", help="A fact's id.")]
Note = Annotated[str | None, typer.Option(help="Why it is corrected.")]


@app.command("list")
def list_facts(
    entity: Annotated[str | None, typer.Option(help="Only facts about this key, id or name.")] = None,
    document: Annotated[str | None, typer.Option(help="Only facts of the document with this id.")] = None,
    relation: Relations = None,
    review: Annotated[
        Literal["accepted", "rejected", "unreviewed"] | None, typer.Option(help="By default, all but the rejected.")
    ] = None,
    valid_at: ValidAt = None,
    since: Annotated[str | None, typer.Option(help="Only facts last seen on or after this date.")] = None,
    until: Annotated[str | None, typer.Option(help="Only facts first seen on or before this date.")] = None,
    order: Annotated[
        Literal["stored", "confidence", "uncertainty"] | None,
        typer.Option(help="`uncertainty` is least confident first."),
    ] = None,
    threshold: Threshold = None,
    inferred: Inferred = False,
    inverses: Inverses = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List the facts that match the filters.

    qa4ie facts list --review unreviewed --order uncertainty
    """
    with open_fact_store() as store:
        page = store.list_facts(
            entity=entity,
            document=document,
            relation=relation,
            review=review,
            valid_at=valid_at,
            since=since,
            until=until,
            order=order,
            threshold=threshold,
            inferred=inferred,
            inverses=inverses,
            limit=limit,
            cursor=cursor,
        )
    print_fact_result(page, page["facts"], page["next"])


@app.command("show")
def show_fact(fact_id: FactId, threshold: Threshold = None, limit: Limit = 50, cursor: Cursor = None) -> None:
    """Print one fact with a page of its sources, as JSON."""
    with open_fact_store() as store:
        print_json(store.get_fact(fact_id, threshold=threshold, limit=limit, cursor=cursor))


@app.command("accept")
def accept_fact(fact_id: FactId, note: Note = None) -> None:
    """Accept a fact. It then has the confidence 1."""
    _review_fact(fact_id, "accepted", note)


@app.command("reject")
def reject_fact(fact_id: FactId, note: Note = None) -> None:
    """Reject a fact. It leaves every look-up and export."""
    _review_fact(fact_id, "rejected", note)


@app.command("unreview")
def remove_review(fact_id: FactId) -> None:
    """Remove a fact's review."""
    _review_fact(fact_id, None, None)


@app.command("add")
def add_fact(
    subject: Annotated[str, typer.Argument(help="A key or a knowledge base's id.")],
    relation: Annotated[str, typer.Argument(help="An id or label.")],
    object_key: Annotated[
        str | None, typer.Argument(metavar="[OBJECT]", help="A key or a knowledge base's id.")
    ] = None,
    number: Annotated[float | None, typer.Option(help="A number as the object.")] = None,
    unit: Annotated[str | None, typer.Option(help="The unit of --number.")] = None,
    value: Annotated[str | None, typer.Option(help="An ISO 8601 date or a word as the object.")] = None,
    qualifiers: Annotated[str, typer.Option(help='JSON, such as {"start_time": "2014"}.')] = "{}",
    document: Annotated[str | None, typer.Option(help="The document that states it, for the training corpus.")] = None,
    note: Note = None,
) -> None:
    """Add your own fact.

    qa4ie facts add Q7186 residence Q90 --qualifiers '{"start_time": "1891"}'

    qa4ie facts add Q270 population --number 1860000
    """
    from qa4ie.schemas.validation import parse_json

    if sum(given is not None for given in (object_key, number, value)) != 1:
        raise SetupError("Give exactly one of OBJECT, --number and --value.")
    object_ = {"value": number if value is None else value, "unit": unit} if object_key is None else object_key
    with open_fact_store() as store:
        fact = store.add_fact(
            subject, relation, object_, qualifiers=parse_json(qualifiers), document=document, note=note
        )
    print_fact_result(fact, [fact])


@app.command("delete")
def delete_fact(fact_id: FactId) -> None:
    """Remove a fact that you added."""
    with open_fact_store() as store:
        store.delete_fact(fact_id)
    typer.echo("The added fact is removed.", err=True)


def _review_fact(fact_id: str, review: Literal["accepted", "rejected"] | None, note: str | None) -> None:
    with open_fact_store() as store:
        fact = store.review_fact(fact_id, review, note=note)
    print_fact_result(fact, [fact])
