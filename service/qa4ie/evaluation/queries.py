"""Groups predictions and gold objects into queries, one per gold subject and relation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.matches import GoldTriple, Prediction, Step, find_failed_step
from qa4ie.evaluation.normalization import Words, normalize_answer
from qa4ie.evaluation.outputs import DocumentPredictions, PredictedEntity, contains_span
from qa4ie_model.entities import VALUE

Answers = list[tuple[PredictedEntity, float]]  # with their confidences, in descending order


class _NameIndex:
    """Looks up the gold and predicted entities of one document by normalized name."""

    def __init__(self, labels: Labels, output: DocumentPredictions) -> None:
        self.labels, self.output = labels, output
        self._gold_by_name: dict[Words, list[int]] = defaultdict(list)
        for index, mention_texts in enumerate(labels.mention_texts):
            for words in set(map(normalize_answer, mention_texts)):
                self._gold_by_name[words].append(index)
        self._predicted_by_name: dict[Words, list[int]] = defaultdict(list)
        for index, entity in enumerate(output.entities):
            for words in {
                normalize_answer(entity.name),
                *(normalize_answer(labels.document.text[start:end]) for start, end in entity.spans),
            }:
                self._predicted_by_name[words].append(index)

    def find_gold_entities(self, name: str) -> list[int]:
        return self._gold_by_name.get(normalize_answer(name), [])

    def find_predicted_entities(self, entity: int) -> set[int]:
        return {
            index
            for mention_text in self.labels.mention_texts[entity]
            for index in self._predicted_by_name.get(normalize_answer(mention_text), ())
        }

    def find_predicted_subjects(self, subject: int) -> set[int]:
        """Return the predicted entities that match a gold subject: by name, else by alias, else by span."""
        if self.labels.document.question:
            return set(range(len(self.output.entities)))  # only one subject was queried
        if alias_matches := self.find_predicted_entities(subject):
            name_matches = set(self._predicted_by_name.get(normalize_answer(self.labels.get_name(subject)), ()))
            # A system that reports no offsets has not merged mentions, so any alias matches.
            return name_matches | {
                index for index in alias_matches if not (name_matches and self.output.entities[index].spans)
            }
        gold_spans = self.labels.spans[subject]
        return {
            index
            for index, entity in enumerate(self.output.entities)
            if any(contains_span(span, gold_span) for span in entity.spans for gold_span in gold_spans)
        }


class EvaluationQuery:
    """A gold subject and a relation, with the gold `objects` and the predicted `answers`."""

    def __init__(self, name_index: _NameIndex, subject: int, subject_indexes: set[int], relation: str) -> None:
        self.subject, self.relation = subject, relation
        self.objects: list[int] = []
        self.answers: Answers = []
        self.find_gold_entities = name_index.find_gold_entities
        self._name_index, self._labels = name_index, name_index.labels
        self._predicted_subjects = [name_index.output.entities[index] for index in subject_indexes]
        self._common_fields = self._labels.document.id, self._labels.get_name(subject), relation

    def is_uncertain(self, objects: list[int]) -> bool:
        return any((self.subject, self.relation, index) in self._labels.uncertain_triples for index in objects)

    def build_prediction(self, answer: PredictedEntity, confidence: float, *, is_correct: bool) -> Prediction:
        # A document with one labelled subject labels few entities, so an unlabelled name is not an error of step 1.
        is_gold_entity = self.find_gold_entities(answer.name) or self._labels.document.subject is not None
        step: Step = "read" if is_gold_entity or answer.type in (VALUE, None) else "entities"
        return Prediction(*self._common_fields, answer.name, confidence, is_correct, step)

    def build_gold_triple(self, object_: int, confidence: float | None) -> GoldTriple:
        entities = [
            self._name_index.output.entities[index] for index in self._name_index.find_predicted_entities(object_)
        ]
        step = find_failed_step(
            self._predicted_subjects, self.relation, entities, self._labels.document.entities[object_].type
        )
        return GoldTriple(*self._common_fields, self._labels.get_name(object_), confidence, step)


def iterate_queries(labels: Labels, outputs: Mapping[int, DocumentPredictions]) -> Iterator[EvaluationQuery]:
    """Yield each query that has a gold object or an answer. `outputs` maps each gold subject to its predictions."""
    question, name_indexes = labels.document.question, {}
    for subject, output in outputs.items():
        if id(output) not in name_indexes:
            name_indexes[id(output)] = _NameIndex(labels, output)
        name_index = name_indexes[id(output)]
        subject_indexes = name_index.find_predicted_subjects(subject)
        gold = [(relation, object_) for gold_subject, relation, object_ in labels.triples if gold_subject == subject]
        predicted = [
            (question.id if question else triple.relation, triple)
            for triple in output.triples
            if triple.subject in subject_indexes
        ]
        queries = {
            relation: EvaluationQuery(name_index, subject, subject_indexes, relation)
            for relation, _ in (*gold, *predicted)
        }
        for relation, object_ in gold:
            queries[relation].objects.append(object_)
        for relation, triple in predicted:
            queries[relation].answers.append((output.entities[triple.object], triple.confidence))
        yield from queries.values()
