"""Matches the qualifiers of the gold triples that were returned. Each key of a triple counts as one prediction."""

from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.matches import GoldTriple, MatchResults, Prediction
from qa4ie.evaluation.outputs import DocumentPredictions
from qa4ie.evaluation.triples import match_entities
from qa4ie.pipeline.dateline import find_dateline_date
from qa4ie.pipeline.qualifiers import parse_qualifiers


def match_qualifiers(labels: Labels, output: DocumentPredictions, threshold: float) -> MatchResults:
    """Compare values. A gold span is parsed as the reader's would be, and is ignored if it has no value."""
    document, matches = labels.document, MatchResults()
    gold_triples = {(t.subject, t.relation, t.object): t for t in document.triples if t.qualifiers is not None}
    if not gold_triples:
        return matches
    date, gold_indexes = find_dateline_date(document.text), match_entities(labels, output)
    for triple in output.triples:
        subject, object_ = gold_indexes[triple.subject], gold_indexes[triple.object]
        if triple.confidence < threshold or subject is None or object_ is None:
            continue
        if not (gold := gold_triples.pop((subject, triple.relation, object_), None)):
            continue
        alternatives = [parse_qualifiers(document.text, [span], date) for span in gold.qualifiers or ()]
        expected = [item for qualifiers in alternatives for item in qualifiers.items()] + [
            ("former", True)
        ] * gold.former
        correct_keys = {key for key, value in triple.qualifiers.items() if (key, value) in expected}
        name = labels.get_name(subject)
        for key, value in triple.qualifiers.items():
            matches.predictions.append(Prediction(document.id, name, key, str(value), 1.0, key in correct_keys))
        for key, value in dict(expected).items():
            matches.gold.append(GoldTriple(document.id, name, key, str(value), 1.0 if key in correct_keys else None))
    return matches
