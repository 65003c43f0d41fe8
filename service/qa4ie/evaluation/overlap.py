"""Matches Open IE triples, which have no relation ids, by their objects alone.

In the paper, people then verified the matched triples. That step is omitted here, so the scores are an upper bound.
"""

from collections import defaultdict
from fractions import Fraction

from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.matches import GoldTriple, MatchResults, Prediction
from qa4ie.evaluation.normalization import Words, count_common_words, normalize_answer
from qa4ie.evaluation.outputs import DocumentPredictions

MIN_COVERAGE = Fraction(1, 5)  # fraction of a gold answer's words


def match_by_overlap(labels: Labels, output: DocumentPredictions) -> MatchResults:
    """Match each prediction to the unmatched gold triple whose object it covers best."""
    unmatched_by_object = defaultdict(list)
    for gold_key in reversed(labels.triples):
        unmatched_by_object[gold_key[2]].append(gold_key)
    answers_by_word: dict[str, set[tuple[int, Words]]] = defaultdict(set)
    for object_ in unmatched_by_object:
        for answer in map(normalize_answer, labels.mention_texts[object_]):
            for word in answer:
                answers_by_word[word].add((object_, answer))

    document_id, matches, matched_confidences = labels.document.id, MatchResults(), {}
    for triple in output.triples:
        names = output.entities[triple.subject].name, triple.relation, output.entities[triple.object].name
        words = normalize_answer(names[2])
        candidates = {
            (index, answer)
            for word in words
            for index, answer in answers_by_word.get(word, ())
            if unmatched_by_object[index]
        }
        coverage, best_object = max(
            ((Fraction(count_common_words(words, answer), len(answer)), index) for index, answer in candidates),
            default=(0, 0),
        )
        if is_correct := coverage >= MIN_COVERAGE:
            matched_confidences[unmatched_by_object[best_object].pop()] = triple.confidence
        matches.predictions.append(Prediction(document_id, *names, triple.confidence, is_correct))
    for subject, relation, object_ in labels.triples:
        matches.gold.append(
            GoldTriple(
                document_id,
                labels.get_name(subject),
                relation,
                labels.get_name(object_),
                matched_confidences.get((subject, relation, object_)),
            )
        )
    return matches
