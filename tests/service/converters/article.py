"""One article in every input format. LibreOffice generates the DOCX and the PDF."""

import shutil
import subprocess
import textwrap

TITLE = "Marie Curie and the Quillon letters"
PARAGRAPHS = [
    "Marie Curie was born in Warsaw on 7 November 1867. She moved to Paris, where she married Pierre Curie, and she "
    "signed many of her letters as Marie Skłodowska-Curie. The Polish-born physicist won the Nobel Prize in Physics.",
    "Ada Brenner founded Quillon Mills in 1999. The company is based in Leeds, and it keeps “the Curie letters” in its "
    "archive, beside the papers of its co-founder Tomas Lindqvist, who was born in Gothenburg and studied in Uppsala.",
]
HEADING = "People in the archive"
ITEMS = ["Hugo Marsh", "Clara Voss was born in Vienna", "Ines Prado"]
HEADER = ["Name", "Birthplace", "Employer"]
ROWS = [["Omar Haddad", "Tunis", "Siemens"], ["Lena Fischer", "", "Airbus"], ["Paul Okafor", "Lagos", "Quillon Mills"]]
ROW_BLOCKS = [
    "Name: Omar Haddad; Birthplace: Tunis; Employer: Siemens.",
    "Name: Lena Fischer; Employer: Airbus.",
    "Name: Paul Okafor; Birthplace: Lagos; Employer: Quillon Mills.",
]
ENDING = "The archive opened in 2004."
BLOCKS = [TITLE, *PARAGRAPHS, HEADING, *ITEMS, *ROW_BLOCKS, ENDING]
TEXT = "\n\n".join(BLOCKS)

MARKDOWN = "\n".join(
    [
        f"---\nlayout: post\n---\n# {TITLE}",
        *(textwrap.fill(paragraph, 70, break_on_hyphens=False) + "\n" for paragraph in PARAGRAPHS),
        f"## {HEADING}",
        *(f"- {item}" for item in ITEMS),
        "",
        *(f"| {' | '.join(row)} |" for row in (HEADER, ["---"] * 3, *ROWS)),
        f"\n{ENDING}",
    ]
).replace("Warsaw", "[**Warsaw**](warsaw.md)")

BODY = (
    f"<h1>{TITLE}</h1>{''.join(f'<p>{paragraph}</p>' for paragraph in PARAGRAPHS)}<h2>{HEADING}</h2>"
    f"<ul>{''.join(f'<li>{item}</li>' for item in ITEMS)}</ul>"
    f"<table width='100%'><tr><th>{'</th><th>'.join(HEADER)}</th></tr>"
    + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in ROWS)
    + f"</table><p>{ENDING}</p>"
)
WEB_PAGE = f"""<!doctype html><meta charset="utf-8"><title>The Daily Quill</title><style>p {{ color: red }}</style>
<header><a href="/">The Daily Quill</a><nav><a href="/world">World</a></nav></header>
<div class="cookie-banner">Bob Stone was born in Oslo.</div>
<article>{BODY}<script>document.write("Eve Hall was born in Rome.")</script></article>
<aside><h3>Most read</h3><p>Tim Lowe was born in Cork.</p></aside><footer>© Quill Media, London</footer>"""


def has_libreoffice():
    return shutil.which("soffice") is not None


def convert_with_libreoffice(directory, target_format, *sources):
    """Convert each of `sources` to `target_format`, writing the results to `directory`."""
    profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", target_format, "--outdir", directory, *sources]
    subprocess.run(command, check=True, capture_output=True, timeout=300)


def make_flat_document(paragraphs, *, columns=1, table=()):
    """Return flat ODT XML for justified text on small pages, with a running header and page numbers."""
    namespaces = {"office": "office", "text": "text", "style": "style", "table": "table", "fo": "xsl-fo-compatible"}
    declarations = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for prefix, name in namespaces.items()
    )
    rows = [
        "<table:table-row>"
        + "".join(f'<table:table-cell><text:p text:style-name="C">{cell}</text:p></table:table-cell>' for cell in row)
        + "</table:table-row>"
        for row in table
    ]
    table_xml = table and (
        f'<table:table><table:table-column table:number-columns-repeated="{len(table[0])}"/>'
        f"<table:table-header-rows>{rows[0]}</table:table-header-rows>{''.join(rows[1:])}</table:table>"
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {declarations} office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:style style:name="P" style:family="paragraph">
<style:paragraph-properties fo:text-align="justify" fo:margin-bottom="3mm"/></style:style>
<style:style style:name="C" style:family="paragraph">
<style:paragraph-properties fo:margin="1.5mm"/></style:style></office:styles>
<office:automatic-styles><style:page-layout style:name="L">
<style:page-layout-properties fo:page-width="{90 * columns}mm" fo:page-height="110mm" fo:margin="10mm">
<style:columns fo:column-count="{columns}" fo:column-gap="8mm"/></style:page-layout-properties>
<style:header-style><style:header-footer-properties fo:margin-bottom="6mm"/></style:header-style>
<style:footer-style><style:header-footer-properties fo:margin-top="6mm"/></style:footer-style>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="L">
<style:header><text:p>Annual Review 2026</text:p></style:header>
<style:footer><text:p>Page <text:page-number text:select-page="current"/></text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text>{"".join(f'<text:p text:style-name="P">{text}</text:p>' for text in paragraphs)}
{table_xml or ""}</office:text></office:body></office:document>"""
