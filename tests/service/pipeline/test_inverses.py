import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.pipeline.inverses import Fact, resolve_inverses
from qa4ie.pipeline.redundancy import IMPLIED_BY
from qa4ie_linker import Link
from qa4ie_model.relations import load_built_in_relations


def resolve_triples(triples, relations=None, subjects=None, inverses=False, links=()):
    facts = [Fact(*triple, 0.9, ()) for triple in triples]
    options = {"relations": relations, "subjects": subjects, "inverses": inverses, "links": links}
    return {
        (fact.subject, fact.relation, fact.object)
        for fact in resolve_inverses(
            facts, known_relations=load_built_in_relations(), confident_threshold=0.5, **options
        )
    }


@pytest.mark.parametrize(
    ("predicted", "expected_default", "expected_with_inverses"),
    [
        ([(1, "P26", 0)], {(0, "P26", 1)}, {(0, "P26", 1), (1, "P26", 0)}),
        ([(0, "P355", 1)], {(1, "P749", 0)}, {(1, "P749", 0), (0, "P355", 1)}),
        ([(0, "P40", 1)], {(0, "P40", 1)}, {(0, "P40", 1)}),
        ([(1, "P22", 0)], {(1, "P22", 0)}, {(1, "P22", 0)}),
        ([(0, "P40", 1), (1, "P22", 0)], {(1, "P22", 0)}, {(0, "P40", 1), (1, "P22", 0)}),
    ],
)
def test_fact_is_returned_once_unless_inverses_are_requested(predicted, expected_default, expected_with_inverses):
    assert resolve_triples(predicted) == expected_default
    assert resolve_triples(predicted, inverses=True) == expected_with_inverses


def test_requested_relation_or_subject_keeps_its_direction():
    assert resolve_triples([(0, "P355", 1)], relations=frozenset({"P355"})) == {(0, "P355", 1)}
    assert resolve_triples([(0, "P355", 1)], relations=frozenset({"P355"}), inverses=True) == {(0, "P355", 1)}
    assert resolve_triples([(0, "P355", 1)], subjects={0}) == {(0, "P355", 1)}
    assert resolve_triples([(1, "P26", 0)], subjects={1}) == {(1, "P26", 0)}


def test_entities_with_same_link_yield_one_fact_and_no_self_relation():
    poland = Link("wikidata", "Q36", "Poland", 0.9)
    assert resolve_triples([(0, "P27", 2), (0, "P27", 1), (1, "P17", 2)], links=[None, poland, poland]) == {
        (0, "P27", 2)
    }


@pytest.mark.parametrize(("father_confidence", "expected"), [(0.6, ["P22"]), (0.06, ["P40", "P22"])])
def test_confident_child_is_redundant_only_with_confident_father(father_confidence, expected):
    facts = [Fact(0, "P40", 1, 0.9, ()), Fact(1, "P22", 0, father_confidence, ())]
    resolved = resolve_inverses(
        facts,
        known_relations=load_built_in_relations(),
        relations=None,
        subjects=None,
        inverses=False,
        confident_threshold=0.5,
    )
    assert [fact.relation for fact in resolved] == expected


RELATED_IDS = sorted({*IMPLIED_BY, *(other.relation for others in IMPLIED_BY.values() for other in others)})


@given(st.sets(st.tuples(st.sampled_from(RELATED_IDS), st.booleans()), max_size=8))
def test_every_omitted_fact_follows_from_a_returned_one(directed_relations):
    predicted = {(int(is_reversed), id_, int(not is_reversed)) for id_, is_reversed in directed_relations}
    returned = resolve_triples(predicted)

    def is_implied(subject, relation, object_):
        return (subject, relation, object_) in returned or any(
            is_implied(object_, other, subject) if is_reversed else is_implied(subject, other, object_)
            for other, is_reversed in IMPLIED_BY.get(relation, ())
        )

    assert returned <= predicted <= resolve_triples(predicted, inverses=True)
    assert all(is_implied(*triple) for triple in predicted)


def test_distinct_periods_of_linked_entities_stay_apart():
    periods = [{}, {"start_time": "2001", "end_time": "2005"}, {"start_time": "2001"}, {"start_time": "2014"}]
    facts = [Fact(0, "P108", index, 0.9, (), period) for index, period in enumerate(periods, 1)]
    options = {"known_relations": (), "relations": None, "subjects": None, "inverses": False}
    links = [None, *[Link("firms", "F1", "Quillon", 0.9)] * len(periods)]
    resolved = resolve_inverses(facts, confident_threshold=0.5, links=links, **options)
    assert [fact.qualifiers for fact in resolved] == [periods[1], periods[3]]
