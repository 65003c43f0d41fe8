import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import batched
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qa4ie.cli.options import (
    Inferred,
    Inverses,
    Output,
    OutputFormat,
    Provenance,
    Relations,
    Threshold,
    resolve_output_format,
)
from qa4ie.cli.relations import ValidAt
from qa4ie.exporters.formats import ExportFormat, export_facts

if TYPE_CHECKING:
    from qa4ie.cli.terminal import ProgressReporter
    from qa4ie.schemas.facts import StoredFact


def export_stored_facts(
    relation: Relations = None,
    entity: Annotated[str | None, typer.Option(help="Only facts about this id, key or name.")] = None,
    document: Annotated[str | None, typer.Option(help="Only facts of the document with this id.")] = None,
    review: Annotated[
        Literal["accepted", "rejected", "unreviewed"] | None, typer.Option(help="By default, all but the rejected.")
    ] = None,
    valid_at: ValidAt = None,
    since: Annotated[str | None, typer.Option(help="Only facts last seen on or after this date.")] = None,
    until: Annotated[str | None, typer.Option(help="Only facts first seen on or before this date.")] = None,
    threshold: Threshold = None,
    inferred: Inferred = False,
    inverses: Inverses = False,
    format_: OutputFormat = None,
    output: Output = None,
    provenance: Provenance = True,
) -> None:
    """Write the stored facts for another tool, by default as JSON Lines. The service may be running.

    qa4ie export -o facts.ttl

    qa4ie export --format csv --relation "founded by" --threshold 0.8 > founders.csv
    """
    from qa4ie.cli.terminal import ProgressReporter, write_output
    from qa4ie.core.settings import Settings
    from qa4ie.store.lookup import iterate_facts
    from qa4ie.store.store import Store
    from qa4ie_linker import Linker

    format_ = resolve_output_format(format_, output) or ExportFormat.JSONL
    settings = Settings()
    with closing(Store(settings)) as store:
        knowledge_base = Linker(settings.data_dir).snapshot()
        facts = iterate_facts(
            store,
            knowledge_base,
            relations=relation,
            threshold=threshold,
            entity=entity,
            document=document,
            review=review,
            valid_at=valid_at,
            since=since,
            until=until,
            inferred=inferred,
            inverses=inverses,
        )
        with ProgressReporter("facts", has_total=False, show_bar=bool(output) or not sys.stdout.isatty()) as reporter:
            write_output(export_facts(_track_progress(facts, reporter), format_, provenance=provenance), output)
    if not reporter.completed_count:
        reporter.log("qa4ie", "No stored fact matches. `qa4ie extract` stores facts.")
    elif output:
        reporter.log(str(output), f"facts written: {reporter.completed_count:,}.")


def _track_progress(facts: Iterable[StoredFact], reporter: ProgressReporter) -> Iterator[StoredFact]:
    for batch in batched(facts, 500, strict=False):
        reporter.advance(count=len(batch))
        yield from batch
