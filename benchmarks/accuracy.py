"""Scores a reader alone, at its default threshold, on the public test files. Needs only the model package.

python -m benchmarks.accuracy DATA_DIRECTORY READER [TEST...]
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from qa4ie_model.data.corpus import LabelledDocument, parse_document, read_corpus
from qa4ie_model.data.json_files import read_json_values
from qa4ie_model.data.metrics import GoldLabels, compute_precision_recall_f1, score_answers
from qa4ie_model.devices import choose_device
from qa4ie_model.hub import resolve_reader
from qa4ie_model.inference.encoded import assign_types, decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.queries import Answer
from qa4ie_model.training.validation import query_all_relations
from qa4ie_model.training.zero_shot import read_zero_shot_questions, score_questions

BIORED_LABELS = {"ChemicalEntity": "chemical", "DiseaseOrPhenotypicFeature": "disease"}
FIRE_RELATIONS = {"ActionBuy": "qa4ie:acquired", "ActionMerge": "qa4ie:merged_with"}


def format_score(correct_count: int, predicted_count: int, gold_count: int) -> str:
    precision, recall, f1 = compute_precision_recall_f1(correct_count, predicted_count, gold_count)
    return f"precision {100 * precision:.1f}, recall {100 * recall:.1f}, F1 {100 * f1:.1f} ({gold_count} gold)"


def score_sets(pairs: Iterable[tuple[set[object], set[object]]]) -> str:
    """Scores the (predicted, gold) sets of each document."""
    counts = [(len(predicted & gold), len(predicted), len(gold)) for predicted, gold in pairs]
    return format_score(*map(sum, zip(*counts, strict=True)))


def answer_with_gold_entities(reader: Reader, document: LabelledDocument) -> list[Answer]:
    encoded = reader.encode(document.text)
    return query_all_relations(reader, encoded, assign_types(encoded, document.entities), reader.threshold)


def score_redocred(reader: Reader, data: Path) -> str:
    """Stated and inferred facts, since the labels have both."""
    counts = {"entities given": Counter[bool](), "raw text": Counter[bool]()}
    gold_count = 0
    for document in read_corpus(data / "documents/redocred-test-first-half.jsonl.gz"):
        labels, encoded = GoldLabels(document), reader.encode(document.text)
        gold_count += len(labels.triples)
        predicted = reader.merge_mentions(encoded, decode_mentions(encoded))
        for count, entities in zip(counts.values(), (document.entities, predicted), strict=True):
            answers = query_all_relations(reader, encoded, entities, reader.threshold)
            count.update(scored.is_correct for scored in score_answers(labels, entities, answers))
    return "; ".join(f"{name}: {format_score(c[True], c.total(), gold_count)}" for name, c in counts.items())


def score_fewrel(reader: Reader, data: Path) -> str:
    """Ten relations that training excludes, all asked as questions of each subject."""
    questions = read_zero_shot_questions(data / "questions/trial-relations.json")
    rows = [row for row in read_corpus(data / "sentences/fewrel-test.jsonl.gz") if row.triples[0].relation in questions]
    outcomes = [
        scored.is_correct for row in rows for scored in score_questions(reader, row, questions, reader.threshold)
    ]
    return format_score(sum(outcomes), len(outcomes), len(rows))


def score_biored(reader: Reader, data: Path) -> str:
    """Exact spans of two entity types whose labels training excludes."""

    def find_mentions(document: LabelledDocument) -> tuple[set[object], set[object]]:
        labels, gold = list(BIORED_LABELS.values()), dict(document.entity_types)
        mentions = reader.find_typed_mentions(reader.encode(document.text), labels)
        return (
            {(labels[mention.label_index], mention.span) for mention in mentions},
            {(label, span) for name, label in BIORED_LABELS.items() for span in gold.get(name, ())},
        )

    return score_sets(find_mentions(d) for d in read_corpus(data / "documents/biored.jsonl.gz") if "/test/" in d.id)


def score_fire(reader: Reader, data: Path) -> str:
    """Purchases and mergers, with entities given. FIRE also labels planned deals, which the reader leaves out."""

    def normalize_triples(triples: Iterable[tuple[int, str, object]]) -> set[object]:
        return {
            (relation, frozenset(ends) if relation.endswith("_with") else tuple(ends))
            for subject, relation, object_ in triples
            for ends in [(subject, object_)]
            if relation in FIRE_RELATIONS.values()
        }

    rows = [row for _, row in read_json_values(data / "sentences/fire.jsonl.gz") if "/test/" in row["id"]]
    return score_sets(
        (
            normalize_triples((a.subject, a.relation, a.object) for a in answer_with_gold_entities(reader, document)),
            normalize_triples((s, FIRE_RELATIONS.get(r, r), o) for s, r, o in row["source_triples"]),
        )
        for row, document in zip(rows, map(parse_document, rows), strict=True)
    )


def score_hyperred(reader: Reader, data: Path) -> str:
    """The years of start, end and point in time, on the labelled triples that the reader returns."""
    pairs: list[tuple[set[object], set[object]]] = []
    for document in read_corpus(data / "sentences/hyperred-qualifiers.jsonl.gz"):
        if "/dev/" not in document.id:
            continue
        answers = {(a.subject, a.relation, a.object): a for a in answer_with_gold_entities(reader, document)}
        for triple in document.triples:
            if answer := answers.get((triple.subject, triple.relation, triple.object)):
                predicted, gold = (
                    {(key, year) for key, span in spans for year in re.findall(r"\b\d{4}", document.text[slice(*span)])}
                    for spans in (answer.qualifiers, triple.qualifiers or ())
                )
                pairs.append((set(predicted), set(gold)))
    return f"{score_sets(pairs)}, on {len(pairs)} returned triples"


TESTS: dict[str, Callable[[Reader, Path], str]] = {
    "redocred": score_redocred,
    "fewrel": score_fewrel,
    "biored": score_biored,
    "fire": score_fire,
    "hyperred": score_hyperred,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("reader", help="small, large or a directory")
    parser.add_argument("tests", nargs="*", help=f"of {', '.join(TESTS)}; all by default")
    arguments = parser.parse_args()
    loaded_reader = Reader.load(resolve_reader(arguments.reader), choose_device("auto"), exported=True)
    for test in arguments.tests or TESTS:
        print(f"{test}: {TESTS[test](loaded_reader, arguments.data)}", flush=True)
