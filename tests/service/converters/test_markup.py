import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.pipeline.language import get_language_warnings
from tests.service.converters import article
from tests.service.converters.factories import make_docx, make_docx_table, make_html_table, make_run

FACT = "Ada Brenner was born in Leeds, and she founded Quillon Mills there in 1999."


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "<h1>One</h1>Two<div>Three<p>Four</div><ul><li>Five<li>Six</ul>",
            ["One", "Two", "Three", "Four", "Five", "Six"],
        ),
        ("<p>Ma<b>rie</b>\n <i>Cu</i>rie&nbsp;&amp; co", ["Marie Curie & co"]),
        ("Ada Brenner<br>Quillon Mills<br>was born<br>in Leeds", ["Ada Brenner", "Quillon Mills was born in Leeds"]),
        ("Warsaw<sup><a href='#n1'>[1]</a></sup>, 517 km<sup>2</sup>", ["Warsaw, 517 km2"]),
        ("Born in <del>Oslo</del>Leeds<span hidden>x</span><!-- y -->", ["Born in Leeds"]),
        ("<font>" * 3000 + "Deep", ["Deep"]),
        (f"<form><div class='sidebar-layout'><p>{FACT}</div><div class='sidebar'>Ads</div></form>", [FACT]),
        (f"<ul><li><a href=/>Home</a><li><a href=/a>About</a></ul><p>{FACT}", [FACT]),
        (f"<p>Menu<main><header><h1>Title</h1></header><p>{FACT}</main>", ["Title", FACT]),
        (f"<p>{FACT}<article>A teaser</article>", [FACT, "A teaser"]),
        (make_html_table("<th>Owner<th>Stake", "<td>Ada<td class=share>40%"), ["Owner: Ada; Stake: 40%."]),
        (make_html_table("<td>Name<td>Born in", "<td>Ada<td>Leeds"), ["Name: Ada; Born in: Leeds."]),
        (make_html_table("<th colspan=2>Ada", "<th>Born<td>1961<br>Leeds"), ["Ada", "Born: 1961, Leeds"]),
        (make_html_table("<td>Name<td>Ada", "<td>Born<td>1961"), ["Name: Ada", "Born: 1961"]),
        (
            make_html_table(
                "<th rowspan=2>Name<th colspan=2>Birth",
                "<th>year<th>place",
                "<td>Ada<td>1961<td rowspan=2>Leeds",
                "<td>Bo<td>1962",
            ),
            ["Name: Ada; Birth year: 1961; Birth place: Leeds.", "Name: Bo; Birth year: 1962; Birth place: Leeds."],
        ),
        (make_html_table("<th>A<th>B<th>C", "<td colspan=2>x<td>y"), ["A: x; C: y."]),
        (
            make_html_table("<td>1961<td>Ada<td>Leeds", "<td>1962<td>Bo<td>York"),
            ["1961; Ada; Leeds.", "1962; Bo; York."],
        ),
        (make_html_table(f"<td>Left<td>{f'<p>{FACT}' * 10}"), ["Left", *[FACT] * 10]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_html_is_split_into_blocks(read_blocks, markup, expected):
    assert read_blocks(markup, "a.html") == expected


@given(
    st.lists(st.text(st.characters(categories=["L", "Nd", "P", "S"]), min_size=1), min_size=1, max_size=6), st.data()
)
def test_block_text_round_trips(read_blocks, texts, data):
    tags = [data.draw(st.sampled_from(["p", "h2", "li", "div", "blockquote", "dd", "pre"])) for _ in texts]
    markup = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for tag, text in zip(tags, texts, strict=True))

    assert read_blocks(markup, "a.html") == texts


@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.booleans()), min_size=1, max_size=4),
        min_size=1,
        max_size=4,
    )
)
def test_last_row_cells_are_preserved_for_any_spans_and_headers(read_blocks, shape):
    rows = [
        "".join(
            f"<{'th' if head else 'td'} rowspan={r} colspan={c}>{'abcd'[y]}{'wxyz'[x]}q"
            for x, (r, c, head) in enumerate(row)
        )
        for y, row in enumerate(shape)
    ]

    text = " ".join(read_blocks(make_html_table(*rows), "a.html"))

    assert all(f"{'abcd'[y]}{'wxyz'[x]}q" in text for y in [len(shape) - 1] for x in range(len(shape[y])))


