import pytest

from qa4ie.pipeline.field_labels import remove_mislabelled_facts
from qa4ie.pipeline.inverses import Fact
from qa4ie_model.entities import Entity
from tests.service.converters.factories import make_html_table


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Population (millions)", "5.4", "Population: 5.4 million"),
        ("Population in thousands", "1,250", "Population: 1,250 thousand"),
        ("Population ('000)", "1,250", "Population: 1,250 thousand"),
        ("Population (000s)", "12", "Population: 12 thousand"),
        ("Population, mln", "5.4", "Population: 5.4 million"),
        ("Population (m)", "5.4", "Population: 5.4 million"),
        ("Population millions", "5.4", "Population: 5.4 million"),
        ("Revenue (US$ bn)", "3.1", "Revenue: US$3.1 billion"),
        ("Revenue £m", "(12)", "Revenue: -£12 million"),
        ("Revenue ($000)", "12", "Revenue: $12 thousand"),
        ("Revenue (in millions of euros)", "7", "Revenue: €7 million"),
        ("Revenue (EUR million)", "7", "Revenue: EUR 7 million"),
        ("Revenue (millions)", "$7", "Revenue: $7 million"),
        ("Revenue (₹ crore)", "7", "Revenue: ₹7 crore"),
        ("Revenue ($)", "700", "Revenue: $700"),
        ("Revenue ($m)", "n/a", "Revenue ($m): n/a"),
        ("Revenue ($m)", "$2 billion", "Revenue ($m): $2 billion"),
        ("Output (million tonnes)", "7", "Output (million tonnes): 7 million"),
        ("Elevation (m)", "210", "Elevation (m): 210"),
        ("Deaths (per million)", "9", "Deaths (per million): 9"),
        ("Deaths per 100,000", "9", "Deaths per 100,000: 9"),
        ("Population (2000)", "900", "Population (2000): 900"),
    ],
)
def test_unit_in_a_header_is_written_in_its_cells(read_blocks, header, cell, expected):
    by_row = make_html_table(f"<th>Name<th>{header}", f"<td>Verro<td>{cell}")
    infobox = make_html_table("<th>Name<td>Verro", f"<th>{header}<td>{cell}")

    assert read_blocks(by_row, "a.html") == [f"Name: Verro; {expected}."]
    assert read_blocks(infobox, "a.html") == ["Name: Verro", expected]


@pytest.mark.parametrize(
    "template", ["<p>{}</p><table>", "<table><caption>{}</caption>", "<table><tr><td colspan=5>{}"]
)
def test_unit_in_a_caption_applies_to_amounts_only(read_blocks, template):
    rows = "<tr><th>Name<th>Year<th>Sales<th>Profit per share<th>Staff<tr><td>Verro<td>2020<td>31<td>1.2<td>90"

    blocks = read_blocks(template.format("(in millions of dollars, except per share)") + rows, "a.html")

    assert blocks[-1] == "Name: Verro; Year: 2020; Sales: $31 million; Profit per share: 1.2; Staff: 90."


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            ["<td><th>Norway<th>Peru", "<th>Capital<td>Oslo<td>Lima", "<th>Population (m)<td>5.4<td>34"],
            ["Norway; Capital: Oslo; Population: 5.4 million.", "Peru; Capital: Lima; Population: 34 million."],
        ),
        (
            ["<td>Name<td>Iva Kral<td>Jon Berg", "<td>Born<td>1970<td>1981"],
            ["Name: Iva Kral; Born: 1970.", "Name: Jon Berg; Born: 1981."],
        ),
        (
            ["<th>($m)<th>2023<th>2024", "<td>Revenue<td>5<td>6", "<td>Employees<td>90<td>95"],
            ["2023; Revenue: $5 million; Employees: 90.", "2024; Revenue: $6 million; Employees: 95."],
        ),
        (
            ["<th>Team<th>Won<th>Lost", "<td>Mexico City<td>3<td>1", "<td>Kansas City<td>2<td>2"],
            ["Team: Mexico City; Won: 3; Lost: 1.", "Team: Kansas City; Won: 2; Lost: 2."],
        ),
    ],
    ids=["empty corner", "unmarked", "years", "not transposed"],
)
def test_each_block_has_one_subject(read_blocks, rows, expected):
    assert read_blocks(make_html_table(*rows), "a.html") == expected


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("County: Kent; Licences: 7,400; Refusals: 12.", False),
        ("County: Kent; Population: 900; Licences: 7,400.\n\nNext", False),
        ("Kent\n\nLicences: 7,400\n\nNext", False),
        ("Kent; 7,400; 12.", False),
        ("County: Kent; Total: 7,400.", False),
        ("Population\n\nKent; 900.\n\nLicences\n\nIn May\n\nCounty: Kent; Total: 7,400.", False),
        ("County: Kent; Pop. (2020): 7,400.", True),
        ("Population by county\n\nCounty: Kent; 2020: 7,400.", True),
        ("Kent is small: 7,400 people live there.", True),
        ("Kent has a population of 7,400.", True),
    ],
)
def test_population_requires_a_matching_header(text, is_kept):
    start = text.index("7,400")
    entities = [Entity("NUM", (((start, start + 5),),))]
    facts = [Fact(0, "P1082", 0, 0.9, ()), Fact(0, "licences", 0, 0.9, ())]

    assert remove_mislabelled_facts(text, entities, facts) == facts[not is_kept :]
