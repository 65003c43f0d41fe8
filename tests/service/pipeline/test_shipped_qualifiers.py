"""Events, qualifiers and inferred facts with the shipped reader."""


def get_triples(response):
    return {(t["subject"]["name"], t["relation"]["id"], t["object"]["name"]): t for t in response["triples"]}


def test_acquisition_has_its_amount_and_an_ownership(extract):
    triples = get_triples(extract("Quillon Mills bought Harbour Foods for $80 million on Thursday."))
    amount = triples["Quillon Mills", "qa4ie:acquired", "Harbour Foods"]["qualifiers"]["amount"]
    assert amount == {"value": 80_000_000, "unit": "USD"}
    assert "former" not in triples["Harbour Foods", "P127", "Quillon Mills"]["qualifiers"]


def test_tenure_has_its_period(extract):
    triples = get_triples(extract("Ada Brenner was the chief executive of Quillon Mills from 2014 to 2019."))
    qualifiers = triples["Quillon Mills", "P169", "Ada Brenner"]["qualifiers"]
    assert (qualifiers["start_time"], qualifiers["end_time"]) == ("2014", "2019")


def test_ended_and_current_tenures_differ(extract):
    for tense, period, expected in ("was", " from 2014 to 2019", True), ("is", "", None):
        triples = get_triples(extract(f"Ada Brenner {tense} the chief executive of Quillon Mills{period}."))
        assert triples["Ada Brenner", "P108", "Quillon Mills"]["qualifiers"].get("former") is expected


def test_relative_date_of_death_is_resolved_against_the_dateline(extract):
    triples = get_triples(extract("March 15, 2024\n\nThe novelist Ada Brenner died on Saturday in Leeds."))
    assert triples["Ada Brenner", "P570", "Saturday"]["object"]["value"] == "2024-03-09"


def test_inferred_facts_are_added_to_the_stated_ones(extract):
    text = "Ada Brenner is a Polish chemist. She was born in Radom, and studied at the Lublin Institute in Lublin."
    stated, all_triples = (
        get_triples(extract(text, inverses=True)),
        get_triples(extract(text, inverses=True, inferred=True)),
    )
    assert (
        stated.keys() == {key for key, triple in all_triples.items() if "inferred" not in triple} < all_triples.keys()
    )
