import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.pipeline.values import parse_date, parse_quantity


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7 November 1867", "1867-11-07"),
        ("November 7th, 1867", "1867-11-07"),
        ("the 7th of Nov. 1867", "1867-11-07"),
        ("Monday, 3 May 2021", "2021-05-03"),
        ("29 february 2020", "2020-02-29"),
        ("2021-05-03", "2021-05-03"),
        ("25/12/2020", "2020-12-25"),
        ("12/25/2020", "2020-12-25"),
        ("05.05.2020", "2020-05-05"),
        ("March 1999", "1999-03"),
        ("1999-03", "1999-03"),
        ("1867", "1867"),
        ("late 1867", "1867"),
        ("814", "0814"),
        ("AD 814", "0814"),
        *((text, None) for text in ("03/04/05", "03/04/2005", "last Tuesday", "7 November", "the 1960s", "today")),
        *((text, None) for text in ("1990-1995", "2011–12", "2011-12", "1999-00", "300 BC", "100 years", "May 21")),
        *((text, None) for text in ("30 February 2020", "before 1990", "3-5 May 1999", "1500 hours", "0000")),
    ],
)
def test_parse_date(text, value):
    assert parse_date(text) == value


@given(st.dates().filter(lambda day: day.year >= 1000), st.sampled_from(["%d %B %Y", "%b %d, %Y", "%Y-%m-%d"]))
def test_formatted_date_round_trips(day, pattern):
    assert parse_date(day.strftime(pattern)) == day.isoformat()


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("19,550", 19550, None),
        ("1.2 million", 1_200_000, None),
        ("about 4,000", 4000, None),
        ("twenty-five thousand", 25000, None),
        ("three million dollars", 3_000_000, "dollars"),
        ("$2.5 billion", 2_500_000_000, "$"),
        ("£40m", 40_000_000, "£"),
        ("EUR 1.1bn", 1_100_000_000, "EUR"),
        ("$2.4 bln", 2_400_000_000, "$"),
        ("2.4 mln", 2_400_000, None),
        ("$2.4 mil", 2_400_000, "$"),
        ("$2.4 trn", 2_400_000_000_000, "$"),
        ("$2.4 MM", 2_400_000, "$"),
        ("2.4bn euros", 2_400_000_000, "euros"),
        ("40m euros", 40_000_000, "euros"),
        ("₹7 crores", 70_000_000, "₹"),
        ("$5 per share", 5, "$"),
        ("5 mm", 5, "mm"),
        *((text, None, None) for text in ("$2.4 xyz", "2.4 zillion", "2.4m people", "5MM", "10^6", "over 500")),
        ("40 m", 40, "m"),
        ("310.5 km2", 310.5, "km2"),
        ("12%", 12, "%"),
        ("−28 metres", -28, "metres"),
        *(
            (text, None, None)
            for text in ("10-20", "1,23", "3rd", "two dozen", "1990s", "thousands", "5 to 6", "1.2.3")
        ),
    ],
)
def test_parse_quantity(text, value, unit):
    assert parse_quantity(text) == (value, unit)


@given(st.text("0123456789 ,./-:$TZmMay²٣", max_size=30))
def test_parsers_never_raise(text):
    assert isinstance(parse_date(text), str | None)
    assert isinstance(parse_quantity(text)[0], int | float | None)
