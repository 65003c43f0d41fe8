"""Converts PDF to text, reconstructing paragraphs and tables from glyph positions."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import IO

import pypdfium2 as pdfium

from qa4ie.converters.pdf.blocks import assemble_text
from qa4ie.converters.pdf.columns import remove_line_numbers, reorder_columns
from qa4ie.converters.pdf.lines import Line, extract_lines
from qa4ie.converters.pdf.margins import remove_headers_and_footers
from qa4ie.converters.types import ConvertedText
from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.response import ResponseWarning

_PDFIUM_LOCK = threading.Lock()  # the library is not thread-safe
_MAX_SCAN_CHARACTERS = 40  # a scanned page may have this much text, such as a page number
_ENCRYPTION_ERRORS = pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY


def convert_pdf(file: IO[bytes]) -> ConvertedText:
    """Return the text of a PDF, its page offsets, and a warning for scanned pages.

    Raises:
        InputError: The PDF is encrypted or corrupt, exceeds a limit, or has no extractable text.
    """
    try:
        with _PDFIUM_LOCK, closing(pdfium.PdfDocument(file.read())) as document:
            extracted = list(_extract_pages(document))
    except pdfium.PdfiumError as error:
        encrypted = "The PDF is password-protected. Open it with its password, and save a copy without one."
        detail = (
            encrypted
            if error.err_code in _ENCRYPTION_ERRORS
            else "The PDF is corrupt or truncated. Obtain a complete copy."
        )
        raise InputError(ErrorCode.UNREADABLE_FILE, detail) from None
    pages = remove_headers_and_footers([remove_line_numbers(lines) for lines, _ in extracted])
    scanned_pages = [page_number for page_number, (_, is_scan) in enumerate(extracted, 1) if is_scan]
    if all(is_scan or not lines for lines, is_scan in extracted):
        detail = "The PDF has no text, as in a scan. Run it through OCR first, for example with ocrmypdf."
        raise InputError(ErrorCode.UNREADABLE_FILE, detail)
    text, page_offsets = assemble_text([reorder_columns(lines) for lines in pages])
    if text.count("\ufffd") * 4 > len(text):
        detail = "The PDF's fonts have no Unicode mapping. Run it through OCR first."
        raise InputError(ErrorCode.UNREADABLE_FILE, detail)
    return ConvertedText(text, page_offsets, (_make_scanned_pages_warning(scanned_pages),) if scanned_pages else ())


def _extract_pages(document: pdfium.PdfDocument) -> Iterator[tuple[list[Line], bool]]:
    """Yield the lines of each page, and whether the page is scanned."""
    if len(document) > limits.MAX_PDF_PAGES:
        detail = f"The PDF has {len(document):,} pages, and the limit is {limits.MAX_PDF_PAGES:,}. Split it."
        raise InputError(ErrorCode.TOO_LARGE, detail)
    character_count = 0
    for page_index in range(len(document)):
        with closing(document[page_index]) as page, closing(page.get_textpage()) as text_page:
            character_count += text_page.count_chars()
            if character_count > limits.MAX_TEXT_CHARACTERS:
                detail = f"The PDF exceeds the limit of {limits.MAX_TEXT_CHARACTERS:,} characters. Split it."
                raise InputError(ErrorCode.TOO_LARGE, detail)
            yield (
                extract_lines(text_page.raw, page_index),
                text_page.count_chars() <= _MAX_SCAN_CHARACTERS and _has_image(page),
            )


def _has_image(page: pdfium.PdfPage) -> bool:
    return any(True for _ in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))


def _make_scanned_pages_warning(page_numbers: Sequence[int]) -> ResponseWarning:
    page_list = ", ".join(map(str, page_numbers[:10])) + (
        f" and {len(page_numbers) - 10} more" if len(page_numbers) > 10 else ""
    )
    return {"code": "scanned-pages", "detail": f"These pages are images and require OCR: {page_list}."}
