import bz2
import csv
import gzip
import json
import lzma
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from qa4ie_linker import KnowledgeBaseError
from qa4ie_linker.importers import FileLayout, read_entries
from qa4ie_linker.types import Entry

VALID_CSV = 'id,label,aliases,type\n007,"Müller, Söhne",MS|Müller,ORG\n7,XR-200,,misc\n'
ENTRIES = [Entry("007", "Müller, Söhne", ("MS", "Müller"), type="ORG"), Entry("7", "XR-200", type="MISC")]
OBJECTS = [
    {"id": "007", "label": "Müller, Söhne", "aliases": ["MS", "Müller"], "type": "ORG"},
    {"id": 7, "label": "XR-200", "aliases": None, "type": "MISC"},
]


def read_file(path, **layout):
    errors = []
    rows = list(read_entries(path, FileLayout(**layout), lambda *error: errors.append(error)))
    return [entry for _, entry in rows], dict(errors)


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", VALID_CSV),
        ("A.CSV", "\ufeff" + VALID_CSV.replace("\n", "\r\n")),
        ("a.csv", VALID_CSV.replace("\n", "\r")),
        (
            "a.csv",
            "Suppliers, May;;;\n;;;\n ID ;Name;Aliases;TYPE;\n007;Müller, Söhne;MS | Müller;org\n;;;\n\n7;XR-200;;MISC",
        ),
        ("a.tsv", "label\tid\ttype\taliases\nMüller,\u00a0Söhne \t007\tORG\tMS|Müller\nXR-200\t7\tMISC\n"),
        ("a.csv.gz", gzip.compress(VALID_CSV.encode())),
        ("a.csv.bz2", bz2.compress(VALID_CSV.encode())),
        ("a.csv.xz", lzma.compress(VALID_CSV.encode())),
        ("a.jsonl", "\n\n".join(map(json.dumps, OBJECTS))),
        ("a.json", json.dumps(OBJECTS)),
        ("a.json.gz", gzip.compress(json.dumps(OBJECTS, indent=2).encode())),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_all_formats_give_the_same_entries(write_file, name, content):
    assert read_file(write_file(name, content)) == (ENTRIES, {})


def test_layout_overrides_column_names(write_file):
    path = write_file("a.csv", "Part No,Title,Short,Old name\n1,Quillon,QR; Quill,Quilon\n".encode("cp1252"))
    layout = {"id_column": "part_no", "label_column": "title", "alias_columns": ("short", "old_name")}
    entries, _ = read_file(path, **layout, separator=";", type="org", encoding="cp1252")
    assert entries == [Entry("1", "Quillon", ("QR", "Quill", "Quilon"), type="ORG")]


def test_workbook_preserves_leading_zeros(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Firms")
    for row in (["Suppliers"], [], ["ID", "Label", "Aliases", "Type"], [7, "Müller, Söhne", "MS|Müller", "ORG"], []):
        sheet.append(row)
    sheet.append([7, "XR-200", None, "MISC"])
    sheet.append([date(2020, 3, 1), "MAR-1"])
    sheet["A4"].number_format = "000"
    workbook.save(tmp_path / "a.xlsx")
    entries, errors = read_file(tmp_path / "a.xlsx")
    assert (entries, list(errors)) == (ENTRIES, [7])

    workbook.create_sheet("Old").append(["id", "label"])
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(KnowledgeBaseError, match="--sheet"):
        read_file(tmp_path / "a.xlsx")
    assert read_file(tmp_path / "a.xlsx", sheet="Firms")[0] == ENTRIES


def test_bad_rows_are_reported_with_their_lines(write_file):
    rows = [
        "Title",
        "id,label,popularity,same_as",
        '1,"Two',
        'lines"',
        ",No id",
        "3,Acme, Inc,1,Q1",
        '4,A,"1,5"',
        "5,B,,42",
    ]
    entries, errors = read_file(write_file("a.csv", "\n".join([*rows, '6,"Open', "7,Swallowed"])))
    assert entries == [Entry("1", "Two lines")]
    expected = {5: "missing id", 6: "5 cells", 7: "popularity is '1,5'", 8: "same_as", 9: "lines through 10"}
    assert errors.keys() == expected.keys()
    assert all(expected[line] in errors[line] for line in expected)


def test_bad_json_lines_are_reported_with_their_lines(write_file):
    lines = [
        '{"id": "1"',
        "[1]",
        '{"id": "2", "label": {}}',
        '{"id": "3", "label": "\\ud800"}',
        '{"id": 4, "label": "A"}',
    ]
    entries, errors = read_file(write_file("a.jsonl", "\n".join(lines)))
    assert (entries, list(errors)) == ([Entry("4", "A")], [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "sku;title\n1;A\n", r"\['sku', 'title'\].*--id-column"),
        ("a.csv", "id,label,ID\n1,A,2\n", "'id' twice"),
        ("a.csv", "", "empty"),
        ("a.csv", VALID_CSV.encode("cp1252"), "--encoding"),
        ("a.csv", VALID_CSV.encode("utf-16"), "--encoding"),
        ("a.csv.gz", gzip.compress(VALID_CSV.encode())[:-12], "Cannot read"),
        ("a.xlsx", VALID_CSV, "not an Excel workbook"),
        ("a.json", '{\n"id": ', "not JSON"),
        ("a.pdf", "", "Cannot determine the format"),
    ],
    ids=range(9),
)
def test_unreadable_file_error_names_the_cause(write_file, name, content, message):
    with pytest.raises(KnowledgeBaseError, match=message):
        read_file(write_file(name, content))


