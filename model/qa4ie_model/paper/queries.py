"""Formats queries and selects their windows, identically for training and inference."""

from collections.abc import Sequence

import numpy as np

from qa4ie_model.entities import Entity, get_mention_text
from qa4ie_model.preprocessing.text import SUBJECT, TokenizedText
from qa4ie_model.preprocessing.windows import Window
from qa4ie_model.relations import Question, Relation


def get_entity_name(text: TokenizedText, entity: Entity) -> str:
    """Return the text of the entity's longest mention."""
    return max((get_mention_text(text.string, mention) for mention in entity.mentions), key=len)


def format_query(relation: Relation | Question, name: str) -> str:
    return relation.question.replace(SUBJECT, name) if isinstance(relation, Question) else f"{name}: {relation.label}"


def select_subject_windows(text: TokenizedText, windows: Sequence[Window], subject: Entity) -> list[Window]:
    """Return the windows that mention `subject`, or all if the first sentence does, as pronouns may refer to it."""
    first_words, _ = text.find_word_ranges(np.array([mention[0] for mention in subject.mentions]))
    if text.sentence[first_words.min()] == 0:
        return list(windows)
    return [window for window in windows if ((window.start <= first_words) & (first_words < window.end)).any()]
