import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CURIE = "Marie Curie was born in Warsaw on 7 November 1867."
QUILLON = "Ada Brenner founded Quillon Mills in 1999. Quillon Mills is headquartered in Leeds."
FILLER = "The weather stayed mild, and nothing of note happened that day. "


def get_facts(response):
    return {
        (triple["subject"]["name"], triple["relation"]["id"], triple["object"]["name"])
        for triple in response["triples"]
    }


def test_sentence_yields_linked_triples_with_confidence_and_evidence(extract):
    response = extract(CURIE)
    triples = {triple["relation"]["id"]: triple for triple in response["triples"]}
    assert (triples["P19"]["subject"]["kb_id"], triples["P19"]["object"]["kb_id"]) == ("Q7186", "Q270")
    assert (triples["P569"]["subject"]["key"], triples["P569"]["object"]["value"]) == ("wikidata:Q7186", "1867-11-07")
    assert triples["P569"]["relation"]["label"] == "date of birth"
    assert triples["P569"]["object"]["key"] is None
    for triple in triples["P19"], triples["P569"]:
        assert 0.7 < triple["confidence"] <= 1
        assert triple["evidence"] == [{"text": CURIE, "start": 0, "end": len(CURIE)}]
    assert [(entity["name"], entity["type"]) for entity in response["entities"]] == [
        ("Marie Curie", "PER"),
        ("Warsaw", "LOC"),
        ("7 November 1867", "TIME"),
    ]


def test_mentions_are_merged_and_unknown_name_is_unlinked(extract):
    person = extract("Ada Brenner is a chemist. Brenner was born in Leeds.")["entities"][0]
    assert [mention["text"] for mention in person["mentions"]] == ["Ada Brenner", "Brenner"]
    assert person["kb_id"] is None
    assert person["key"]


@pytest.mark.parametrize("text", ["", " \n\t", "\ufeff"])
def test_blank_text_has_no_triples(extract, text):
    response = extract(text, subjects=["Ada"])
    assert (response["entities"], response["triples"]) == ([], [])


def test_id_defaults_to_text_digest(extract):
    response = extract(CURIE, id="a/b", metadata={"source": ["x", 1]})
    assert (response["id"], response["metadata"]) == ("a/b", {"source": ["x", 1]})
    assert extract(CURIE)["id"] == extract(CURIE, threshold=0.1)["id"] != extract(QUILLON)["id"]


def test_threshold_only_filters_triples(extract):
    all_triples = extract(QUILLON, threshold=0, inverses=True)["triples"]
    threshold = all_triples[len(all_triples) // 2]["confidence"]
    confidences = [triple["confidence"] for triple in extract(QUILLON, threshold=threshold, inverses=True)["triples"]]
    assert confidences == [triple["confidence"] for triple in all_triples if triple["confidence"] >= threshold]
    assert 0 < len(confidences) < len(all_triples)


@pytest.mark.parametrize("name", ["P19", "place of birth", "Place of  Birth"])
def test_relations_option_filters_by_id_or_label(extract, name):
    assert get_facts(extract(CURIE, relations=[name])) == {("Marie Curie", "P19", "Warsaw")}


def test_subjects_option_filters_and_warns_about_absent_subject(extract):
    response = extract(f"{CURIE} {QUILLON}", subjects=["QUILLON mills", "Quill"])
    assert {subject for subject, _, _ in get_facts(response)} == {"Quillon Mills"}
    assert [(warning["code"], "'Quill'" in warning["detail"]) for warning in response["warnings"]] == [
        ("subject-not-found", True)
    ]


def test_subject_may_be_surname_or_noun_phrase(extract):
    assert ("Marie Curie", "P19", "Warsaw") in get_facts(extract(CURIE, subjects=["curie"]))
    response = extract("The old mill is in Leeds.", subjects=["old mill"], threshold=0)
    assert {subject for subject, _, _ in get_facts(response)} == {"old mill"}


def test_request_entities_keep_indexes_stay_unmerged_and_get_types(extract):
    mention_lists = [[77, 82]], [[20, 33]], [[43, 56]], [[0, 11]]
    response = extract(QUILLON, entities=[{"mentions": mentions} for mentions in mention_lists])
    assert [(entity["name"], entity["type"]) for entity in response["entities"][:4]] == [
        ("Leeds", "LOC"),
        ("Quillon Mills", "ORG"),
        ("Quillon Mills", "ORG"),
        ("Ada Brenner", "PER"),
    ]
    assert ("Quillon Mills", "P159", "Leeds") in get_facts(response)


def test_response_entities_round_trip(extract):
    first = extract(CURIE)
    second = extract(CURIE, entities=first["entities"])
    assert second["entities"] == first["entities"]
    assert get_facts(second) >= get_facts(first)


def test_request_link_is_preserved(extract):
    (entity,) = extract(CURIE, entities=[{"kb_id": "Q42", "mentions": [[0, 11]]}])["entities"]
    assert entity["key"] == "wikidata:Q42"


@pytest.mark.parametrize("text", [CURIE, "Marie Curie married Pierre Curie and worked at the Sorbonne in Paris."])
def test_name_or_date_missing_from_request_entities_is_not_a_value(extract, text):
    response = extract(text, entities=[{"mentions": [[0, 11]]}], threshold=0.02)
    assert all(entity["name"].islower() for entity in response["entities"][1:])


def test_facts_are_extracted_throughout_long_text(extract):
    people = ["Ada Brenner", "Tom Okafor", "Ines Moreau", "Raj Patel", "Mia Lund", "Omar Haddad"]
    text = "".join(f"{FILLER * (31 + 7 * index)}{person} was born in Leeds. " for index, person in enumerate(people))
    response = extract(text, relations=["P19"])
    assert get_facts(response) == {(person, "P19", "Leeds") for person in people}
    assert len(response["triples"]) == len(people)
    assert [len(entity["mentions"]) for entity in response["entities"] if entity["name"] == "Leeds"] == [len(people)]


def test_distant_surname_resolves_to_same_person(extract):
    response = extract(f"Ada Brenner is a chemist. {FILLER * 120}Brenner was born in Leeds.")
    assert ("Ada Brenner", "P19", "Leeds") in get_facts(response)


@settings(max_examples=25)
@given(st.lists(st.text(max_size=12) | st.sampled_from([CURIE, " 🎉 ", "\r\n", "Ada Brenner"]), max_size=8))
def test_offsets_count_code_points(extract, parts):
    text = "".join(parts)
    response = extract(text, threshold=0.1)
    mentions = [mention for entity in response["entities"] for mention in entity["mentions"]]
    for passage in mentions + [evidence for triple in response["triples"] for evidence in triple["evidence"]]:
        assert text[passage["start"] : passage["end"]] == passage["text"] != ""
    assert all(
        triple["subject"]["entity"] != triple["object"]["entity"] and triple["evidence"]
        for triple in response["triples"]
    )


def test_health_readiness_and_openapi_examples_succeed(client, extract):
    extract(CURIE)  # queued behind the warm-up
    assert client.get("/health").status_code == client.get("/ready").status_code == 200
    document = client.get("/openapi.json").json()
    for path in "/extract", "/extract/batch":
        content = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        assert content["schema"]["$ref"].split("/")[-1] in document["components"]["schemas"]
        for example in content["examples"].values():
            response = client.post(path, json=example["value"]).json()
            assert all(result["triples"] for result in response.get("results", [response]))
