import io

import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.core import limits
from qa4ie.core.errors import InputError
from tests.service.converters import article
from tests.service.converters.factories import make_pdf_from_operations

RUNNING_HEADER = "Annual Review 2026"


def serialize_pdf(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def append_scanned_page(document):
    page, image = document.new_page(200, 200), pdfium.PdfImage.new(document)
    image.set_bitmap(pdfium.PdfBitmap.new_native(20, 20, pdfium.raw.FPDFBitmap_BGR))
    page.insert_obj(image)
    page.gen_content()
    return serialize_pdf(document)


def make_pdf_from_lines(*lines, matrix=(1, 0, 0, 1, 72, 700), rotation=0):
    """Return a one-page PDF with exactly these lines."""
    return make_pdf_from_operations(
        f"14 TL {' '.join(map(str, matrix))} Tm " + " ".join(f"({line}) Tj T*" for line in lines), rotation
    )


@pytest.mark.parametrize("name", ["narrow.pdf", "columns.pdf"])
def test_text_is_joined_across_hyphens_lines_columns_and_pages(fixture_directory, read_document, name):
    with pdfium.PdfDocument(fixture_directory / name) as document:
        raw = [page.get_textpage().get_text_range() for page in document]
    assert len(raw) > 2
    assert "\ufffe" in "".join(raw), "some line must end in a hyphen"

    request = read_document((fixture_directory / name).read_bytes(), name).request

    assert request["text"].split() == " ".join([RUNNING_HEADER, *article.PARAGRAPHS * 6]).split()
    assert all(block.endswith(".") for block in request["text"].split("\n\n")[1:])
    for start, page in zip(request["pages"][1:], raw[1:], strict=True):
        assert request["text"][start:].startswith(page.removeprefix(RUNNING_HEADER).split()[0][:3])


def test_multi_page_table_keeps_its_headers(fixture_directory, read_document):
    request = read_document((fixture_directory / "table.pdf").read_bytes(), "table.pdf").request

    assert len(request["pages"]) > 1
    # A page break splits some rows between "Lena" and "Fischer".
    rows = request["text"].replace("\n\nFischer", "").replace("Lena;", "Lena Fischer;").split("\n\n")
    assert rows == [RUNNING_HEADER, *article.ROW_BLOCKS * 6]


def test_evidence_has_a_page_number_in_response_and_store(fixture_directory, start_service):
    client, document = start_service(), pdfium.PdfDocument.new()
    document.new_page(100, 100)
    document.import_pages(pdfium.PdfDocument(fixture_directory / "article.pdf"))

    response = client.post("/extract", files={"file": ("a.pdf", serialize_pdf(document))}).json()
    stored = client.get("/relations/Warsaw").json()["facts"]

    assert {passage["page"] for triple in response["triples"] for passage in triple["evidence"]} == {2}
    assert stored[0]["sources"][0]["evidence"][0]["page"] == 2


@pytest.mark.parametrize(
    ("ending", "start", "joined"),
    [
        ("War-", "saw", "Warsaw"),
        ("Sklodowska-", "Curie", "Sklodowska-Curie"),
        ("Polish-", "born", "Polish-born"),
        ("co-", "founder", "co-founder"),
        ("co-", "lours", "colours"),
        ("1914-", "1918", "1914-1918"),
        ("UNES-", "CO", "UNESCO"),
        ("Marie", "Curie", "Marie Curie"),
    ],
)
def test_line_end_hyphenation_is_resolved(read_blocks, ending, start, joined):
    pdf = make_pdf_from_lines(f"This is a full line that ends in {ending}", f"{start} and goes on.")

    assert read_blocks(pdf, "a.pdf") == [f"This is a full line that ends in {joined} and goes on."]


@pytest.mark.parametrize(
    ("rotation", "matrix"), [(0, (1, 0, 0, 1)), (90, (0, 1, -1, 0)), (180, (-1, 0, 0, -1)), (270, (0, -1, 1, 0))]
)
def test_short_lines_are_separate_blocks_at_any_page_rotation(read_blocks, rotation, matrix):
    lines = "Hugo Marsh", "Clara Voss", "Ada Brenner was born in the city of", "Leeds in 1961."

    assert read_blocks(make_pdf_from_lines(*lines, matrix=(*matrix, 400, 400), rotation=rotation), "a.pdf") == [
        *lines[:2],
        " ".join(lines[2:]),
    ]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 8)), min_size=1, max_size=16, unique=True), st.booleans())
def test_every_word_is_preserved_in_any_layout(read_blocks, positions, is_in_rows):
    positions = sorted(positions, key=lambda position: position[::-1]) if is_in_rows else positions
    words = [f"w{column}x{row}" for column, row in positions]
    operations = (f"1 0 0 1 {50 + c * 90} {700 - r * 20} Tm (w{c}x{r}) Tj" for c, r in positions)

    text = " ".join(read_blocks(make_pdf_from_operations(" ".join(operations)), "a.pdf"))

    assert [word for word in words if word not in text] == []


def test_scanned_page_produces_a_warning(fixture_directory, client):
    pdf = append_scanned_page(pdfium.PdfDocument(fixture_directory / "article.pdf"))

    [warning] = client.post("/extract?store=false", files={"file": ("a.pdf", pdf)}).json()["warnings"]

    assert warning["code"] == "scanned-pages"
    assert warning["detail"].endswith(": 2.")


def test_unreadable_pdf_error_states_the_cause(fixture_directory, read_document, monkeypatch):
    for content, expected_message in [
        (append_scanned_page(pdfium.PdfDocument.new()), "scan.*OCR"),
        ((fixture_directory / "locked.pdf").read_bytes(), "password-protected"),
        ((fixture_directory / "article.pdf").read_bytes()[:500], "corrupt"),
        (b"<html>Not found</html>", "corrupt"),
    ]:
        with pytest.raises(InputError, match=expected_message):
            read_document(content, "a.pdf")
    monkeypatch.setattr(limits, "MAX_PDF_PAGES", 2)
    with pytest.raises(InputError, match="the limit is 2"):
        read_document((fixture_directory / "narrow.pdf").read_bytes(), "a.pdf")
