"""A document's gold labels, with the names of its entities."""

from collections.abc import Container

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.metrics import GoldLabels
from qa4ie_model.entities import get_mention_text


def get_labelled_relations(document: LabelledDocument) -> set[str]:
    """Return the ids of the relations for which `document` has a positive or negative label."""
    unanswerable = {relation for _, relation in document.unanswerable}
    return {triple.relation for triple in document.triples} | unanswerable | document.exhaustive


class Labels(GoldLabels):
    """Extends the scoring rules that evaluation shares with training by entity names.

    Args:
        document: The labelled document.
        relations: The relations to score, or None for all.
    """

    def __init__(self, document: LabelledDocument, relations: Container[str] | None = None) -> None:
        super().__init__(document, relations)
        self.mention_texts = [
            [get_mention_text(document.text, mention) for mention in entity.mentions] for entity in document.entities
        ]

    def list_subjects(self) -> list[int]:
        """Return the sorted indexes of the entities that are the subject of a label."""
        document = self.document
        subjects = {triple.subject for triple in document.triples} | {subject for subject, _ in document.unanswerable}
        return sorted(subjects if document.subject is None else subjects | {document.subject})

    def get_name(self, entity_index: int) -> str:
        """Return the entity's mention with the most words. Contiguous ones come first: only they can be searched."""
        mentions = zip(self.document.entities[entity_index].mentions, self.mention_texts[entity_index], strict=True)
        return max(mentions, key=lambda pair: (len(pair[0]) == 1, pair[1].count(" ")))[1]
