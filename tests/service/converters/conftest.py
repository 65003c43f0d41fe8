import codecs
import io
import json
import re
import textwrap

import pytest

from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions
from tests.service.converters import article


@pytest.fixture(scope="session")
def read_document():
    def read_file(content, name, **options):
        content = content.encode() if isinstance(content, str) else content
        return InputFile(io.BytesIO(content), name, "", FileOptions(**options)).read_document()

    return read_file


@pytest.fixture(scope="session")
def read_blocks(read_document):
    return lambda *file, **options: read_document(*file, **options).request["text"].split("\n\n")


@pytest.fixture(scope="session")
def fixture_directory(tmp_path_factory):
    """A directory with the article in each format, and PDFs with difficult layouts."""
    if not article.has_libreoffice():
        pytest.skip("LibreOffice is not installed; .ci/tools installs it")
    directory = tmp_path_factory.mktemp("converted")
    source = directory / "source" / "article.html"
    source.parent.mkdir()
    source.write_text(f'<meta charset="utf-8">{article.BODY}', "utf-8")
    note = "<text:note-body><text:p>Or in York.</text:p></text:note-body>"
    note = f'<text:note text:note-class="footnote">{note}</text:note>'
    source.with_name("note.fodt").write_text(article.make_flat_document([f"Born in{note} Leeds."]), "utf-8")
    article.convert_with_libreoffice(directory, "docx:MS Word 2007 XML", *source.parent.iterdir())

    # Soft hyphens in long words make many lines end mid-word.
    breakable = [re.sub(r"(?<=[A-Za-z][a-z]{2})(?=[a-z]{3}\b)", "\u00ad", text) for text in article.PARAGRAPHS] * 6
    layouts = {
        "narrow": article.make_flat_document(breakable),
        "columns": article.make_flat_document(breakable, columns=2),
        "table": article.make_flat_document([], table=[article.HEADER, *article.ROWS * 6]),
    }
    for name, content in layouts.items():
        (directory / f"{name}.fodt").write_text(content, "utf-8")
    article.convert_with_libreoffice(directory, "pdf", directory / "article.docx", *directory.glob("*.fodt"))
    encryption_options = {
        "EncryptFile": {"type": "boolean", "value": "true"},
        "DocumentOpenPassword": {"type": "string", "value": "x"},
    }
    (directory / "locked.txt").write_text("Secret")
    article.convert_with_libreoffice(
        directory, f"pdf:writer_pdf_Export:{json.dumps(encryption_options)}", directory / "locked.txt"
    )

    wrapped = "\n\n".join(textwrap.fill(block, 72, break_on_hyphens=False) for block in article.BLOCKS)
    (directory / "article.txt").write_text(article.TEXT, "utf-8")
    (directory / "windows.txt").write_bytes(codecs.BOM_UTF8 + wrapped.replace("\n", "\r\n").encode())
    (directory / "unicode.txt").write_bytes(wrapped.replace("\n", "\r\n").encode("utf-16"))
    (directory / "article.md").write_text(article.MARKDOWN, "utf-8")
    (directory / "article.html").write_text(article.WEB_PAGE, "utf-8")
    return directory
