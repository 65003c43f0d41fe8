"""Pseudo-labels the relations that a corpus never labels.

Their facts were trained as weak negatives, so on similar text the reader ranks them well but scores them low: a
biography's "is an American politician" falls below the threshold, while the same words pass it elsewhere.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import VALUE, Entity, Mention, get_mention_text
from qa4ie_model.queries import Answer

KNOWN_ANSWER_BIAS = 2.5  # added for words that are a labelled answer to the same relation elsewhere
MIN_POSITIVE_SCORE = 1.5  # after the bias is added
MIN_UNCERTAIN_SCORE = -2.0


def collect_known_answers(documents: Iterable[LabelledDocument]) -> frozenset[tuple[str, str]]:
    """Return the (relation, lower-case answer text) pairs that are labelled at least twice."""
    counts = Counter(
        (triple.relation, get_mention_text(document.text, document.entities[triple.object].mentions[0]).lower())
        for document in documents
        for triple in document.triples
    )
    return frozenset(answer for answer, count in counts.items() if count > 1)


def add_missing_labels(
    document: LabelledDocument,
    answers: Sequence[Answer],
    labelled_relations: Container[str],
    known_answers: Container[tuple[str, str]],
    score_bias: float,
) -> LabelledDocument:
    """Add triples for unlabelled relations, and for non-name answers, which no corpus labels exhaustively.

    Args:
        document: The document to label.
        answers: The reader's answers, by descending confidence.
        labelled_relations: The relations that the corpus labels; their entity answers are skipped.
        known_answers: The result of `collect_known_answers`.
        score_bias: Added to each answer's score.

    Returns:
        The document with confident answers as triples, and weaker ones as uncertain triples.
    """
    entities = list(document.entities)
    value_indexes = {
        mention[0][0]: index
        for index, entity in enumerate(entities)
        if entity.type == VALUE
        for mention in entity.mentions
    }
    answered: set[tuple[str, int]] = {(triple.relation, triple.object) for triple in document.triples}
    positives, uncertain = list(document.triples), list(document.uncertain)

    def get_or_add_value(mention: Mention) -> int:
        if value_indexes.setdefault(mention[0][0], len(entities)) == len(entities):
            entities.append(Entity(VALUE, (mention,)))
        return value_indexes[mention[0][0]]

    for answer in answers:
        if isinstance(answer.object, int):
            if answer.relation in labelled_relations or answer.score + score_bias < MIN_UNCERTAIN_SCORE:
                continue
            object_, is_confident = answer.object, answer.score + score_bias >= MIN_POSITIVE_SCORE
        else:
            words = get_mention_text(document.text, answer.object).lower()
            is_known = (answer.relation, words) in known_answers
            if (
                not is_known
                and (answer.relation, words.split()[-1]) not in known_answers
                and answer.score + score_bias < 0
            ):
                continue
            object_, is_confident = (
                get_or_add_value(answer.object),
                is_known and answer.score + score_bias + KNOWN_ANSWER_BIAS >= MIN_POSITIVE_SCORE,
            )
        # Only the top-scoring subject gets an answer; the others remain negatives.
        if (answer.relation, object_) not in answered:
            # Across sentences, a low score too often has the wrong subject.
            (positives if is_confident and len(answer.evidence) == 1 else uncertain).append(
                LabelledTriple(answer.subject, answer.relation, object_)
            )
            answered.add((answer.relation, object_))
    return replace(document, entities=tuple(entities), triples=tuple(positives), uncertain=tuple(uncertain))
