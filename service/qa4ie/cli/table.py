"""Shows facts on a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table

from qa4ie.cli.terminal import escape_control_characters
from qa4ie.exporters.facts import list_statements
from qa4ie.schemas.facts import Node, StoredFact
from qa4ie.schemas.response import EntityRef, Qualifiers, Triple


def print_facts(title: str, facts: Sequence[Triple | StoredFact], sources: Sequence[str] = ()) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    table = Table("subject", "relation", "object", Column("confidence", justify="right"), box=None, header_style="dim")
    has_qualifiers = any(list_statements(fact) != [{}] for fact in facts)
    if has_qualifiers:
        table.add_column("qualifiers")
    if sources:
        table.add_column("source", overflow="fold")
    for index, fact in enumerate(facts):
        confidence = f"{'~' * ('calibrated' in fact)}{fact['confidence']:.2f}{'?' * ('inferred' in fact)}"
        cells = format_entity(fact["subject"]), fact["relation"]["label"], format_entity(fact["object"]), confidence
        qualifiers = ["; ".join(map(format_qualifiers, list_statements(fact)))] * has_qualifiers
        table.add_row(*map(escape_control_characters, (*cells, *qualifiers, *sources[index : index + 1])))
    console.print(escape_control_characters(title), style="bold")
    console.print(table if facts else " No facts.")
    if any("calibrated" in fact for fact in facts):
        console.print(" ~ is not calibrated: it ranks answers but is not a probability.", style="dim")
    if any("inferred" in fact for fact in facts):
        console.print(" ? is inferred: the text suggests the fact but does not state it.", style="dim")


def format_qualifiers(qualifiers: Qualifiers) -> str:
    """Returns, for example, "former, from 2014, until 2019-03" or "2023-05-04, 80,000,000 USD"."""
    amount = qualifiers.get("amount")
    parts = (
        "former" in qualifiers and "former",
        "start_time" in qualifiers and f"from {qualifiers['start_time']}",
        "end_time" in qualifiers and f"until {qualifiers['end_time']}",
        qualifiers.get("point_in_time"),
        amount and f"{amount['value']:,} {amount['unit'] or ''}".strip(),
    )
    return ", ".join(part for part in parts if isinstance(part, str))


def format_entity(entity: EntityRef | Node) -> str:
    identifier = entity["kb_id"] or entity["value"]
    return (
        entity["name"]
        if identifier is None or str(identifier) == entity["name"]
        else f"{entity['name']} ({identifier})"
    )
