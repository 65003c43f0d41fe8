"""Matches answers to gold objects when subjects are given by name: the paper's `qa` and `ie` settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.matches import MatchResults, Step
from qa4ie.evaluation.normalization import compute_squad_scores
from qa4ie.evaluation.outputs import DocumentPredictions
from qa4ie.evaluation.queries import iterate_queries


def match_ie_answers(labels: Labels, outputs: Mapping[int, DocumentPredictions]) -> MatchResults:
    """Match every answer. One is correct if it equals a mention of a gold object that is not yet matched."""
    matches = MatchResults()
    for query in iterate_queries(labels, outputs):
        matched_confidences: dict[int, float] = {}
        for answer, confidence in query.answers:
            candidates = query.find_gold_entities(answer.name)
            object_ = next(
                (index for index in candidates if index in query.objects and index not in matched_confidences), None
            )
            if object_ is not None:
                matched_confidences[object_] = confidence
            elif not labels.is_fully_labelled(query.subject, query.relation) or query.is_uncertain(candidates):
                continue
            matches.predictions.append(query.build_prediction(answer, confidence, is_correct=object_ is not None))
        matches.gold += [query.build_gold_triple(index, matched_confidences.get(index)) for index in query.objects]
    return matches


def match_qa_answers(labels: Labels, outputs: Mapping[int, DocumentPredictions], threshold: float) -> MatchResults:
    """Match only the top answer of each answerable query, against every mention of its gold objects."""
    matches = MatchResults()
    for query in iterate_queries(labels, outputs):
        if not query.objects:
            continue
        # With several gold objects, a miss is attributed to the latest step that any of them reached.
        gold_query = max(
            (query.build_gold_triple(index, None) for index in query.objects),
            key=lambda gold: get_args(Step).index(gold.step),
        )
        for answer, confidence in query.answers[:1]:
            is_exact, f1 = compute_squad_scores(
                answer.name, (gold for index in query.objects for gold in labels.mention_texts[index])
            )
            matches.predictions.append(query.build_prediction(answer, confidence, is_correct=is_exact))
            gold_query = replace(
                gold_query, confidence=confidence if is_exact else None, token_f1=f1 * (confidence >= threshold)
            )
        matches.gold.append(gold_query)
    return matches