@pytest.mark.parametrize(
    ("content", "name", "encoding"),
    [
        ('<meta charset="ISO-8859-1"><p>“Zoë”'.encode("cp1252"), "a.html", None),
        (
            '<meta http-equiv="Content-Type" content="text/html; charset=macintosh">“Zoë”'.encode("mac-roman"),
            "a.htm",
            None,
        ),
        ('<meta charset="iso-8859-1">“Zoë”'.encode("utf-8-sig"), "a.html", None),
        ("<html>“Zoë”".encode("utf-16"), "", None),
        ("# “Zoë”\r\n".encode("utf-8-sig"), "A.MD", None),
        ("\ufeff“Zoë”".encode("utf-16-be"), "a.txt", "windows-1252"),
        ("“Zoë”".encode("cp1252"), "a.txt", "cp1252"),
    ],
)
def test_byte_order_mark_or_declaration_selects_the_encoding(read_blocks, content, name, encoding):
    assert read_blocks(content, name, encoding=encoding) == ["“Zoë”"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            f"<w:p>{make_run('In ')}<w:moveFrom>{make_run('Oslo')}</w:moveFrom>"
            f"<w:ins>{make_run('Leeds')}</w:ins></w:p>",
            ["In Leeds"],
        ),
        (
            f"<w:p>{make_run('In ')}{make_run('Oslo', '<w:vanish/>')}"
            f"<w:hyperlink>{make_run('&lt;b>')}</w:hyperlink></w:p>",
            ["In <b>"],
        ),
        (
            f"<w:sdt><w:sdtContent><w:p>{make_run('Jean')}<w:r><w:noBreakHyphen/></w:r>{make_run('Luc')}</w:p></w:sdtContent></w:sdt>",
            ["Jean-Luc"],
        ),
        (
            f"<w:p>{make_run('In ')}<w:r><w:txbxContent><w:p>{make_run('Box')}</w:p></w:txbxContent></w:r>"
            f"{make_run('Leeds')}</w:p>",
            ["In Leeds", "Box"],
        ),
        (
            make_docx_table(
                ["Name", "Year", "City"],
                ["Ada", "1961", ("Leeds", '<w:vMerge w:val="restart"/>')],
                [("Bo", '<w:gridSpan w:val="2"/>'), ("", "<w:vMerge/>")],
            ),
            ["Name: Ada; Year: 1961; City: Leeds.", "Name: Bo; City: Leeds."],
        ),
    ],
    ids=["tracked", "hidden", "control", "box", "merged"],
)
def test_docx_is_split_into_blocks(read_blocks, body, expected):
    assert read_blocks(make_docx(body), "a.docx") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\ntitle: Ada\n---\nBody.", ["Body."]),
        ("--- \r\ntitle: Ada\r\n...\r\nBody.", ["Body."]),
        ("---\rtitle: Ada\r---\r#\u00a0Body.", ["Body."]),
        ("---\nFirst paragraph.\n\n---\nBody.", ["First paragraph.", "Body."]),
        ("---\nNote: never closed.", ["Note: never closed."]),
    ],
)
def test_markdown_omits_only_yaml_front_matter(read_blocks, source, expected):
    assert read_blocks(source, "a.md") == expected


def test_footnote_follows_the_body_text(fixture_directory, read_blocks):
    assert read_blocks((fixture_directory / "note.docx").read_bytes(), "a.docx") == ["Born in Leeds.", "Or in York."]


@pytest.mark.parametrize(
    ("content", "name", "expected_message"),
    [
        (b"", "a.txt", "is empty"),
        (b" \r\n", "a.txt", "has no text"),
        (b"<div id=app></div><script>run()</script>", "a.html", "JavaScript renders"),
        ("Zoë".encode("cp1252"), "a.txt", "not utf-8 text.*windows-1252"),
        ("Ada".encode("utf-16-le"), "a.txt", "not utf-8 text"),
        (b"<meta charset=klingon>", "a.html", "Unknown encoding"),
        (b"\x89PNG\r\n", "a.txt", "image"),
        (b"{\\rtf1 Ada}", "a.txt", "RTF"),
        (b"\xd0\xcf\x11\xe0", "a.docx", "password-protected"),
        (b"<div>" * 1_000_000, "a.html", "more than 2,000 deep"),
        (b"<table><tr><th>a<td>" * 900, "a.html", "nested too deeply"),
        (make_html_table(f"<th>{'x' * 10**6}<th>y", *["<td>1<td>2"] * 10**4), "a.html", "table exceeds the limit"),
        (b"Ada", "a.xyz", r"Unknown format \.xyz"),
        (make_docx(""), "a.pptx", "zip archive"),
        (make_docx("<w:p>"), "a.docx", "corrupt"),
        (make_docx("")[:60], "a.docx", "corrupt"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_unreadable_file_error_states_the_cause(read_document, content, name, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_document(content, name)


def test_oversized_archive_is_rejected(read_document):
    with pytest.raises(InputError, match="decompresses to") as error_info:
        read_document(make_docx(" " * limits.MAX_UNPACKED_BYTES), "a.docx")

    assert error_info.value.code is ErrorCode.TOO_LARGE


@given(
    st.binary(max_size=200),
    st.sampled_from([b"", b"%PDF-1.4\n", b"PK\3\4", b"<table>"]),
    st.sampled_from(["", "a.md", "a.html", "a.docx"]),
)
def test_arbitrary_bytes_are_converted_or_rejected(read_document, content, start, name):
    try:
        assert read_document(start + content, name).request["text"].strip()
    except InputError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(
    "text",
    [
        "Marie Curie wurde in Warschau geboren.",
        "Marie Curie est née à Varsovie en 1867.",
        "Marie Curie nació en Varsovia y murió en Francia.",
        "Мария Кюри родилась в Варшаве.",
        "玛丽·居里出生于华沙。",
    ],
)
def test_non_english_text_produces_a_warning(extract, text):
    assert [warning["code"] for warning in extract(text)["warnings"]] == ["not-english"]


@pytest.mark.parametrize(
    "text",
    [*article.BLOCKS, "", "1867", "Ursula von der Leyen met Oscar de la Renta.", "Moscow (Москва) is in Russia."],
    ids=lambda text: text[:20],
)
def test_english_text_produces_no_warning(text):
    assert get_language_warnings(text) == []
