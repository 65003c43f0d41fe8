import io
import re
import zipfile

import pytest
from docx import Document
from docx.enum.style import WD_STYLE_TYPE

from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions, RowIdRegistry
from tests.service.converters.factories import make_docx, make_run, make_workbook


def convert_to_strict(content):
    namespace = rb"http://schemas.openxmlformats.org/(officeDocument|wordprocessingml|spreadsheetml|drawingml)/2006/"
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as parts, zipfile.ZipFile(file, "w") as archive:
        for name in parts.namelist():
            archive.writestr(name, re.sub(namespace, rb"http://purl.oclc.org/ooxml/\1/", parts.read(name)))
    return file.getvalue()


def test_strict_open_xml_is_read(read_blocks):
    workbook = io.BytesIO(convert_to_strict(make_workbook([["text"], ["In Brno."]])))

    [row] = InputFile(workbook, "a.xlsx", "", FileOptions()).read_rows("a", RowIdRegistry())

    assert row.request["text"] == "In Brno."
    assert read_blocks(convert_to_strict(make_docx(f"<w:p>{make_run('In Brno.')}</w:p>")), "a.docx") == ["In Brno."]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (
            '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Oslo"/><w:listEntry w:val="&lt;Brno"/></w:ddList>',
            "<Brno",
        ),
        ('<w:ddList><w:listEntry w:val="Oslo"/><w:listEntry w:val="Brno"/></w:ddList>', "Oslo"),
        ('<w:ddList><w:result w:val="9"/><w:listEntry w:val="Oslo"/></w:ddList>', ""),
        ('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>', "☒"),
        ('<w:checkBox><w:default w:val="0"/></w:checkBox>', "☐"),
    ],
)
def test_form_field_value_is_read(read_blocks, field, expected):
    control = f"<w:r><w:fldChar><w:ffData>{field}</w:ffData></w:fldChar></w:r>"
    placeholder = (
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{make_run('Choose')}</w:sdtContent></w:sdt>"
    )

    assert read_blocks(make_docx(f"<w:p>{make_run('City:')}{control}{placeholder}</w:p>"), "a.docx") == [
        f"City:{expected}"
    ]


def test_note_mark_raised_by_a_style_is_removed(read_document):
    document, file = Document(), io.BytesIO()
    document.styles.add_style("Mark", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.add_paragraph("It has 820").add_run("7", style="Mark")
    document.save(file)

    assert read_document(file.getvalue(), "a.docx").request == {"text": "It has 820"}  # the creation time is no date
