import io
import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions, RowIdRegistry
from qa4ie.core import limits
from tests.service.converters.factories import make_csv, make_workbook

CURIE, BRENNER = "Marie Curie was born in Warsaw.", "Ada Brenner was born in Leeds."
COLUMN_OPTIONS = {
    "text_column": "Body",
    "id_column": "Ref",
    "metadata_column": "Day",
    "collection": "news",
    "store": False,
}
ROWS = [["Ref", "Body", "Day"], ["007", CURIE, "2026-01-05"], ["b", BRENNER, "2026-01-06"]]


def upload_file(client, name, content, **query):
    return client.post("/extract", params=query, files={"file": (name, content)})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", make_csv(ROWS)),
        ("a.csv", make_csv([["Our news"], [], *ROWS, ["", "", ""]], ";").encode("utf-8-sig")),
        ("a.tsv", make_csv(ROWS, "\t").encode("utf-16")),
        ("a.xlsx", make_workbook([ROWS[0], *([*row[:2], datetime.fromisoformat(row[2])] for row in ROWS[1:])])),
        ("a.jsonl", "\r\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])),
        ("a.json", json.dumps([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]], indent=2)),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_each_row_is_a_document(client, extract, name, content):
    results = upload_file(client, name, content, **COLUMN_OPTIONS).json()["results"]

    assert [(r["id"], r["text"], r["metadata"]) for r in results] == [
        (f"news#{id_}", text, {"id": id_, "Day": day}) for id_, text, day in ROWS[1:]
    ]
    assert results[0]["triples"] == extract(CURIE)["triples"] != []


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30), max_size=4),
    st.sampled_from(",;\t"),
)
def test_cell_text_round_trips(cells, delimiter):
    texts = [f"x{cell}" for cell in ["x" * 200_000, *cells]]
    content = make_csv([["id", "text"], *enumerate(texts)], delimiter).encode()

    rows = InputFile(io.BytesIO(content), "a.csv", "", FileOptions()).read_rows("a", RowIdRegistry())

    assert [row.request["text"] for row in rows] == texts


def test_invalid_row_reports_its_line_without_failing_other_rows(client):
    rows = [{"id": 1, "text": CURIE}, {"id": 1, "text": BRENNER}, {"body": "x"}, {"text": "x", "threshold": 7}]
    content = "\n".join([*map(json.dumps, rows), "{broken", json.dumps({"text": BRENNER})])

    first, *failed, last = upload_file(client, "a.jsonl", content, store=False).json()["results"]

    assert (first["text"], last["text"]) == (CURIE, BRENNER)
    expected_messages = (
        "Line 2: An earlier row",
        "Line 3: The row has no 'text'",
        "Line 4: threshold",
        "Line 5: The row cannot",
    )
    assert all(
        row["error"]["detail"].startswith(expected_message)
        for row, expected_message in zip(failed, expected_messages, strict=True)
    )


def test_uploads_with_the_same_name_do_not_overwrite_each_other(start_service):
    client = start_service()
    for text in (CURIE, BRENNER):
        upload_file(client, "a.csv", make_csv([["id", "text"], [1, text]]))
        upload_file(client, "a.txt", text)

    assert len(client.get("/documents").json()["documents"]) == 4


def test_store_false_in_the_query_cannot_be_overridden(start_service):
    client = start_service()

    upload_file(client, "a.jsonl", json.dumps({"text": CURIE, "store": True}), store=False).raise_for_status()
    client.post("/extract?store=false", json={"text": CURIE}).raise_for_status()
    client.post("/extract/batch?store=false", json={"documents": [{"text": CURIE}]}).raise_for_status()
    form_response = client.post("/extract", data={"store": "false"}, files={"file": ("a.txt", CURIE)})

    assert "options in the query string" in form_response.json()["detail"]
    assert client.get("/documents").json()["documents"] == []


def test_query_parameters_match_json_body_options(client, extract):
    options = {"id": "n/1", "threshold": 0.2, "relations": ["P19", "spouse"], "subjects": ["marie curie"]}
    query = options | {"metadata": '{"a": 1}', "store": False}

    response = client.post("/extract", params=query, content=CURIE, headers={"Content-Type": "text/plain"}).json()

    assert response == extract(CURIE, metadata={"a": 1}, **options) | {"text": CURIE}


def test_content_type_charset_selects_the_encoding(client):
    headers = {"Content-Type": 'text/plain; charset="ISO-8859-1"'}

    assert client.post("/extract?store=false", content=b"Zo\xeb", headers=headers).json()["text"] == "Zoë"


@pytest.mark.parametrize(
    ("name", "content", "query", "status", "expected_message"),
    [
        ("a.csv", make_csv(ROWS), {}, 422, "['Ref', 'Body', 'Day']"),
        ("a.csv", make_csv(ROWS), COLUMN_OPTIONS | {"id_column": "key"}, 422, "no column 'key'"),
        ("a.csv", make_csv(ROWS), COLUMN_OPTIONS | {"id": "one"}, 422, "each row has its own id"),
        ("a.csv", "text\n", {}, 422, "no rows"),
        ("a.csv", "text\n" + "x\n" * (limits.MAX_BATCH_DOCUMENTS + 1), {}, 413, "more than 1,000 rows"),
        ("a.jsonl", "x\n" * 500, {}, 422, "is not JSONL"),
        ("a.xlsx", "x", {}, 422, "not a valid Excel workbook"),
        ("a.txt", "x" * (limits.MAX_TEXT_CHARACTERS + 1), {}, 413, "4,000,000 characters"),
        ("a.txt", CURIE, {"stor": False}, 422, "stor"),
        ("a.txt", CURIE, {"metadata": "{"}, 400, "not valid JSON"),
        ("a.exe", CURIE, {}, 415, ".exe"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_error_response_states_the_cause(client, name, content, query, status, expected_message):
    response = upload_file(client, name, content, **query)

    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert expected_message in response.json()["detail"]


@pytest.mark.parametrize(
    "content_type",
    ["multipart/form-data", "multipart/form-data; boundary=x", "application/x-www-form-urlencoded", "image/png"],
)
def test_body_with_wrong_content_type_is_rejected(client, content_type):
    response = client.post("/extract", content=json.dumps({"text": CURIE}), headers={"Content-Type": content_type})

    assert response.status_code in (415, 422)
