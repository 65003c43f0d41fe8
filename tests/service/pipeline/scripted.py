"""A reader whose names, types and answers are scripted, so that tests do not depend on a model's predictions."""

import re
from dataclasses import dataclass, field

from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_model.entities import Entity, get_mention_text
from qa4ie_model.queries import Answer, TypedMention
from qa4ie_model.relations import load_built_in_relations


@dataclass
class ScriptedAnswer:
    """Entities and qualifiers are given by their text. An object that is not an entity becomes a word answer."""

    subject: str
    relation: str
    object: str
    confidence: float = 0.9
    qualifiers: dict[str, str] = field(default_factory=dict)
    former: bool = False
    inferred: bool = False


class ScriptedReader:
    """Tokenizes with `reader`. `names` maps each name to its type, and `terms` each type label to its mentions."""

    version, threshold, supports_questions = "scripted", 0.5, True
    capabilities = frozenset({"multiple_questions", "entity_types", "qualifiers"})
    relations = tuple(load_built_in_relations().values())

    def __init__(self, reader, names, answers=(), terms=None):
        self.encode, self.fits_question, self.device = reader.encode, reader.fits_question, reader.device
        self._names, self._answers, self._terms = names, answers, terms or {}
        self.asked = []  # the question ids of each call of `ask`

    def create_pipeline(self, linker):
        return Pipeline(self, self, linker)

    def find_mentions(self, encoded):
        spans = _find_spans(encoded.text.string, self._names)
        return [Entity(self._names[name], ((span,),), 1.0) for span, name in spans]

    def find_typed_mentions(self, encoded, labels):
        indexes = {term: index for index, label in enumerate(labels) for term in self._terms.get(label, ())}
        return [TypedMention(indexes[term], span, 0.9) for span, term in _find_spans(encoded.text.string, indexes)]

    def merge_mentions(self, encoded, mentions):
        groups = {}
        for entity in mentions:
            groups.setdefault(get_mention_text(encoded.text.string, entity.mentions[0]), []).append(entity)
        return [Entity(group[0].type, tuple(e.mentions[0] for e in group), 1.0) for group in groups.values()]

    def answer(self, encoded, entities, queries, threshold):
        asked = {(query.subject, relation.id) for query in queries for relation in query.proposal.relations}
        return self._select_answers(encoded.text.string, entities, asked, threshold)

    def ask(self, encoded, entities, subjects, questions, threshold):
        self.asked.append([question.id for question in questions])
        asked = {(subject, question.id) for subject in subjects for question in questions}
        return self._select_answers(encoded.text.string, entities, asked, threshold)

    def _select_answers(self, text, entities, asked, threshold):
        def find_span(part):
            return re.search(re.escape(part), text).span()

        indexes = {get_mention_text(text, m): index for index, entity in enumerate(entities) for m in entity.mentions}
        return [
            Answer(
                subject=indexes[answer.subject],
                relation=answer.relation,
                object=indexes.get(answer.object, (find_span(answer.object),)),
                score=1,
                confidence=answer.confidence,
                evidence=((0, len(text)),),
                qualifiers=tuple((key, find_span(part)) for key, part in answer.qualifiers.items()),
                former=answer.former,
                inferred=answer.inferred,
            )
            for answer in self._answers
            if (indexes.get(answer.subject), answer.relation) in asked
            and answer.confidence >= threshold
            and answer.object in text
        ]


def _find_spans(text, names):
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return [(match.span(), match[0]) for match in re.finditer(pattern, text)] if names else []
