import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qa4ie.cli.options import (
    EXIT_PARTIAL_FAILURE,
    Inferred,
    Inverses,
    Model,
    Output,
    OutputFormat,
    Provenance,
    Threshold,
    load_settings,
    resolve_output_format,
)
from qa4ie.cli.ray_option import RayAddress
from qa4ie.converters.detection import InputFormat
from qa4ie.converters.types import FileOptions
from qa4ie.core.errors import SetupError
from qa4ie.exporters.formats import export_facts

if TYPE_CHECKING:
    from qa4ie.batch.local import LocalJob
    from qa4ie.batch.remote import RemoteJob
    from qa4ie.cli.inputs import InputItem
    from qa4ie.cli.terminal import ProgressReporter
    from qa4ie.schemas.response import Response


def _input_option(help_: str, **kwargs: Any) -> Any:
    return typer.Option(help=help_, rich_help_panel="Reading files", **kwargs)


def extract_documents(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Text, Markdown, HTML, PDF, DOCX, CSV, XLSX, JSON Lines, directories, or - for standard input."
        ),
    ],
    threshold: Threshold = None,
    relation: Annotated[
        list[str] | None,
        typer.Option(
            "--relation", "--relations", help="Extract only this id, label, or new relation as JSON; may be repeated."
        ),
    ] = None,
    subject: Annotated[
        list[str] | None,
        typer.Option("--subject", "--subjects", help="Extract only facts about this name; may be repeated."),
    ] = None,
    entity_type: Annotated[
        list[str] | None,
        typer.Option(
            "--entity-type",
            "--entity-types",
            help="A custom type to find: ID=LABEL, JSON or a saved id; may be repeated.",
        ),
    ] = None,
    date: Annotated[
        str | None, typer.Option(help="The documents' ISO 8601 date, which resolves 'on Thursday' and 'last year'.")
    ] = None,
    inverses: Inverses = False,
    inferred: Inferred = False,
    model: Model = None,
    metadata: Annotated[str | None, typer.Option(help="A JSON object to store with each document.")] = None,
    store: Annotated[bool, typer.Option(help="Store the facts, and skip documents that are stored unchanged.")] = True,
    url: Annotated[str | None, typer.Option(help="The URL of a running service to send the documents to.")] = None,
    ray: RayAddress = None,
    input_format: Annotated[
        InputFormat | None,
        _input_option(f"One of {', '.join(InputFormat)}, overriding the file extension.", metavar="FORMAT"),
    ] = None,
    encoding: Annotated[str | None, _input_option("For files that are not UTF-8 and declare no encoding.")] = None,
    text_column: Annotated[
        list[str] | None, _input_option("A row's text, by default in `text`; may be repeated.")
    ] = None,
    id_column: Annotated[str | None, _input_option("A row's id, by default in `id`.")] = None,
    metadata_column: Annotated[
        list[str] | None, _input_option("A column to store with each row; may be repeated.")
    ] = None,
    sheet: Annotated[str | None, _input_option("The sheet of a workbook that has several tables.")] = None,
    collection: Annotated[str | None, _input_option("The namespace of row ids. Defaults to the file.")] = None,
    format_: OutputFormat = None,
    output: Output = None,
    provenance: Provenance = True,
) -> None:
    """Extract the facts of documents: a table on a terminal, else one JSON response per line.

    qa4ie extract report.pdf

    qa4ie extract articles/ --relation "founded by" --relation P159 > responses.jsonl

    qa4ie extract news.csv --text-column body --no-store -o facts.ttl

    qa4ie extract trial.txt --entity-type "drug=drug or chemical" --date 2024-03-15
    """
    from pydantic_core import to_json

    from qa4ie.api.arguments import parse_relation_arguments
    from qa4ie.cli.inputs import find_input_files, read_input_documents
    from qa4ie.cli.table import print_facts
    from qa4ie.cli.terminal import ProgressReporter, write_output
    from qa4ie.exporters.facts import convert_responses
    from qa4ie.schemas.arguments import parse_entity_type_arguments
    from qa4ie.schemas.validation import parse_json

    if output and output.resolve() in {path.resolve() for path in paths}:
        raise SetupError(f"{output} is also an input. Write to another file.")
    format_ = resolve_output_format(format_, output)
    if not any(str(path) == "-" or path.exists() for path in paths):  # fail before the model loads
        raise SetupError(f"{paths[0]}: No such file or directory.")
    request_fields = {
        "threshold": threshold,
        "relations": relation and parse_relation_arguments(relation),
        "entity_types": entity_type and parse_entity_type_arguments(entity_type),
        "date": date,
        "subjects": subject,
        "metadata": None if metadata is None else parse_json(metadata),
        "inverses": True if inverses else None,
        "inferred": True if inferred else None,
        "store": None if store else False,
    }
    options = {name: value for name, value in request_fields.items() if value is not None}
    file_options = FileOptions.from_arguments(
        input_format=input_format,
        encoding=encoding,
        text_column=text_column,
        id_column=id_column,
        metadata_column=metadata_column,
        sheet=sheet,
        collection=collection,
    )
    job = _create_job(url, ray, model)
    job.validate_options(options)

    shows_tables = sys.stdout.isatty() and not (format_ or output)
    show_bar = shows_tables or bool(output) or not sys.stdout.isatty()
    with ProgressReporter("documents", has_total=True, show_bar=show_bar) as reporter:
        files = find_input_files(paths, reporter.log_failure, reporter.log)
        documents = read_input_documents(files, file_options, reporter.log_failure)
        responses = _run_job(job, documents, options, reporter)
        if shows_tables:
            for location, response in responses:
                print_facts(location, response["triples"])
        elif format_:
            facts = convert_responses(response for _, response in responses)
            write_output(export_facts(facts, format_, provenance=provenance), output)
        else:
            write_output((to_json(response) + b"\n" for _, response in responses), output)
    raise typer.Exit(EXIT_PARTIAL_FAILURE if reporter.failure_count else 0)


def _run_job(
    job: LocalJob | RemoteJob, documents: Iterator[InputItem], options: dict[str, Any], reporter: ProgressReporter
) -> Iterator[tuple[str, Response]]:
    has_responses = False
    for result in job.run((item, item.document.build_request(options)) for item in documents):
        item = result.tag
        reporter.advance(item.progress_fraction)
        if isinstance(result.response, str):
            reporter.log_failure(item.location, result.response)
            continue
        response = item.document.complete_response(result.response)
        for warning in response["warnings"]:
            reporter.log(item.location, f"warning: {warning['detail']}")
        has_responses = True
        yield item.location, response
    if not has_responses:
        raise typer.Exit(EXIT_PARTIAL_FAILURE)  # exit before an empty output file replaces the previous one


def _create_job(url: str | None, ray: str | None, model: str | None) -> LocalJob | RemoteJob:
    if url and model:
        raise SetupError("Give --url or --model, not both: the service uses its own reader.")
    if url and ray:
        raise SetupError("Give --url or --ray, not both.")
    if url:
        from qa4ie.batch.remote import RemoteJob

        return RemoteJob(url, load_settings(None))
    from qa4ie.batch.local import LocalJob

    return LocalJob.load(load_settings(model), ray)
