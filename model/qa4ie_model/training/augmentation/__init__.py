"""Data augmentation: generates questions for labelled sentences, from thousands of templates.

A reader that is trained only on labelled relations maps a new question to the nearest one that it knows. Each
augmentation trains one part of a question: the relation's name, the answer's category, or the words beside the
answer.
"""

from collections.abc import Iterator, Sequence

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.training.augmentation.categories import ask_name_category, ask_noun_category
from qa4ie_model.training.augmentation.cues import ask_context_cue
from qa4ie_model.training.augmentation.relations import ask_inserted_fact, ask_labelled_relation, ask_unstated_property
from qa4ie_model.training.augmentation.sampler import QuestionSampler

AUGMENTATION_WEIGHTS = {
    ask_labelled_relation: 3,
    ask_unstated_property: 1,
    ask_name_category: 3,
    ask_noun_category: 3,
    ask_context_cue: 4,
    ask_inserted_fact: 2,
}


def augment_documents(
    documents: Sequence[LabelledDocument], sampler: QuestionSampler, attempts_per_document: float
) -> Iterator[LabelledDocument]:
    """Generate question documents.

    Args:
        documents: Single sentences with all their entities, and with their gold triple first.
        sampler: The random state and the question resources.
        attempts_per_document: The number of attempts per document. An attempt may yield nothing.

    Yields:
        Documents with a question prefix.
    """
    labelled = [document for document in documents if document.triples]
    for document in sampler.rng.choices(labelled, k=round(attempts_per_document * len(documents))) if labelled else ():
        (augmentation,) = sampler.rng.choices(list(AUGMENTATION_WEIGHTS), list(AUGMENTATION_WEIGHTS.values()))
        if augmented := augmentation(sampler, document, document.triples[0]):
            yield augmented
