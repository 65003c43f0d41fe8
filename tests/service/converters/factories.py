"""Builds small HTML, DOCX, PDF, CSV and XLSX files."""

import csv
import io
import zipfile

import pypdfium2 as pdfium
from docx import Document
from openpyxl import Workbook


def make_html_table(*rows):
    return f"<table>{''.join(f'<tr>{row}' for row in rows)}</table>"


def make_docx(body):
    """Return python-docx's default document with `body` inserted."""
    empty, file = io.BytesIO(), io.BytesIO()
    Document().save(empty)
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in parts.namelist():
            archive.writestr(name, parts.read(name).replace(b"<w:body>", f"<w:body>{body}".encode()))
    return file.getvalue()


def make_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def make_docx_table(*rows):
    """Each cell is its text, or its text and its properties."""
    cells = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    rendered_rows = [
        "".join(f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p>{make_run(text)}</w:p></w:tc>" for text, properties in row)
        for row in cells
    ]
    return f"<w:tbl><w:tr>{'</w:tr><w:tr>'.join(rendered_rows)}</w:tr></w:tbl>"


def make_pdf_from_operations(operations, rotation=0):
    stream = f"BT /F 12 Tf {operations} ET"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        f"3 0 obj<</Type/Page/Rotate {rotation}/Parent 2 0 R/MediaBox[0 0 800 800]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(stream)}>>stream\n{stream}\nendstream endobj\ntrailer<</Root 1 0 R>>"
    )


def make_pdf(*pages):
    """Each page is a list of (x, y, font size, text), in drawing order."""
    document, file = pdfium.PdfDocument.new(), io.BytesIO()
    for page in pages:
        operations = " ".join(f"/F {size} Tf 1 0 0 1 {x} {y} Tm ({text}) Tj" for x, y, size, text in page)
        document.import_pages(pdfium.PdfDocument(make_pdf_from_operations(operations).encode()))
    document.save(file)
    return file.getvalue()


def layout_lines(lines, *, x=72, y=700, size=10, spacing=12):
    return [(x, y - index * spacing, size, line) for index, line in enumerate(lines)]


def make_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def make_workbook(rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()
