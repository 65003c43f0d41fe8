"""Converts labelled relations to questions, so that the reader generalizes to unseen questions."""

import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.data.json_files import read_json_values
from qa4ie_model.data.squad import SquadQuestion, parse_squad_questions
from qa4ie_model.entities import Entity
from qa4ie_model.preprocessing.text import SUBJECT
from qa4ie_model.relations import QUESTION_RELATION, Question, load_built_in_relations
from qa4ie_model.training.recipe import QuestionResources

ANSWERABLE_PROBABILITY = 0.55
MAX_ANSWER_WORDS = 4  # SQuAD's longer answers are clauses, not the objects of facts
REVERSED_PREFIX = "~"  # in `questions.txt`: the questions ask for the subject of a relation, given its object

_BUILT_IN_RELATIONS = list(load_built_in_relations().values())
_SENTENCE_START = re.compile(r"(?<=[a-z)\d][.?!]) +(?=[A-Z])")


@dataclass(frozen=True)
class QuestionTemplates:
    """Question templates and labels, by relation id."""

    questions: dict[str, list[str]]  # by relation
    labels: dict[str, list[str]]  # the label, then its aliases

    @classmethod
    def read(cls, resources: QuestionResources, excluded_relations: frozenset[str]) -> Self:
        """Load the templates in `resources` and `questions.txt`, except those of `excluded_relations`."""
        properties = json.loads(gzip.decompress(Path(resources.properties).read_bytes()))
        labels = {
            row["id"]: [row["label"], *row["aliases"]] for row in properties if row["id"] not in excluded_relations
        }
        questions = defaultdict(list, json.loads(Path(resources.templates).read_bytes()))
        for line in Path(__file__).with_name("questions.txt").read_text(encoding="utf-8").splitlines():
            relation, entry = line.split(" ", 1)
            own_labels, _, templates = entry.rpartition(": ")
            questions[relation] += [question.replace("_", SUBJECT) for question in templates.split(" | ")]
            if own_labels:
                labels[relation] = own_labels.split(" | ")
        return cls({id_: templates for id_, templates in questions.items() if id_ in labels}, labels)

    def sample_question(self, relation: str, rng: random.Random) -> Question:
        """Return a random question for `relation`, with its label, an alias or no label."""
        label, *aliases = self.labels[relation]
        return Question(
            QUESTION_RELATION.id,
            rng.choice(["", label, label, rng.choice(aliases or [label])]),
            rng.choice(self.questions[relation]),
        )


def add_relation_questions(
    document: LabelledDocument, templates: QuestionTemplates, count: int, rng: random.Random
) -> LabelledDocument:
    """Return `document` with questions for up to `count` relations, about half of which it labels."""

    def add_reversed(triples: tuple[LabelledTriple, ...]) -> tuple[LabelledTriple, ...]:
        return triples + tuple(
            replace(triple, subject=triple.object, relation=REVERSED_PREFIX + triple.relation, object=triple.subject)
            for triple in triples
            if REVERSED_PREFIX + triple.relation in templates.questions
        )

    triples, all_relations = add_reversed(document.triples), list(templates.questions)
    labelled = sorted({triple.relation for triple in triples} & templates.questions.keys())
    # Prefer hard negatives: relations that the entity types alone do not exclude.
    type_pairs = {(document.entities[t.subject].type, document.entities[t.object].type) for t in triples}
    compatible = [
        relation.id
        for relation in rng.sample(_BUILT_IN_RELATIONS, 40)
        if relation.id in templates.questions
        and any(subject in relation.subjects and object_ in relation.objects for subject, object_ in type_pairs)
    ]
    labelled_probability = ANSWERABLE_PROBABILITY if count < 3 else 0.3
    relations = dict.fromkeys(
        rng.choice(
            labelled
            if labelled and rng.random() < labelled_probability
            else compatible
            if compatible and rng.random() < 0.4
            else all_relations
        )
        for _ in range(count)
    )
    return replace(
        document,
        questions=tuple(replace(templates.sample_question(id_, rng), id=id_) for id_ in relations),
        triples=triples,
        uncertain=add_reversed(document.uncertain),
        exhaustive=frozenset(id_ for id_ in relations if id_.removeprefix(REVERSED_PREFIX) in document.exhaustive),
    )


def assign_question_id(document: LabelledDocument, id_: str) -> LabelledDocument:
    """Move `document.question` to its `questions` under `id_`, so that it can share a pass with other questions."""
    if document.question is None:
        return document

    def rename(relation: str) -> str:
        return id_ if relation == QUESTION_RELATION.id else relation

    return replace(
        document,
        question=None,
        questions=(replace(document.question, id=id_),),
        triples=tuple(replace(triple, relation=rename(triple.relation)) for triple in document.triples),
        uncertain=tuple(replace(triple, relation=rename(triple.relation)) for triple in document.uncertain),
        exhaustive=frozenset(map(rename, document.exhaustive)),
        unanswerable=tuple((subject, rename(relation)) for subject, relation in document.unanswerable),
    )


def read_squad_questions(path: Path) -> Iterator[LabelledDocument]:
    """Yield the SQuAD questions that mention a name in their paragraph, with that name as the subject."""
    for _, squad in read_json_values(path):
        yield from filter(None, map(_convert_squad_question, parse_squad_questions(squad)))


def _convert_squad_question(entry: SquadQuestion) -> LabelledDocument | None:
    context, name = entry.context, entry.subject_name
    answer = min(entry.answers, key=lambda span: span[1] - span[0], default=None)
    if name is None or (answer and not 0 < len(context[slice(*answer)].split()) <= MAX_ANSWER_WORDS):
        return None
    name_spans = [match.span() for match in re.finditer(re.escape(name), context)]
    spans = [min(name_spans, key=lambda span: abs(span[0] - answer[0])), answer] if answer else name_spans[:1]
    # Keep only the sentences from the subject to the answer: whole paragraphs cost three times as much.
    boundaries = [0, *(match.end() for match in _SENTENCE_START.finditer(context)), len(context)]
    start = max(offset for offset in boundaries if offset <= min(spans)[0])
    end = min(offset for offset in boundaries if offset >= max(b for _, b in spans))
    return LabelledDocument(
        text=context[start:end],
        entities=tuple(Entity(None, (((a - start, b - start),),)) for a, b in spans),
        triples=(LabelledTriple(0, QUESTION_RELATION.id, 1),) if answer else (),
        unanswerable=((0, QUESTION_RELATION.id),),
        question=Question(QUESTION_RELATION.id, "", entry.question.replace(name, SUBJECT, 1)),
    )
