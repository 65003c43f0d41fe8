"""Builds a benchmark from dumps or from labelled documents."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from qa4ie.core.errors import SetupError
from qa4ie.tools.dataset_builder.articles import build_rows_from_pages
from qa4ie.tools.dataset_builder.datasets import read_rows, write_splits
from qa4ie.tools.dataset_builder.dbpedia import read_relation_map, read_statements, read_triples
from qa4ie.tools.dataset_builder.documents import build_rows_from_documents
from qa4ie.tools.dataset_builder.dumps import Dump
from qa4ie.tools.dataset_builder.rules import FilterRules, StepCounts
from qa4ie.tools.dataset_builder.staging import stage_directory
from qa4ie.tools.dataset_builder.tables import format_statistics, write_relations
from qa4ie.tools.dataset_builder.triple_database import TripleDatabase
from qa4ie.tools.dataset_builder.wikidata import read_items
from qa4ie.tools.dataset_builder.wikipedia import read_pages
from qa4ie_model.data.corpus import LabelledDocument, read_corpus, write_corpus


def build_from_dumps(
    output_directory: Path,
    rules: FilterRules,
    *,
    wikipedia: Sequence[Dump],
    wikidata: Sequence[Dump],
    dbpedia: Sequence[Dump],
    relation_map: Path,
) -> str:
    """Build a benchmark by joining Wikipedia articles with Wikidata and DBpedia triples.

    Args:
        output_directory: A new or empty directory.
        rules: Selects the triples and articles to keep.
        wikipedia: XML dumps of articles.
        wikidata: JSON dumps of entities.
        dbpedia: N-Triples dumps; may be empty.
        relation_map: A file that maps DBpedia predicates to Wikidata properties.

    Returns:
        The statistics, as Markdown.

    Raises:
        SetupError: An input is invalid, `output_directory` is in use, or no article satisfies `rules`.
    """
    relations, steps = read_relation_map(relation_map), StepCounts()
    _validate_dumps(wikipedia, read_pages, "Wikipedia articles")
    _validate_dumps(wikidata, read_items, "Wikidata entities with an English label")
    _validate_dumps(dbpedia, read_statements, "statements in N-Triples")
    try:
        with (
            stage_directory(output_directory) as directory,
            closing(TripleDatabase(directory.with_name("knowledge.sqlite"))) as triple_database,
        ):
            triple_database.add_wikidata(chain.from_iterable(map(read_items, wikidata)))
            triple_database.add_dbpedia(triple for dump in dbpedia for triple in read_triples(dump, relations))
            rows = build_rows_from_pages(chain.from_iterable(map(read_pages, wikipedia)), triple_database, rules, steps)
            return _write_benchmark(rows, rules, steps, triple_database.get_label, directory)
    except sqlite3.OperationalError as error:
        raise SetupError(f"Cannot write the temporary database next to {output_directory}: {error}.") from error


def build_from_documents(output_directory: Path, rules: FilterRules, files: Sequence[Path]) -> str:
    """Build a benchmark with one row per subject of each labelled document.

    Args:
        output_directory: A new or empty directory.
        rules: Selects the triples and documents to keep.
        files: Documents in DocRED or corpus format.

    Returns:
        The statistics, as Markdown.

    Raises:
        SetupError: `output_directory` is in use, or no document satisfies `rules`.
    """
    steps = StepCounts()
    with stage_directory(output_directory) as directory:
        rows = build_rows_from_documents(chain.from_iterable(map(read_corpus, files)), rules, steps)
        return _write_benchmark(rows, rules, steps, lambda _: None, directory)


def _validate_dumps(dumps: Sequence[Dump], read: Callable[[Dump], Iterable[object]], description: str) -> None:
    """Parse the first item of each dump, so that a wrong file fails before hours are spent on the others."""
    for dump in dumps:
        silent_dump = replace(dump, on_skip=dump.on_skip and (lambda *_: None), on_read=lambda _: None)
        if next(iter(read(silent_dump)), None) is None:
            raise SetupError(f"{dump.path} contains no {description}.")


def _write_benchmark(
    rows: Iterable[LabelledDocument],
    rules: FilterRules,
    steps: StepCounts,
    get_label: Callable[[str], str | None],
    directory: Path,
) -> str:
    corpus_path = directory / "all.jsonl"
    write_corpus(rows, corpus_path)
    if not corpus_path.stat().st_size:
        raise SetupError(_explain_empty_result(rules, steps))
    sizes = write_splits(corpus_path, directory)
    write_relations((row for _, row in read_rows(corpus_path)), sizes.relations, get_label, directory / "relations.tsv")
    table = format_statistics(steps, sizes)
    (directory / "statistics.md").write_text(table, encoding="utf-8")
    return table


def _explain_empty_result(rules: FilterRules, steps: StepCounts) -> str:
    if not steps.articles:
        return "No article's title is the English Wikipedia title of a Wikidata item, so nothing was built."
    hint = " Lower --min-triples." if steps.triples["after clipping"] else ""
    return f"No document has {rules.min_triples} or more triples, so nothing was built (triples: {steps}).{hint}"
