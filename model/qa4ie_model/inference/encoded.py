"""A document after its one pass through the encoder, and the decoding of its tags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from qa4ie_model.entities import NAME_TYPES, Entity, Mention
from qa4ie_model.preprocessing.text import FloatArray, IntArray, TokenizedText
from qa4ie_model.preprocessing.windows import Window
from qa4ie_model.queries import TypedMention

OUTSIDE, BEGINS, INSIDE = range(3)
_FIRST_TAG_OF_ROLE = 0, 1, 1 + len(NAME_TYPES)
MAX_ANSWER_LENGTH = 12  # words
MIN_TYPE_PROBABILITY = 0.4  # that a word is part of a mention of a custom type

# Each word is tagged alone, which can split "Marguerite of" from "Enghien".
_NAME_CONNECTORS = frozenset(["of", "the", "and", "for", "between", "de", "van", "von"])


@dataclass(frozen=True, slots=True)
class EncodedText:
    text: TokenizedText
    windows: list[Window]
    states: list[FloatArray]  # for each window, [words, width]
    tags: FloatArray  # [words, TAG_COUNT] probabilities
    steps: FloatArray  # [words, 1 + MAX_STEP] probabilities


def decode_mentions(encoded: EncodedText) -> list[Entity]:
    """Returns one entity for each tagged mention, in text order."""
    text = encoded.text
    roles = np.add.reduceat(encoded.tags, _FIRST_TAG_OF_ROLE, axis=1)
    role = roles.argmax(1)
    in_name = role != OUTSIDE
    is_connector = np.array([word in _NAME_CONNECTORS for word in text.words[:-1]], bool) & in_name[1:]
    continues = np.zeros(len(role) + 1, bool)  # the word is in the same mention as the one before it
    continues[1:-1] = ((role[1:] == INSIDE) | is_connector) & in_name[:-1]
    (firsts,), (lasts,) = (in_name & ~continues[:-1]).nonzero(), (in_name & ~continues[1:]).nonzero()
    role_probabilities, next_inside = roles.max(1).tolist(), [*roles[1:, INSIDE].tolist(), 0.0]
    step = encoded.steps.argmax(1).tolist()

    entities = []
    for first, last, type_ in zip(firsts.tolist(), lasts.tolist(), _predict_types(encoded, firsts, lasts), strict=True):
        if not any(word[0].isalnum() for word in text.words[first : last + 1]):
            continue
        mention: Mention = (text.get_span(first, last),)
        next_fragment = last + step[last]
        if next_fragment > last + 1 and in_name[next_fragment] and continues[next_fragment]:
            mention += (text.get_span(next_fragment, lasts[lasts.searchsorted(next_fragment)]),)
        entities.append(Entity(type_, (mention,), min(*role_probabilities[first : last + 1], 1 - next_inside[last])))
    return entities


def decode_typed_mentions(text: TokenizedText, tags: FloatArray) -> list[TypedMention]:
    """Decodes tags [words, labels, 3]. Of overlapping mentions, the most confident one is kept."""
    candidates = []
    for label_index, (outside, begins, inside) in enumerate(tags.transpose(1, 2, 0)):
        in_mention = 1 - outside >= MIN_TYPE_PROBABILITY
        continues = np.zeros(len(outside) + 1, bool)
        continues[1:-1] = in_mention[1:] & in_mention[:-1] & (inside > begins)[1:]
        (firsts,), (lasts,) = (in_mention & ~continues[:-1]).nonzero(), (in_mention & ~continues[1:]).nonzero()
        candidates += [
            (float(1 - outside[first : last + 1].mean()), first, last, label_index)
            for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)
            if text.words[first][0].isalnum()
        ]
    is_taken, mentions = np.zeros(len(text.words), bool), []
    for confidence, first, last, label_index in sorted(candidates, reverse=True):
        if not is_taken[first : last + 1].any():
            is_taken[first : last + 1] = True
            mentions.append(TypedMention(label_index, text.get_span(first, last), confidence))
    return sorted(mentions, key=lambda mention: mention.span)


def assign_types(encoded: EncodedText, entities: Sequence[Entity]) -> list[Entity]:
    """Gives each entity that lacks a type the most probable type of its longest mention."""
    typed = list(entities)
    if untyped := [index for index, entity in enumerate(entities) if entity.type is None]:
        spans = [max((m[0] for m in entities[index].mentions), key=lambda span: span[1] - span[0]) for index in untyped]
        for index, type_ in zip(
            untyped, _predict_types(encoded, *encoded.text.find_word_ranges(np.array(spans))), strict=True
        ):
            typed[index] = replace(entities[index], type=type_)
    return typed


def _predict_types(encoded: EncodedText, firsts: IntArray, lasts: IntArray) -> list[str]:
    _, begins, inside = _FIRST_TAG_OF_ROLE
    by_type = encoded.tags[:, begins:inside] + encoded.tags[:, inside:]
    totals = by_type.cumsum(0, dtype=np.float64)
    return [NAME_TYPES[index] for index in (totals[lasts] - totals[firsts] + by_type[firsts]).argmax(1).tolist()]


def decode_word_sequence(encoded: EncodedText, first: int) -> Mention:
    """Follows the next-word pointer from an answer's first word until it points at the end symbol."""
    runs = [[first, first]]
    for _ in range(MAX_ANSWER_LENGTH - 1):
        word = runs[-1][1]
        step = int(encoded.steps[word].argmax())
        if step == 0:
            break
        if step == 1:
            runs[-1][1] += 1
        else:
            runs.append([word + step, word + step])
    return tuple(encoded.text.get_span(*run) for run in runs)
