"""Scores the default response on the model-labelled news articles and event sentences.

python -m benchmarks.news DATA_DIRECTORY [--model small] [--validation]
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import qa4ie
from benchmarks.accuracy import format_score
from qa4ie_model.data.annotations import read_annotations
from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.data.labels import add_implied_triples
from qa4ie_model.data.metrics import OverlapLabels, TripleKey
from qa4ie_model.relations import EVENT_PREFIX


@dataclass(frozen=True)
class Outcome:
    document: LabelledDocument
    triple: qa4ie.Triple
    gold: LabelledTriple | None  # None if the fact is wrong, or repeats one that the response already has


def match_response(extractor: qa4ie.Extractor, document: LabelledDocument) -> Iterator[Outcome]:
    """A gold fact matches once, in any of its forms. Facts that are labelled as arguable are not scored."""
    response, labels = extractor.extract(document.text), OverlapLabels(add_implied_triples(document))
    gold_by_form: dict[TripleKey, LabelledTriple] = {
        (form.subject, form.relation, form.object): gold
        for gold in document.triples
        for form in add_implied_triples(replace(document, triples=(gold,), uncertain=())).triples
    } | {(gold.subject, gold.relation, gold.object): gold for gold in document.triples}
    entities = [labels.match_entity(None, [(m.start, m.end) for m in entity.mentions]) for entity in response.entities]
    unmatched = set(document.triples)
    for triple in response.triples:
        key = entities[triple.subject.entity], triple.relation.id, entities[triple.object.entity]
        if (gold := gold_by_form.get(key)) in unmatched:
            unmatched.remove(gold)
            yield Outcome(document, triple, gold)
        elif gold or key not in labels.uncertain_triples:
            yield Outcome(document, triple, None)


def compute_calibration_error(outcomes: list[Outcome]) -> float:
    """The mean gap between confidence and accuracy, over ten bins."""
    gaps: Counter[int] = Counter()
    for outcome in outcomes:
        gaps[min(int(outcome.triple.confidence * 10), 9)] += outcome.triple.confidence - bool(outcome.gold)
    return sum(map(abs, gaps.values())) / len(outcomes)


def check_qualifiers(outcome: Outcome) -> Iterator[tuple[str, bool]]:
    """Yields whether the `amount` and `former` of a correct fact are correct. An amount must have the gold digits."""
    qualifiers = outcome.triple.model_dump()["qualifiers"]
    if outcome.gold and qualifiers.get("former"):
        yield "former", outcome.gold.former
    if outcome.gold and (amount := qualifiers.get("amount")):
        spans = [span for key, span in outcome.gold.qualifiers or () if key == "amount"]
        digits = {re.sub(r"\D", "", outcome.document.text[slice(*span)]).strip("0") for span in spans}
        yield "amount", str(round(amount["value"])).strip("0") in digits


def report_scores(extractor: qa4ie.Extractor, name: str, data: Path) -> list[Outcome]:
    documents = read_annotations(name, data)
    outcomes = [outcome for document in documents for outcome in match_response(extractor, document)]
    for label, prefix in (("all relations", ""), ("event relations", EVENT_PREFIX)):
        is_correct = [bool(o.gold) for o in outcomes if o.triple.relation.id.startswith(prefix)]
        gold_count = sum(triple.relation.startswith(prefix) for document in documents for triple in document.triples)
        print(
            f"{name}, {label}: {sum(is_correct)} correct, {format_score(sum(is_correct), len(is_correct), gold_count)}"
        )
    print(f"{name}: calibration error {100 * compute_calibration_error(outcomes):.1f}")
    counts = Counter(result for outcome in outcomes for result in check_qualifiers(outcome))
    for key in ("amount", "former"):
        print(f"{name}, {key}: {counts[key, True]} correct of {counts[key, True] + counts[key, False]}")
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--validation", action="store_true", help="score the validation articles, and list the errors")
    arguments = parser.parse_args()
    loaded_extractor = qa4ie.load(model=arguments.model)
    for annotations in ["news-validation"] if arguments.validation else ["news-test", "events-test"]:
        for result in report_scores(loaded_extractor, annotations, arguments.data):
            if arguments.validation and not result.gold:
                fact = result.triple
                print(fact.confidence, fact.subject.name, fact.relation.label, fact.object.name, sep=" | ")