def test_control_characters_are_replaced(write_file):
    assert read_file(write_file("a.csv", "id,label\n1,Acme\x1b[2J\n"))[0][0].label == "Acme [2J"


def build_statement(value, rank="normal"):
    return {"rank": rank, "mainsnak": {"datavalue": {"value": value}} if value else {}}


def build_item(item_id, labels, classes=(), **fields):
    labels = {language: {"value": label} for language, label in labels.items()}
    return {"type": "item", "id": item_id, "labels": labels, "claims": {"P31": list(classes)}} | fields


def test_wikidata_dump_is_converted_to_entries(write_file):
    country = build_item(
        "Q1",
        {"mul": "Ruritanie", "en": "Ruritania"},
        aliases={"en": [{"value": "RU"}], "mul": [{"value": "Rur"}], "de": [{"value": "Ruritanien"}]},
        descriptions={"en": {"value": "a country"}},
        sitelinks={"enwiki": {"title": "Ruritania (country)"}, "dewiki": {"title": "Ruritanien"}},
        claims={
            "P31": [build_statement({"id": "Q5"}), build_statement({"id": "Q6256"}, "preferred")],
            "P1549": [
                build_statement({"text": "Ruritanian", "language": "en"}),
                build_statement({"text": "x", "language": "de"}),
            ],
        },
    )
    old_classes = [
        build_statement({"numeric-id": 5}),
        build_statement(None),
        build_statement({"id": "Q515"}, "deprecated"),
    ]
    entities = [
        country,
        build_item("Q2", {"mul": "Ada Brenner"}, old_classes, aliases=[], descriptions=[], sitelinks=[]),
        build_item("Q3", {"de": "Nur Deutsch"}),
        build_item("Q4", {"en": "Mercury"}, [build_statement({"id": "Q4167410"})]),
        build_item("P5", {"en": "a property"}, type="property"),
    ]
    expected = [
        Entry(
            "Q1",
            "Ruritania",
            ("Ruritanie", "RU", "Rur", "Ruritanian"),
            "a country",
            "LOC",
            ("Q6256",),
            2,
            "Ruritania (country)",
        ),
        Entry("Q2", "Ada Brenner", type="PER", classes=("Q5",)),
    ]
    dump = "[\n" + ",\n".join(map(json.dumps, entities)) + "\n]\n"
    assert read_file(write_file("dump.json.bz2", bz2.compress(dump.encode()))) == (expected, {})
    assert read_file(write_file("Q1.json", json.dumps(country, indent=1))) == (expected[:1], {})
    assert read_file(write_file("api.json", json.dumps({"entities": {"Q1": country}}))) == (expected[:1], {})


CELL_STRATEGY = st.text(st.sampled_from("ab0é,;\"'| =-"), max_size=8).map(lambda text: " ".join(f"x{text}".split()))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(CELL_STRATEGY, CELL_STRATEGY), max_size=5), st.sampled_from(",;\t"))
def test_csv_round_trip(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "drawn.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "label"), *rows])
    assert read_file(path) == ([Entry(*row) for row in rows], {})


def test_large_dump_with_invalid_first_line_is_not_loaded_into_memory(write_file, monkeypatch):
    monkeypatch.setattr(sys.modules["qa4ie_linker.importers.json_rows"], "MAX_DOCUMENT_LENGTH", 50)
    with pytest.raises(KnowledgeBaseError, match="Line 2 is not a JSON object"):
        read_file(write_file("dump.json", '[\n{"id": \n' + ",\n".join(map(json.dumps, OBJECTS)) + "\n]"))


def test_tsv_cell_may_start_with_a_quotation_mark(tmp_path):
    path = tmp_path / "songs.tsv"
    path.write_text('id\tlabel\n1\t"Heroes" (live)\n2\t"Open\n3\tClosed\n')
    entries = read_entries(path, FileLayout(), lambda line, message: pytest.fail(message))
    assert [(line, entry.label) for line, entry in entries] == [(2, '"Heroes" (live)'), (3, '"Open'), (4, "Closed")]
