"""The state that the augmentations share: the random generator, the templates and the usage counts."""

import random
from collections import Counter
from collections.abc import Sequence

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.relations import QUESTION_RELATION, Question
from qa4ie_model.training.augmentation.phrases import Phrase
from qa4ie_model.training.augmentation.wikidata import Property, WikidataEntity, WikidataResources
from qa4ie_model.training.questions import QuestionTemplates

ANSWERABLE_PROBABILITY = 0.6
NO_LABEL_PROBABILITY = 0.15
MAX_USES = 40  # per category or cue, so that frequent ones do not dominate


class QuestionSampler:
    """Samples questions and answers with a fixed seed."""

    def __init__(self, templates: QuestionTemplates, wikidata: WikidataResources) -> None:
        self.templates, self.wikidata = templates, wikidata
        self.rng = random.Random(0)
        self.properties_by_id = {property_.id: property_ for property_ in wikidata.properties}
        self.usage_counts: Counter[str] = Counter()
        # Unanswerable questions are sampled from earlier answerable ones, so that the text does not leak the label.
        self.categories: list[tuple[str, str | None]] = []
        self.noun_categories: list[str] = []
        self.cues: list[Phrase] = []

    def sample_answer(self, property_: Property) -> WikidataEntity:
        if property_.literal:
            number = (
                self.rng.randint(1700, 2020) if property_.literal == "TIME" else int(10 ** self.rng.uniform(0.3, 5))
            )
            return WikidataEntity(str(number), property_.literal)
        return self.rng.choice(property_.answers or self.wikidata.entities)

    def sample_question(self, phrases: Sequence[Phrase], type_: str | None) -> Question:
        phrase = self.rng.choice([phrases[0], self.rng.choice(phrases)])
        template = self.rng.choice(phrase.questions)
        what = self.rng.choice({"PER": ["who"], "ORG": ["who", "what"]}.get(type_ or "", ["what"]))
        template = template.replace("{what}", what)
        return self.build_question(self.rng.choice([phrases[0], phrase]).words, template[0].upper() + template[1:])

    def build_question(self, label: str, template: str) -> Question:
        return Question(QUESTION_RELATION.id, "" if self.rng.random() < NO_LABEL_PROBABILITY else label, template)

    def sample_is_answerable(self) -> bool:
        return self.rng.random() < ANSWERABLE_PROBABILITY

    def count_and_check_limit(self, words: str, max_uses: int = MAX_USES) -> bool:
        """Count one use of `words`, and return whether its count exceeds `max_uses`."""
        self.usage_counts[words] += 1
        return self.usage_counts[words] > max_uses


def get_objects(document: LabelledDocument, subject: int, relation: str) -> list[int]:
    return [triple.object for triple in document.triples if (triple.subject, triple.relation) == (subject, relation)]


def build_question_document(
    document: LabelledDocument, subject: int, objects: Sequence[int], question: Question
) -> LabelledDocument:
    """Return a copy of `document` whose only answers to `question` about `subject` are `objects`."""
    return LabelledDocument(
        text=document.text,
        entities=document.entities,
        triples=tuple(LabelledTriple(subject, QUESTION_RELATION.id, object_) for object_ in objects),
        unanswerable=((subject, QUESTION_RELATION.id),),
        question=question,
    )
