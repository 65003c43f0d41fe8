"""`qa4ie benchmark`: builds the paper's benchmark."""

from pathlib import Path
from typing import Annotated, Any

import typer

from qa4ie.core.errors import SetupError
from qa4ie.tools.dataset_builder.rules import FilterRules

app = typer.Typer(help="Build the paper's benchmark.", no_args_is_help=True)


def _dump_option(help_: str, *names: str, **kwargs: Any) -> Any:
    return typer.Option(*names, help=help_, rich_help_panel="Dumps, plain or compressed", **kwargs)


@app.command("build")
def build_benchmark(
    out: Annotated[Path, typer.Option(help="A new directory for the data sets.")],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Labelled documents instead of dumps: DocRED or the corpus format.")
    ] = None,
    min_triples: Annotated[
        int, typer.Option(min=1, help="Drop a document with fewer triples.")
    ] = FilterRules.min_triples,
    keep_multiple: Annotated[bool, typer.Option("--keep-multiple", help="Keep queries with several answers.")] = False,
    wikipedia: Annotated[list[Path] | None, _dump_option("Articles in XML; may be repeated.")] = None,
    wikidata: Annotated[list[Path] | None, _dump_option("Entities in JSON; may be repeated.")] = None,
    dbpedia: Annotated[list[Path] | None, _dump_option("More triples, in N-Triples; may be repeated.")] = None,
    relation_map: Annotated[
        Path | None, _dump_option("Lines such as `birthPlace P19`, replacing the built-in map.")
    ] = None,
    max_spread: Annotated[int | None, _dump_option("The maximum span of a seq answer, in words.", min=2)] = None,
    skip_bad_rows: Annotated[bool, _dump_option("Skip lines that cannot be parsed.", "--skip-bad-rows")] = False,
) -> None:
    """Make the Span and Seq data sets in three lengths, split each 5/1/5, and print their statistics.

    qa4ie benchmark build --wikipedia enwiki.xml.bz2 --wikidata all.json.gz --dbpedia objects.ttl.bz2 --out benchmark

    qa4ie benchmark build redocred-test.json --keep-multiple --out queries
    """
    from qa4ie.cli.terminal import ProgressReporter
    from qa4ie.tools.dataset_builder.build import build_from_documents, build_from_dumps
    from qa4ie.tools.dataset_builder.dbpedia import DEFAULT_RELATION_MAP
    from qa4ie.tools.dataset_builder.dumps import Dump

    rules = FilterRules(min_triples=min_triples, keep_multiple=keep_multiple, max_spread=max_spread)
    paths = [*(wikipedia or ()), *(wikidata or ()), *(dbpedia or ())]
    if files:
        if paths or relation_map or max_spread or skip_bad_rows:
            raise SetupError("Give either labelled FILES, or dumps and their options, not both.")
        typer.echo(build_from_documents(out, rules, files), nl=False)
        return
    if not (wikipedia and wikidata):
        raise SetupError("Give both --wikipedia and --wikidata, or labelled FILES.")
    if relation_map and not dbpedia:
        raise SetupError("--relation-map requires --dbpedia.")
    for path in paths:
        if not path.is_file():  # a dump is opened twice, which a pipe does not support
            raise SetupError(f"{path}: {'Not a regular file' if path.exists() else 'No such file or directory'}.")

    total_bytes = sum(path.stat().st_size for path in paths)
    with ProgressReporter("bytes", has_total=True) as reporter:

        def open_dumps(dump_paths: list[Path] | None) -> list[Dump]:
            on_skip = reporter.log if skip_bad_rows else None
            return [
                Dump(path, on_skip, lambda size: reporter.advance(size / total_bytes, size))
                for path in dump_paths or ()
            ]

        table = build_from_dumps(
            out,
            rules,
            wikipedia=open_dumps(wikipedia),
            wikidata=open_dumps(wikidata),
            dbpedia=open_dumps(dbpedia),
            relation_map=relation_map or DEFAULT_RELATION_MAP,
        )
    typer.echo(table, nl=False)
