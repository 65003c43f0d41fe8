import pytest

from tests.service.converters.factories import make_docx, make_pdf, make_run


def make_file(suffix, before, raised, after):
    if suffix == "html":
        return f"<p>{before}<sup>{raised}</sup>{after}"
    if suffix == "docx":
        properties = '<w:vertAlign w:val="superscript"/>'
        raised_runs = "".join(make_run(character, properties) for character in raised)
        return make_docx(f"<w:p>{make_run(before)}{raised_runs}{make_run(after)}</w:p>")
    raised_x = 72 + 6 * len(before)  # Courier's advance is 0.6 em
    after_x = raised_x + 3.6 * len(raised)
    return make_pdf([(72, 700, 10, before), (raised_x, 703.5, 6, raised), (after_x, 700, 10, after)])


@pytest.mark.parametrize("suffix", ["html", "docx", "pdf"])
@pytest.mark.parametrize(
    ("before", "raised", "after", "expected"),
    [
        ("It has 820", "7", " residents.", "It has 820 residents."),
        ("It has 820", "12", ", we think.", "It has 820, we think."),
        ("It has 820 ", "7", " residents.", "It has 820 residents."),
        ("It has 820", "a", " residents.", "It has 820 residents."),
        ("It opened in 1962.", "3,4", " Then it shut.", "It opened in 1962. Then it shut."),
        ("It is in Brno", "2", ".", "It is in Brno."),
        ("It covers 40 km", "2", " in all.", "It covers 40 km2 in all."),
        ("It has 3 x 10", "6", " cells.", "It has 3 x 10^6 cells."),
        ("It is the 4", "th", " plant.", "It is the 4th plant."),
    ],
)
def test_note_marks_are_removed_and_exponents_kept(read_blocks, suffix, before, raised, after, expected):
    assert read_blocks(make_file(suffix, before, raised, after), f"a.{suffix}") == [expected]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("It has 820³ residents on 4 km².", "It has 820 residents on 4 km²."),
        ("It has 820<span style='vertical-align: super'>3</span>.", "It has 820."),
        ("<sup>1</sup>See the 2<sup>1</sup>/<sub>2</sub> pages on <sup>14</sup>C", "See the 2 1/2 pages on 14C"),
        ("Verro<sup>®</sup> and Ca<sup>2+</sup>", "Verro® and Ca2+"),
    ],
)
def test_other_superscripts_in_html(read_blocks, markup, expected):
    assert read_blocks(markup, "a.html") == [expected]
