import pytest

from tests.service.converters.factories import layout_lines, make_pdf

LINES = [
    "The inspectors spent three weeks at the plant and",
    "were told by the foreman that its first owner, Iva",
    "Kral, had sold the whole business in 1994 to Tessin",
    "Holding, a company that is based in the city of",
    "Lugano and that has never published its accounts.",
]
PARAGRAPH = " ".join(LINES)
COLUMNS = [
    ["Iva Kral is an engineer who", "was born in Brno and now", "works for Verro Glass in", "the town of Tarnow."],
    ["Jon Berg is a lawyer who", "was born in Oslo. He joined", "Tessin Holding in the", "spring of 2011."],
    ["Uma Rao is a banker who", "was born in Pune and has", "lived in Lugano for the", "last ten years."],
]


@pytest.mark.parametrize("line_count", [2, 3, 4])
@pytest.mark.parametrize(
    ("footer", "header"),
    [
        (layout_lines(["4 Report of the inspectors, at", "page 19."], y=90, size=8, spacing=10), []),
        ([], [(72, 760, 10, "Chapter Two: The Sale")]),
        ([(72, 40, 10, "Confidential draft")], layout_lines(["Glass Inquiry", "Second Report"], y=770)),
    ],
    ids=["footnote", "header", "footer and two-line header"],
)
def test_notes_and_headers_do_not_interrupt_a_sentence(read_document, line_count, footer, header):
    first_page = layout_lines(["It began in May, when the ministry sent a letter.", *LINES[:line_count]], y=200)
    second_page = layout_lines([*LINES[line_count:], "The ministry has not yet replied to the findings.", "It may."])

    request = read_document(make_pdf(first_page + footer, header + second_page), "a.pdf").request

    assert PARAGRAPH in request["text"]
    for lines, page_text in (
        (footer, request["text"][: request["pages"][1]]),
        (header, request["text"][request["pages"][1] :]),
    ):
        assert all(line[3] in page_text for line in lines)


def test_running_header_with_a_long_page_number_is_removed(read_blocks):
    pages = [
        [(72, 760, 10, f"{47698 + index} Official Gazette"), *layout_lines(lines)]
        for index, lines in enumerate([LINES[:2], LINES[2:]])
    ]

    assert read_blocks(make_pdf(*pages), "a.pdf") == ["47698 Official Gazette", PARAGRAPH]


@pytest.mark.parametrize("x", [30, 500], ids=["left", "right"])
@pytest.mark.parametrize("is_interleaved", [True, False])
def test_line_numbers_are_removed(read_blocks, x, is_interleaved):
    numbers, lines = layout_lines(map(str, range(8, 13)), x=x, spacing=24), layout_lines(LINES, spacing=24)
    page = sorted(numbers + lines, key=lambda line: (-line[1], line[0])) if is_interleaved else numbers + lines

    assert read_blocks(make_pdf(page), "a.pdf") == [PARAGRAPH]


@pytest.mark.parametrize("column_count", [2, 3])
def test_columns_drawn_line_by_line_are_read_in_order(read_blocks, column_count):
    columns = [layout_lines(lines, x=72 + 200 * index) for index, lines in enumerate(COLUMNS[:column_count])]
    title = (72, 740, 14, "The people who bought and sold Verro Glass")

    blocks = read_blocks(make_pdf([title, *(line for row in zip(*columns, strict=True) for line in row)]), "a.pdf")

    assert blocks == [title[3], *map(" ".join, COLUMNS[:column_count])]


@pytest.mark.parametrize(
    "rows",
    [
        [["1", "Iva Kral", "Brno"], ["2", "Jon Berg", "Oslo"], ["3", "Uma Rao", "Pune"]],
        [[str(2019 + index), f"The company opened plant {name}"] for index, name in enumerate("ABC")],
        [[f"Bank of North {name}", f"Head office in {name} Town"] for name in ("Alba", "Bree", "Cork")],
    ],
    ids=["ranks", "years", "long cells"],
)
def test_table_is_not_mistaken_for_numbered_lines_or_columns(read_blocks, rows):
    page = [(72 + 200 * x, 700 - 14 * y, 10, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]

    assert read_blocks(make_pdf(page), "a.pdf") == ["; ".join(row) + "." for row in rows]


def test_footnote_number_does_not_join_a_name(read_blocks):
    page = [*layout_lines(LINES), (72, 90, 8, "4Iva Kral was born in Brno.")]

    assert read_blocks(make_pdf(page), "a.pdf") == [PARAGRAPH, "4 Iva Kral was born in Brno."]


def test_scale_above_a_table_applies_to_its_cells(read_blocks):
    rows = [["Company", "Revenue"], ["Verro Glass", "48.2"], ["Tessin", "310"]]
    cells = [(72 + 200 * x, 700 - 14 * y, 10, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]

    blocks = read_blocks(make_pdf([(72, 730, 10, "Table 1 (in millions of dollars)"), *cells]), "a.pdf")

    assert blocks[1:] == ["Company: Verro Glass; Revenue: $48.2 million.", "Company: Tessin; Revenue: $310 million."]
