"""The statistics table and the relation table."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from qa4ie.tools.dataset_builder.datasets import DATASET_TYPES, LENGTHS, SPLITS, DatasetSizes
from qa4ie.tools.dataset_builder.rules import StepCounts
from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.labels import collect_relations


def format_statistics(steps: StepCounts, sizes: DatasetSizes) -> str:
    """Return the counts per step and per data set as Markdown tables."""
    by_step = [
        [step, f"{article_count:,}", f"{steps.triples[step]:,}"] for step, article_count in steps.articles.items()
    ]
    by_dataset = []
    for dataset_type in DATASET_TYPES:
        for name, lengths in [*((length.upper(), (length,)) for length in LENGTHS), ("total", LENGTHS)]:
            splits = [sum(sizes.rows[dataset_type, length, split] for length in lengths) for split in SPLITS]
            triples = sum(sizes.triples[dataset_type, length] for length in lengths)
            seq_count = sum(sizes.seq_triples[dataset_type, length] for length in lengths)
            counts = (f"{count:,}" for count in (sum(splits), *splits, triples, seq_count))
            by_dataset.append([f"{dataset_type.title()} {name}", *counts, f"{100 * seq_count / max(triples, 1):.2f}"])
    return "\n".join(
        [
            _format_markdown_table(["step", "documents", "triples"], by_step),
            _format_markdown_table(["data set", "rows", *SPLITS, "triples", "seq-triples", "% seq"], by_dataset),
            f"Relations: {len(sizes.relations):,}\n",
        ]
    )


def _format_markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first_width, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    separator = ["-" * first_width, *(":".rjust(width, "-") for width in widths)]
    lines = (
        [row[0].ljust(first_width), *map(str.rjust, row[1:], widths, strict=True)] for row in (header, separator, *rows)
    )
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def write_relations(
    rows: Iterable[LabelledDocument], counts: Counter[str], get_label: Callable[[str], str | None], path: Path
) -> None:
    """Write the relations in the format of the built-in table, by descending frequency."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["id", "label", "subjects", "objects", "triples"])
        for relation in sorted(collect_relations(rows, built_in_only=False), key=lambda relation: -counts[relation.id]):
            table.writerow(
                [
                    relation.id,
                    get_label(relation.id) or relation.label,
                    " ".join(relation.subjects),
                    " ".join(relation.objects),
                    counts[relation.id],
                ]
            )
