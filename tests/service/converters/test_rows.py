import io
import json
from datetime import datetime

import pytest

from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions, RowIdRegistry
from tests.service.converters.factories import make_csv, make_workbook


def read_rows(content, name, **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return list(InputFile(file, name, "", FileOptions(**options)).read_rows("a", RowIdRegistry()))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Ren&eacute; D&#39;Arcy of M&amp;S", "René D'Arcy of M&S"),
        ("<p>Iva <b>Kral</b></p><p>Marks &amp; Co <iva@example.org></p>", "Iva Kral\n\nMarks & Co <iva@example.org>"),
        ("<i>One</i>.\n\nTwo.", "One.\n\nTwo."),
        ("R&D; a < b > c,  ?x=1&copy=2 &notes; <b", "R&D; a < b > c,  ?x=1&copy=2 &notes; <b"),
    ],
)
def test_html_in_a_cell_is_converted(cell, expected):
    assert [row.request["text"] for row in read_rows(make_csv([["text"], [cell]]), "a.csv")] == [expected]


def test_json_request_keeps_its_text_because_offsets_refer_to_it():
    content = json.dumps({"text": "M&amp;S"})

    assert read_rows(content, "a.jsonl")[0].request["text"] == "M&amp;S"
    assert read_rows(content, "a.jsonl", text_columns=("text",))[0].request["text"] == "M&S"


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_array_named_jsonl_is_read(indent, encoding):
    content = json.dumps([{"text": "One."}, {"text": "Two."}], indent=indent).encode(encoding)

    assert [row.request["text"] for row in read_rows(content, "a.jsonl")] == ["One.", "Two."]


@pytest.mark.parametrize(
    ("value", "expected", "warning_codes"),
    [
        ("2024-03-05", "2024-03-05", []),
        (" 2024-03-05T23:00:00Z", "2024-03-05", []),
        (2024, "2024", []),
        ("", None, []),
        (None, None, []),
        ("03/05/2024", None, ["invalid-date"]),
        ("2024-02-30", None, ["invalid-date"]),
    ],
)
def test_date_column_becomes_the_document_date(value, expected, warning_codes):
    for name, content in {
        "a.csv": make_csv([["text", "Date"], ["One.", value]]),
        "a.jsonl": json.dumps({"text": "One.", "date": value}),
    }.items():
        [row] = read_rows(content, name)

        assert row.request.get("date") == expected
        assert row.build_request({"date": "1999"})["date"] == (expected or "1999")
        assert [warning["code"] for warning in row.warnings] == warning_codes


def test_workbook_date_cell_becomes_the_document_date():
    [row] = read_rows(make_workbook([["text", "date"], ["One.", datetime(2024, 3, 5, 9, 30)]]), "a.xlsx")

    assert row.request["date"] == "2024-03-05"
