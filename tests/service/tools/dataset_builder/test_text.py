"""Prose extraction, surface forms of answers, and answer location."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.tools.dataset_builder.answers import get_date_forms, get_number_forms
from qa4ie.tools.dataset_builder.locations import AnswerLocator
from qa4ie.tools.dataset_builder.wikitext import extract_prose
from qa4ie_model.entities import get_mention_text, parse_mention


@pytest.mark.parametrize(
    ("wikitext", "text"),
    [
        ("{{Infobox|born=[[Leeds]] ''x}}\n'''Ada''' is a [[physics|physicist]].", "Ada is a physicist."),
        ('Ada<ref name="a"/> wrote<ref name=b>{{cite|Porto}}</ref> it.<!-- [[Lagos]] -->', "Ada wrote it."),
        ("[[File:A.jpg|thumb|In [[Porto]]]]Two [[cat]]s.[[Category:Cats]][[de:Katze]]", "Two cats."),
        ("One.\n{| class=x\n|-\n| Porto\n|}\nTwo.", "One.\n\nTwo."),
        ("One.\n== Life ==\n* A&nbsp;&amp; B\n== References ==\nPorto", "One.\n\nLife\n\nA & B"),
        ("Ada ({{IPA|x}}; born {{Birth date|1950|3|4|df=y}}; {{efn|x}}) ran.", "Ada (born 4 March 1950) ran."),
        ("It is {{convert|1200|m|ft}}, or {{convert|3|to|4|km|mi}}.", "It is 1,200 m, or 3 to 4 km."),
        (
            "See [http://example.org the {{lang|fr|site}}] of [[Star Trek: Voyager]].",
            "See the site of Star Trek: Voyager.",
        ),
    ],
)
def test_markup_is_removed_from_prose(wikitext, text):
    assert extract_prose(wikitext) == text


MARKUP = ["{{", "}}", "[[", "]]", "{|", "|}", "|", "<ref>", "</ref>", "''", "==", "\n", "&#xD800;", "convert", "a", "1"]


@given(st.lists(st.sampled_from(MARKUP), max_size=30).map("".join))
def test_malformed_markup_produces_encodable_text(wikitext):
    text = extract_prose(wikitext)
    assert text.encode().decode() == text.strip()


def test_date_and_number_surface_forms():
    assert get_date_forms("+00000001952-03-11") == ("11 March 1952", "March 11, 1952")
    assert get_date_forms("1952-03-00") == get_date_forms("1952-03") == ("March 1952",)
    assert get_date_forms("-0044") == ("44 BC",)
    assert get_number_forms("+12000") == ("12,000", "12000")
    assert get_number_forms("34.0") == ("34.0", "34")
    assert (
        get_date_forms("soon")
        == get_number_forms("NaN")
        == get_number_forms("1E999999")
        == get_number_forms("many")
        == ()
    )


@pytest.mark.parametrize(
    ("text", "answer", "marked"),
    [
        ("Leeds, then Leedsville, then Leeds.", "Leeds", "[Leeds], then Leedsville, then [Leeds]."),
        ("Pierre and Marie Curie", "Pierre Curie", "[Pierre] and Marie [Curie]"),
        ("Pierre and Marie Curie. Pierre Curie", "Pierre Curie", "Pierre and Marie Curie. [Pierre Curie]"),
        ("Curie met Pierre", "Pierre Curie", "Curie met Pierre"),
        ("A Physicist.", "physicist", "A [Physicist]."),
        ("a bath in Bath", "Bath", "a bath in [Bath]"),
        ("1.5 or 5,000 or 5.", "5", "1.5 or 5,000 or [5]."),
        ("in C", "C++", "in C"),
        ("Jean–Luc O’Neil", "Jean-Luc O'Neil", "[Jean–Luc O’Neil]"),
        ("in Paris Texas", "Paris, Texas", "in [Paris Texas]"),
        ("İİ Straße Leeds", "Leeds", "İİ Straße [Leeds]"),
        ("Leeds", " ", "Leeds"),
    ],
)
def test_all_occurrences_of_an_answer_are_located(text, answer, marked):
    for start, end in sorted(
        (span for mention in AnswerLocator(text).locate([answer]) for span in mention), reverse=True
    ):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    assert text == marked


def make_word_list_strategy(min_size, max_size):
    return st.lists(st.sampled_from("abc"), min_size=min_size, max_size=max_size)


@given(make_word_list_strategy(4, 12), make_word_list_strategy(1, 4), st.none() | st.integers(4, 8))
def test_locations_match_brute_force_search(text, answer, max_spread):
    extents = {
        (p[0], p[-1]) for p in combinations(range(len(text)), len(answer)) if [text[index] for index in p] == answer
    }
    spans = {(first, last) for first, last in extents if last - first + 1 == len(answer)}
    minimal_extents = {p for p in extents if not any(q != p and p[0] <= q[0] and q[1] <= p[1] for q in extents)}
    text, answer = " ".join(text), " ".join(answer)

    mentions = AnswerLocator(text, max_spread).locate([answer])

    expected = spans or {(first, last) for first, last in minimal_extents if last - first < (max_spread or len(text))}
    assert {(mention[0][0] // 2, mention[-1][1] // 2) for mention in mentions} == expected
    for mention in mentions:
        assert get_mention_text(text, parse_mention(list(sum(mention, ())), text)) == answer
