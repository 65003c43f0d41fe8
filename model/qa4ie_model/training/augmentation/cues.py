"""An augmentation that builds a question from the words beside an answer."""

import re

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.training.augmentation.phrases import PREPOSITIONS, Phrase, build_noun_phrase
from qa4ie_model.training.augmentation.sampler import QuestionSampler, build_question_document

_CLAUSE_BOUNDARY = re.compile(r"\b(who|whose|which|that|where|when|while|but)\b|[;:]")


def ask_context_cue(
    sampler: QuestionSampler, document: LabelledDocument, triple: LabelledTriple
) -> LabelledDocument | None:
    """Ask about the entity that opens the sentence, using the words beside another entity. None if none fit."""
    subject = min(range(len(document.entities)), key=lambda index: document.entities[index].mentions[0])
    ((start, end), *_) = document.entities[subject].mentions[0]
    cues = [
        (phrase, index)
        for index, entity in enumerate(document.entities)
        if index != subject and not _CLAUSE_BOUNDARY.search(document.text, end, entity.mentions[0][0][0])
        if (phrase := _find_adjacent_phrase(sampler, document.text, *entity.mentions[0][0]))
    ]
    if not cues or document.text[:start].strip('" ') not in ("", "The"):
        return None
    phrase, object_ = min(cues, key=lambda cue: sampler.usage_counts[cue[0].words])
    if sampler.count_and_check_limit(phrase.words):
        return None
    sampler.cues.append(phrase)
    objects = [index for cue, index in cues if cue == phrase]
    if not sampler.sample_is_answerable():
        phrase, objects = sampler.rng.choice(sampler.cues), []
        if phrase.words[:4] in document.text:
            return None
    return build_question_document(
        document, subject, objects, sampler.sample_question([phrase], document.entities[object_].type)
    )


def _find_adjacent_phrase(sampler: QuestionSampler, text: str, start: int, end: int) -> Phrase | None:
    before = re.search(r"\b([a-z]+(?: [a-z]{2,7})?) (?:the )?$", text[max(start - 40, 0) : start])
    after = re.match(r" ([a-z]+)(?=[,.]| (?:of|in|and) )", text[end:])
    words = before[1].removesuffix(" the").split() if before else []
    phrase = None
    if words and words[-1] in PREPOSITIONS and len(words) == 2:
        phrase = sampler.wikidata.grammar.parse_phrase(" ".join(words))
    elif words and words[-1] in sampler.wikidata.nouns and text[:start].endswith(f"{words[-1]} "):
        phrase = build_noun_phrase(words[-1])
    elif after and after[1] in sampler.wikidata.nouns:
        phrase = build_noun_phrase(after[1])
    return phrase if phrase and sampler.wikidata.excluded_words.isdisjoint(phrase.words.split()) else None
