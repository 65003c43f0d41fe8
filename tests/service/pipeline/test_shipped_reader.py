"""Behavioural tests that every shipped reader must pass."""

import pytest


def get_facts(response):
    return {
        (triple["subject"]["name"], triple["relation"]["id"], triple["object"]["value"] or triple["object"]["name"])
        for triple in response["triples"]
    }


@pytest.mark.parametrize(
    "text",
    [
        "Ada Brenner was not born in Leeds.",
        "Was Tom Okafor ever married to Ines Moreau?",
        "Quillon Mills hopes to buy Harbour Foods next year.",
        "Raj Patel met Mia Lund at a fair in Porto.",
    ],
)
def test_negation_question_plan_and_meeting_yield_no_triples(extract, text):
    response = extract(text)
    assert len(response["entities"]) >= 2
    assert response["triples"] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mia Lund is a chemist and novelist.", {("Mia Lund", "P106", "chemist"), ("Mia Lund", "P106", "novelist")}),
        ("Porto has a population of 231,800.", {("Porto", "P1082", 231800)}),
        ("Quillon Mills bought Harbour Foods.", {("Harbour Foods", "P127", "Quillon Mills")}),
        ("omar haddad is the chief executive of tessel group.", {("tessel group", "P169", "omar haddad")}),
        ("🎉 Ada\nBrenner was born\r\nin Leeds. 東京", {("Ada Brenner", "P19", "Leeds")}),
    ],
)
def test_extracts_varied_answer_types_and_text_styles(extract, text, expected):
    assert get_facts(extract(text)) >= expected


def test_discontinuous_mention_has_fragments(extract):
    response = extract("Pierre and Marie Curie founded the Radium Institute.")
    assert ("Radium Institute", "P112", "Pierre Curie") in get_facts(response)
    assert response["entities"][0]["mentions"] == [
        {"text": "Pierre and Marie Curie", "start": 0, "end": 22, "pieces": [[0, 6], [17, 22]]}
    ]


def test_evidence_includes_pronoun_antecedent(extract):
    response = extract("Mia Lund is a chemist. The summer was dry. She was born in Porto.", relations=["P19"])
    (triple,) = response["triples"]
    assert [passage["text"] for passage in triple["evidence"]] == ["Mia Lund is a chemist.", "She was born in Porto."]


def test_custom_relation_is_extracted_and_marked_uncalibrated(extract):
    question = {"id": "plays", "label": "instrument", "question": "Which instrument does {subject} play?"}
    response = extract("Ada Brenner plays the cello in Leeds.", relations=[question])
    assert get_facts(response) == {("Ada Brenner", "plays", "cello")}
    assert response["triples"][0]["calibrated"] is False
