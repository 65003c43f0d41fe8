"""Store maintenance commands."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qa4ie.cli.options import EXIT_PARTIAL_FAILURE, Model, load_settings
from qa4ie.core.errors import SetupError

if TYPE_CHECKING:
    from qa4ie.pipeline.ontology import Ontology
    from qa4ie.pipeline.result import ExtractionResult
    from qa4ie.store.backup import BackupSummary
    from qa4ie.store.records import Record


def relink_documents(model: Model = None) -> None:
    """Update the links of stored documents after the knowledge base has changed.

    qa4ie kb import products.csv && qa4ie relink
    """
    _reprocess_documents("kb", model, all_documents=False)


def reextract_documents(
    all_documents: Annotated[bool, typer.Option("--all", help="Every document, as after saving a relation.")] = False,
    model: Model = None,
) -> None:
    """Re-extract the stored documents that a different reader extracted. If interrupted, the same command resumes.

    qa4ie reextract --model runs/mine/reader
    """
    _reprocess_documents("model", model, all_documents=all_documents)


def back_up_store(file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Write the documents, corrections, ontology and knowledge bases to one file. The service may be running.

    qa4ie backup qa4ie-2027-01-04.zip
    """
    from qa4ie.core.settings import Settings
    from qa4ie.store.backup import write_backup
    from qa4ie.store.database import Database
    from qa4ie_linker import Linker

    settings = Settings()
    with closing(Database(settings)) as database:
        summary = write_backup(database, Linker(settings.data_dir).directory, file)
    typer.echo(f"Backed up {_format_backup_summary(summary)}.")


def restore_store(file: Annotated[Path, typer.Argument(help="A file that `qa4ie backup` wrote.")]) -> None:
    """Fill an empty store from a backup. The target may be SQLite or PostgreSQL, whatever the source was.

    QA4IE_DATABASE_URL=postgresql://qa4ie@localhost/qa4ie qa4ie restore qa4ie-2027-01-04.zip
    """
    from qa4ie.core.settings import Settings
    from qa4ie.store.backup import restore_backup
    from qa4ie.store.database import Database
    from qa4ie_linker import Linker

    settings = Settings()
    with closing(Database(settings)) as database:
        summary = restore_backup(database, Linker(settings.data_dir).directory, file)
    typer.echo(f"Restored {_format_backup_summary(summary)}.")


def prune_documents(
    before: Annotated[str | None, typer.Option(help="Only documents dated, or else stored, before this date.")] = None,
    collection: Annotated[str | None, typer.Option(help="Only the rows of this collection.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the documents without deleting them.")] = False,
) -> None:
    """Delete documents and their facts by date, by collection, or by both.

    qa4ie prune --before 2026-01-01 --dry-run
    """
    from qa4ie.cli.relations import open_fact_store
    from qa4ie.cli.terminal import escape_control_characters

    if before is None and collection is None:
        raise SetupError("Give --before, --collection or both.")
    with open_fact_store() as store:
        summary = store.prune_documents(before=before, collection=collection, dry_run=dry_run)
    typer.echo(f"Documents {'that would be deleted' if dry_run else 'deleted'}: {summary['document_count']:,}.")
    for document_id in summary["documents"]:
        typer.echo(f"  {escape_control_characters(document_id)}")
    if unlisted_count := summary["document_count"] - len(summary["documents"]):
        typer.echo(f"  and {unlisted_count:,} more")


def compact_store() -> None:
    """Rewrite the SQLite file without its free pages, which removes all traces of deleted documents.

    Writes are blocked meanwhile, and the disk needs space for two more copies of the file.
    """
    from qa4ie.core.settings import Settings
    from qa4ie.store.database import Database

    with closing(Database(Settings())) as database:
        database.compact()
    typer.echo("The store is compact.")


def warn_about_stale_links(_: object) -> None:
    """Runs after each `qa4ie kb` command, and warns if stored documents were linked with another version."""
    from qa4ie.core.settings import Settings
    from qa4ie.store import documents
    from qa4ie.store.database import Database
    from qa4ie_linker import KnowledgeBaseError, Linker

    settings = Settings()
    try:
        kb_version = Linker(settings.data_dir).snapshot().version
        with closing(Database(settings)) as database:
            stale_count = documents.count_documents(database, stale=("kb", kb_version))
    except (KnowledgeBaseError, SetupError) as error:
        typer.echo(f"Stored documents may need `qa4ie relink`. They could not be checked: {error}", err=True)
        return
    if stale_count:
        hint = "Their links may point to removed entries until you run `qa4ie relink`."
        typer.echo(f"Stored documents linked with an earlier knowledge base: {stale_count:,}. {hint}", err=True)


def _reprocess_documents(component: Literal["model", "kb"], model: str | None, *, all_documents: bool) -> None:
    """Updates the documents whose stored version of `component` is stale, or all of them if `all_documents` is set."""
    from rich.console import Console
    from rich.progress import track

    from qa4ie.batch.reprocessing import reextract_record, relink_record
    from qa4ie.pipeline.pipeline import Pipeline
    from qa4ie.store import documents
    from qa4ie.store.store import Store
    from qa4ie_model.devices import get_reader_concurrency
    from qa4ie_model.inference.threads import map_in_threads

    settings, console, counts = load_settings(model), Console(stderr=True), Counter[str]()
    pipeline = Pipeline.load(settings)
    with closing(Store(settings, pipeline.ontology)) as store:
        stale = None if all_documents else (component, pipeline.get_versions(pipeline.ontology)[component])
        records = documents.iterate_records(store.database, stale=stale)
        total = documents.count_documents(store.database, stale=stale)

        def extract_record(record: Record) -> tuple[Record, ExtractionResult | None, Ontology]:
            ontology = store.ontology_cache.get_current()
            return record, reextract_record(pipeline, record, ontology), ontology

        results = map_in_threads(extract_record, records, get_reader_concurrency(pipeline.reader.device))
        for record, result, ontology in track(
            results, "Extracting", total, console=console, transient=True, disable=not console.is_terminal
        ):
            if result is None and component == "model":
                counts["without_text"] += 1
            else:
                counts["updated"] += store.update_result(record, result or relink_record(pipeline, record), ontology)
    typer.echo(f"Documents {'relinked' if component == 'kb' else 're-extracted'}: {counts['updated']:,}.")
    if counts["without_text"]:
        typer.echo(
            f"Documents whose text is not stored: {counts['without_text']:,}. Extract them from source.", err=True
        )
        raise typer.Exit(EXIT_PARTIAL_FAILURE)


def _format_backup_summary(summary: BackupSummary) -> str:
    counts = {
        "document": summary.document_count,
        "saved relation": summary.relation_count,
        "knowledge base": summary.knowledge_base_count,
    }
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
