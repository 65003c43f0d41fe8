import subprocess
import sys

import pytest

from tests.service.converters.factories import make_html_table

STORY = [
    "Verro Glass will close its furnace in Tarnow next spring, the company told its workers on Monday morning.",
    "The furnace was lit in 1962 and has run without a break since, making bottles for breweries across the region.",
    "Union leaders said that they would ask the town council for help, and that a strike could not be ruled out.",
]
STORY_MARKUP = "".join(f"<p>{paragraph}</p>" for paragraph in STORY)
MENU = "<div>" + "".join(f"<div><a href='/section/{index}'>Section {index}</a></div>" for index in range(12)) + "</div>"
COMMENT = "<p>I heard that Verro Glass was founded by Donald Duck, and I believe it too.</p>" * 9


@pytest.mark.parametrize("menu", ["", MENU], ids=["document", "site"])
@pytest.mark.parametrize(
    "boilerplate",
    [
        f"<div id=comments>{COMMENT}</div>",
        f"<section class='wide commentList'>{COMMENT}</section>",
        f"<div id=disqus_thread>{COMMENT}</div>",
        "<div><a href=/a><h3>Mayor resigns</h3><span>By staff</span></a><a href=/b><h3>Port reopens</h3></a></div>",
        "<div class=share-buttons>Share this</div><div class=related-posts><a href=/a>Mayor resigns</a></div>",
    ],
    ids=["comments", "comment list", "disqus", "teasers", "widgets"],
)
def test_comments_and_teasers_are_removed(read_blocks, menu, boilerplate):
    markup = f"{menu}<div class=story><h1>Furnace to close</h1>{STORY_MARKUP}</div>{boilerplate}"

    assert read_blocks(markup, "a.html") == ["Furnace to close", *STORY]


@pytest.mark.parametrize("menu", ["", MENU], ids=["document", "site"])
@pytest.mark.parametrize("name", ["share-ownership", "social", "related-parties", "social-responsibility"])
def test_section_with_a_topic_as_its_class_is_kept(read_blocks, menu, name):
    fact = "Verro Glass is owned by Tessin Holding, which bought it from the state in 1994."
    markup = f"{menu}<main>{STORY_MARKUP}<section class={name}><h2>Owners</h2><p>{fact}</p></section></main>"

    assert read_blocks(markup, "a.html") == [*STORY, "Owners", fact]


def test_page_that_is_not_an_article_keeps_its_later_sections(read_blocks):
    team = "<section class=team><h2>Leadership</h2><div><h3>Iva Kral</h3><div>Chair</div></div></section>"
    markup = f"{MENU}<main><section class=intro>{STORY_MARKUP}</section>{team}</main>"

    assert read_blocks(markup, "a.html") == [*STORY, "Leadership", "Iva Kral", "Chair"]


def test_article_keeps_its_infobox_headings_lists_and_tables(read_blocks):
    infobox = make_html_table("<th>Founded<td>1962", "<th>Owner<td><a href=/t>Tessin</a>")
    table = make_html_table("<th>Name<th>Title", "<td><a href=/i>Iva Kral</a><td>Chair")
    markup = (
        f"{MENU}<div><h1>Verro Glass</h1>{infobox}<p>{STORY[0]}<h2>Plants</h2><ul><li>Tarnow<li>Brno</ul>"
        f"<p>{STORY[1]}<p>{STORY[2]}<h2>Board</h2>{table}</div>"
    )

    assert read_blocks(markup, "a.html") == [
        *["Verro Glass", "Founded: 1962", "Owner: Tessin", STORY[0], "Plants", "Tarnow", "Brno", *STORY[1:]],
        *["Board", "Name: Iva Kral; Title: Chair."],
    ]


@pytest.mark.parametrize(
    ("headline", "is_kept"),
    [("Verro Glass will close Tarnow furnace next spring", False), ("Tessin Holding fires Iva Kral amid losses", True)],
)
def test_headline_is_omitted_only_if_the_article_restates_it(read_blocks, headline, is_kept):
    assert read_blocks(f"{MENU}<div><h1>{headline}</h1>{STORY_MARKUP}</div>", "a.html") == [headline] * is_kept + STORY


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"<h1>Thread</h1><div id=comments><p>{STORY[0]}</div>", ["Thread", STORY[0]]),
        ("<p><a href=/a>Mayor resigns</a><p><a href=/b>Port reopens</a>", ["Mayor resigns", "Port reopens"]),
        (
            "<span style='display: block'>Iva Kral</span><b style='DISPLAY:flex'>Chair</b>of",
            ["Iva Kral", "Chair", "of"],
        ),
        ("<span style='display:inline-block'>Iv</span>a", ["Iva"]),
        ("Born in <select><option>Brno<option selected>Tarnow</select>.", ["Born in Tarnow."]),
        (
            "<h3>Iva Kral</h3><ul><li>Born: Brno<li>Employer: Verro</ul><h3>Notes</h3><ul><li>Warning: hot</ul>",
            ["Iva Kral; Born: Brno; Employer: Verro.", "Notes", "Warning: hot"],
        ),
    ],
    ids=["forum", "only links", "block style", "inline style", "select", "labelled list"],
)
def test_page_is_split_into_blocks(read_blocks, markup, expected):
    assert read_blocks(markup, "a.html") == expected


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("<meta property='article:published_time' content='2024-03-05T23:30:00-05:00'>", "2024-03-05"),
        ("<meta name='DC.date.issued' content='2024/03/05'>", "2024-03-05"),
        (
            '<script type="application/ld+json">{"dateModified": "2025-01-01", "datePublished": "2024-03"}</script>',
            "2024-03",
        ),
        ("<time pubdate datetime='2024-03-05 10:00'></time>", "2024-03-05"),
        ("<span itemprop=datePublished>Tue, March 5, 2024 at 10:00</span>", "2024-03-05"),
        ("<meta property='article:modified_time' content='2024-03-05'><time datetime='2024-03-05'></time>", None),
        ("<meta name=pubdate content='03/05/2024'>", None),
        ("<meta name=pubdate content='0001-01-01T00:00:00Z'><meta name=pubdate content='2024-13-45'>", None),
    ],
)
def test_publication_date_becomes_the_document_date(read_document, head, expected):
    assert read_document(head + STORY_MARKUP, "a.html").request.get("date") == expected


def test_front_matter_date_becomes_the_document_date_unless_an_option_overrides_it(read_document):
    document = read_document("---\ntitle: A\ndate: '2024-03-05 10:00'\n---\nBody.\n\ndate: 2020-01-01", "a.md")

    assert document.build_request({})["date"] == "2024-03-05"
    assert document.build_request({"date": "2021"})["date"] == "2021"


def test_trafilatura_is_imported_lazily_and_silently():
    code = (
        "import sys; from qa4ie.converters.web_page import convert_web_page\n"
        f"convert_web_page({STORY_MARKUP!r}); assert 'trafilatura' not in sys.modules\n"
        f"convert_web_page({MENU + STORY_MARKUP!r}); assert 'trafilatura' in sys.modules\n"
        f"convert_web_page({MENU!r})"
    )

    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)

    assert (process.returncode, process.stderr) == (0, "")
