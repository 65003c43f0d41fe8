"""JSON Lines and CSV exporters, with one line per fact. CSV repeats a fact for each of its periods."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import to_json

from qa4ie.exporters.facts import (
    QUALIFIER_COLUMNS,
    SOURCE_COLUMNS,
    STATUS_COLUMNS,
    get_qualifier_cells,
    get_status_cells,
    get_top_source_cells,
    list_statements,
)
from qa4ie.schemas.facts import StoredFact

_COLUMNS = (
    *("subject", "relation", "object", "value", "unit", "confidence", "calibrated"),
    *("subject_key", "subject_type", "relation_id", "object_key", "object_type", "source_count", *SOURCE_COLUMNS),
    *(*QUALIFIER_COLUMNS, *STATUS_COLUMNS, "subject_custom_type", "object_custom_type"),
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_BYTE_ORDER_MARK = "\ufeff"  # Excel needs it to detect UTF-8


class _PassthroughWriter:
    """A file-like object that makes `csv.writer.writerow` return the formatted line."""

    def write(self, line: str) -> str:
        return line


def format_csv_line(cells: Iterable[Any]) -> str:
    line: str = csv.writer(_PassthroughWriter()).writerow(cells)
    return line


def serialize_json_lines(facts: Iterable[StoredFact]) -> Iterator[str]:
    return (f"{to_json(fact).decode()}\n" for fact in facts)


def serialize_csv(facts: Iterable[StoredFact]) -> Iterator[str]:
    yield _BYTE_ORDER_MARK + format_csv_line(_COLUMNS)
    # Always quote text, so that a spreadsheet that splits on semicolons cannot find a formula inside a cell.
    writer = csv.writer(_PassthroughWriter(), quoting=csv.QUOTE_NONNUMERIC)
    for fact in facts:
        subject, relation, object_ = fact["subject"], fact["relation"], fact["object"]
        cells = (
            *(subject["name"], relation["label"], object_["name"], object_["value"], object_["unit"]),
            *(fact["confidence"], "false" if "calibrated" in fact else "true"),
            *(subject["key"], subject["type"], relation["id"], object_["key"], object_["type"]),
            fact["source_count"],
        )
        last_cells = *get_status_cells(fact), subject["custom_type"], object_["custom_type"]
        for qualifiers in list_statements(fact):
            row = *cells, *get_top_source_cells(fact, qualifiers), *get_qualifier_cells(qualifiers), *last_cells
            yield writer.writerow([f"'{cell}" if type(cell) is str and _FORMULA.match(cell) else cell for cell in row])
