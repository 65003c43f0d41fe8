"""In these texts, brackets mark the span that the reader points at."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.pipeline.dateline import find_dateline_date
from qa4ie.pipeline.literals import read_literal
from qa4ie.pipeline.qualifiers import parse_qualifiers
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie_model.relations import SPAN_QUALIFIERS

FRIDAY = "2024-03-15"


def remove_brackets(marked):
    return marked.replace("[", "").replace("]", ""), (marked.index("["), marked.index("]") - 1)


def parse_marked(marked, key="point_in_time", document_date=FRIDAY):
    text, span = remove_brackets(marked)
    return parse_qualifiers(text, [(key, span)], document_date)


def read_marked(marked, type_, document_date=FRIDAY):
    text, span = remove_brackets(marked)
    return read_literal(text, type_, (span,), document_date)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("It closed on [4 May 2023].", "2023-05-04"),
        ("It closed [on May] 4, 2023.", "2023-05-04"),
        ("It closed on May 4, [2023, when] it failed.", "2023-05-04"),
        ("It closed on Thursday, the [4th] of May 2023.", "2023-05-04"),
        ("It closed on [Sept]. 4 , 2023 .", "2023-09-04"),
        ("It closed [in] 2019.", "2019"),
        ("It closed in mid-[2019].", "2019"),
        ("Revenue rose in [FY2023].", "2023"),
        ("It closed in [March] of 2019.", "2019-03"),
        ("It closed in [2019-03].", "2019-03"),
        ("It closed on [2019]-03-07.", "2019-03-07"),
        ("It closed on [25/12/2020].", "2020-12-25"),
        ("He was crowned in [814].", "0814"),
        ("They met on [3]-5 May 1999.", "1999-05-03"),
        ("They met on May 3-[5], 1999.", "1999-05-05"),
        ("It closed on [03/04/2005].", None),
        ("It closed on [30 February 2020].", None),
        ("It closed in the [1960s].", None),
        ("He ruled in [1200] BC.", None),
        ("It cost $[2019].", None),
        ("It closed [quickly], in 2019.", None),
    ],
)
def test_absolute_date_is_parsed_around_the_span(marked, expected):
    assert parse_marked(marked).get("point_in_time") == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("It closed on [Thursday].", "2024-03-14"),
        ("It closed on [Friday].", "2024-03-15"),
        ("It closed on [Saturday].", "2024-03-09"),
        ("It will close the troubled mill on [Saturday].", "2024-03-16"),
        ("Mr. Lee is due to visit the U.S. Senate on [Monday].", "2024-03-18"),
        ("On [Monday], Lee will visit Rome.", "2024-03-18"),
        ("On [Monday], Lee visited Rome, where he will stay.", "2024-03-11"),
        ("Acme said on [Monday] that it will close.", "2024-03-11"),
        ("It will close. It opened on [Monday].", "2024-03-11"),
        ("It closed last [Friday].", "2024-03-08"),
        ("It closes [next Friday].", "2024-03-22"),
        ("It closed [yesterday].", "2024-03-14"),
        ("He said that [yesterday] it closed.", "2024-03-14"),
        ("It closes [tomorrow].", "2024-03-16"),
        ("It closed [last] night.", "2024-03-14"),
        ("It closed last [year].", "2023"),
        ("It closed [earlier this year].", "2024"),
        ("It closed [last month].", "2024-02"),
        ("It closed [last week].", "2024-03"),
        ("It closed [three months ago].", "2023-12"),
        ("It closed [two years] ago.", "2022"),
        ("It closed on [March 3].", "2024-03-03"),
        ("It closed on [March 16].", "2024-03-16"),
        ("It closed on [June 3].", "2023-06-03"),
        ("The ban takes effect on [June 3].", "2024-06-03"),
        ("Acme said it would close on [Monday].", "2024-03-18"),
        ("It was closed by [Jan] Smit.", None),
        ("It closed on [December 3].", "2023-12-03"),
        ("It will close on [March 3].", "2025-03-03"),
        ("It is expected to close in [June].", "2024-06"),
        ("It closed [last March].", "2023-03"),
        ("It closed in [January] last year.", "2023-01"),
        ("Acme, founded in 1999, closed on [March 3].", "2024-03-03"),
        ("In 1867 she left. On [March 3] she married.", None),
        ("It closed in [June] of that year.", None),
        ("It closed the following [Monday].", None),
        ("It closed the [next year].", None),
        ("It grew over the [last year].", None),
        ("They meet every [Monday].", None),
        ("It closed more than [two years ago].", None),
        ("It closed twenty-[two years ago].", None),
        ("It closed on Black [Friday].", None),
    ],
)
def test_relative_date_is_resolved_only_against_a_document_date(marked, expected):
    assert parse_marked(marked).get("point_in_time") == expected
    assert parse_marked(marked, document_date=None) == {}


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [("[last year]", "2023"), ("[last month]", "2024-02"), ("[Monday]", None), ("[March 3]", None)],
)
def test_document_date_of_month_precision_resolves_no_days(phrase, expected):
    assert parse_marked(f"It closed {phrase}.", document_date="2024-03").get("point_in_time") == expected


@pytest.mark.parametrize("key", ["start_time", "end_time", "point_in_time"])
@pytest.mark.parametrize(
    "phrase",
    [
        *("before [1900]", "[before 1900]", "after May [1900]", "by the end of [1900]", "no later than [Monday]"),
        *(
            "since at least [1900]",
            "in [1900] or earlier",
            "pre-[1900]",
            "before [814]",
            "sometime between [1890] and 1900",
        ),
    ],
)
def test_bound_gives_no_qualifier_and_no_value(phrase, key):
    assert parse_marked(f"It closed {phrase}.", key) == {}
    assert read_marked(f"It closed {phrase}.", "TIME").value is None


@pytest.mark.parametrize(
    ("marked", "key", "expected"),
    [
        ("chair ([2014-2019])", "start_time", {"start_time": "2014", "end_time": "2019"}),
        ("chair ([2014–19])", "point_in_time", {"start_time": "2014", "end_time": "2019"}),
        ("chair ([2014]-2019)", "start_time", {"start_time": "2014"}),
        ("chair (1998–[03])", "end_time", {"end_time": "2003"}),
        ("chair from [November] to March 2019", "start_time", {"start_time": "2018-11"}),
        ("chair between 2014 and [2019]", "end_time", {"end_time": "2019"}),
        ("sued between [2014 and 2019]", "point_in_time", {}),
        ("joined in the [2011–12] season", "start_time", {"start_time": "2011"}),
        ("left after playing in [1999/00]", "end_time", {"end_time": "2000"}),
        ("chair since [2014]", "point_in_time", {"start_time": "2014"}),
        ("was not built until [2019]", "point_in_time", {"point_in_time": "2019"}),
        ("chair until [2019]", "point_in_time", {"end_time": "2019"}),
        ("won in [2014] and 2019", "point_in_time", {"point_in_time": "2014"}),
    ],
)
def test_range_gives_its_ends(marked, key, expected):
    assert parse_marked(marked, key) == expected


def test_period_that_ends_before_it_starts_is_omitted():
    spans = [("start_time", (0, 4)), ("end_time", (6, 10))]
    assert parse_qualifiers("2019, 2014", spans, None, former=True) == {"former": True}
    assert parse_qualifiers("2019, 2019", spans, None) == {"start_time": "2019", "end_time": "2019"}


@pytest.mark.parametrize(
    ("phrase", "value", "unit"),
    [
        ("[$80 million]", 80_000_000, "USD"),
        ("$[80] million", 80_000_000, "USD"),
        ("[$]80 million", 80_000_000, "USD"),
        ("[about $ 2.4 bln in] cash", 2_400_000_000, "USD"),
        ("[£40m]", 40_000_000, "GBP"),
        ("[$5MM]", 5_000_000, "USD"),
        ("[€1.1bn]", 1_100_000_000, "EUR"),
        ("[EUR 7 million]", 7_000_000, "EUR"),
        ("[US$3.1 billion]", 3_100_000_000, "USD"),
        ("C[$12,500.50]", 12500.5, "CAD"),
        ("[HK$9 billion]", 9_000_000_000, "HKD"),
        ("[$5 million] CAD", 5_000_000, "CAD"),
        ("[$5 million] won in court", 5_000_000, "USD"),
        ("[Rs 500 crore]", 5_000_000_000, "INR"),
        ("[40m] euros", 40_000_000, "EUR"),
        ("[3 million] Swiss francs", 3_000_000, "CHF"),
        ("[two billion Kenyan shillings]", 2_000_000_000, "KES"),
        ("[half a million dollars]", 500_000, "USD"),
        ("a [5-million]-dollar fine", 5_000_000, "USD"),
        ("[3 million pesos]", 3_000_000, None),
        ("[Z$3 million]", 3_000_000, None),
        ("$5 million in 2019 and [$6 million] now", 6_000_000, "USD"),
        ("a price that rose from $5 million to [$6 million]", 6_000_000, "USD"),
    ],
)
def test_amount_has_its_scale_and_iso_currency(phrase, value, unit):
    assert parse_marked(f"It paid {phrase}.", "amount") == {"amount": {"value": value, "unit": unit}}


@pytest.mark.parametrize(
    "phrase",
    [
        *("more than [$5 million]", "[up to $5 million]", "[$5] to $6 million", "$5-[6 million]", "[$5 million]-plus"),
        *("between $5 million and [$6 million]", "[$2.4] zillion", "[$2.4] mrd", "[20%]", "[500] shares", "[millions]"),
    ],
)
def test_inexact_or_non_monetary_amount_is_omitted(phrase):
    assert parse_marked(f"It paid {phrase}.", "amount") == {}


@pytest.mark.parametrize(
    ("marked", "type_", "expected"),
    [
        ("He died on [Saturday].", "TIME", ("Saturday", "2024-03-09", None)),
        ("He died [late Saturday night].", "TIME", ("late Saturday night", "2024-03-09", None)),
        ("He died [two days after Saturday].", "TIME", ("two days after Saturday", None, None)),
        ("He died on [7 November], 1867.", "TIME", ("7 November", "1867-11-07", None)),
        ("He was born before [1900].", "TIME", ("before 1900", None, None)),
        ("He was born between [1890] and 1895.", "TIME", ("1890", None, None)),
        ("He ruled between [1890] and 1895.", "TIME", ("1890", "1890", None)),
        ("He ruled in [1890-1895].", "TIME", ("1890-1895", None, None)),
        ("He ruled in [300] BC.", "TIME", ("300", None, None)),
        ("Sales were [$2.4] bln.", "NUM", ("$2.4", 2_400_000_000, "$")),
        ("Sales were $[2.4 bln].", "NUM", ("2.4 bln", 2_400_000_000, "$")),
        ("Sales were [$2.4] zillion.", "NUM", ("$2.4", None, None)),
        ("Profit: [-£12 million]", "NUM", ("-£12 million", -12_000_000, "£")),
        ("It has more than [500] staff.", "NUM", ("500", None, None)),
        ("It has [10]^6 cells.", "NUM", ("10", None, None)),
        ("It had in 2010 [500] staff.", "NUM", ("500", 500, None)),
        ("It is [310.5 km2] in area.", "NUM", ("310.5 km2", 310.5, "km2")),
    ],
)
def test_entity_value_depends_on_its_context(marked, type_, expected):
    assert read_marked(marked, type_) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LONDON, March 15, 2024 (Reuters) - Acme closed.", FRIDAY),
        ("SAN JOSE, Calif., March 15, 2024 /PRNewswire/ -- Acme closed.", FRIDAY),
        ("Leeds, 15 March 2024 – Acme closed.", FRIDAY),
        ("Acme closes\n\nFriday, March 15, 2024 \n\nIt closed.", FRIDAY),
        ("Acme closes\nBy Ada Brenner | March 15, 2024\nIt closed.", FRIDAY),
        ("Published: 2024-03-15 09:30 GMT\nAcme closed.", FRIDAY),
        ("LONDON, March 15 (Reuters) - Acme closed in 2019.", None),
        ("On 15 March 2024, Acme closed.", None),
        ("Marie Curie (7 November 1867 – 4 July 1934) was a physicist.", None),
        ("Marie Curie, 7 November 1867 – 4 July 1934", None),
        ("Marie Curie\nBorn: 7 November 1867", None),
        ("Marie Curie\nBorn\n7 November 1867", None),
        ("7 November 1867 was a Thursday.", None),
    ],
)
def test_dateline_gives_the_document_date(text, expected):
    assert find_dateline_date(text) == expected


FRAGMENTS = st.sampled_from(
    "2019 0 31 00 May February Monday last next year week ago before between and to - – , . / $ € 1,000 2.5 a half m "  # noqa: SIM905
    "million bln dollars two hundred will ٣ ²".split()
    + [" "] * 12
)


@given(st.lists(FRAGMENTS, min_size=1, max_size=12), st.dates() | st.sampled_from([date.min, date.max]), st.data())
def test_any_span_gives_valid_values(fragments, document_date, data):
    text = "".join(fragments)
    start = data.draw(st.integers(0, len(text) - 1))
    span = start, data.draw(st.integers(start + 1, len(text)))
    qualifiers = parse_qualifiers(text, [(key, span) for key in SPAN_QUALIFIERS], document_date.isoformat())
    amount = qualifiers.pop("amount", {"value": 0})
    assert isinstance(amount["value"], int | float)
    assert all(normalize_iso_date(value) == value for value in qualifiers.values())
    assert isinstance(read_literal(text, "NUM", (span,), None).value, int | float | None)
    assert isinstance(read_literal(text, "TIME", (span,), document_date.isoformat()).value, str | None)
