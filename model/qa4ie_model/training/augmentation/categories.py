"""Augmentations that ask for an answer by its category."""

import re
from collections.abc import Iterator
from dataclasses import replace

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import VALUE, Entity, Span, get_mention_text
from qa4ie_model.preprocessing.text import SUBJECT
from qa4ie_model.training.augmentation.sampler import MAX_USES, QuestionSampler, build_question_document, get_objects

_CATEGORY_POSITION = re.compile(
    r"^(?:Who|What)(?= (?!is|was|are)(?:does|did|\w+ed|wrote|made) )|(?<=[Ww]hich) \w+(?= (?:is|was|does|did) )"
)
_CATEGORY_TEMPLATES = (
    "What is the {} of _?",
    "What is _'s {}?",
    "Which {} is _ associated with?",
    "To which {} does _ belong?",
    "Which {} does _ have?",
    "In which {} is _?",
)


def ask_name_category(
    sampler: QuestionSampler, document: LabelledDocument, triple: LabelledTriple
) -> LabelledDocument | None:
    """Ask for a name by category: "Which river does X border on?" has an answer, "Which dynasty ..." has none."""
    categories = [
        sampler.wikidata.categories.get(get_mention_text(document.text, entity.mentions[0]), ())
        for entity in document.entities
    ]
    objects, type_ = get_objects(document, triple.subject, triple.relation), document.entities[triple.object].type
    category = sampler.rng.choice(categories[triple.object] or [""])
    if not category or sampler.count_and_check_limit(category):
        return None
    sampler.categories.append((category, type_))
    if not sampler.sample_is_answerable():
        (category, other_type), objects = sampler.rng.choice(sampler.categories), []
        head = category.split()[-1]
        # Two categories of the same entity type too often apply to the same entity.
        if head in document.text or head in str(categories) or (other_type == type_ and type_ not in ("MISC", VALUE)):
            return None
    compatible = [
        question
        for question in sampler.templates.questions.get(triple.relation, ())
        if _CATEGORY_POSITION.search(question)
    ]
    if compatible and sampler.rng.random() < 0.6:
        template = _CATEGORY_POSITION.sub(
            lambda match: f" {category}" if match.start() else f"Which {category}",
            sampler.rng.choice(compatible),
            count=1,
        )
    else:
        template = sampler.rng.choice(_CATEGORY_TEMPLATES).replace("_", SUBJECT).replace("{}", category)
    return build_question_document(document, triple.subject, objects, sampler.build_question(category, template))


def ask_noun_category(
    sampler: QuestionSampler, document: LabelledDocument, triple: LabelledTriple
) -> LabelledDocument | None:
    """Ask for a common noun by category, since corpora label only a few categories of them."""
    text, categories = document.text, sampler.wikidata.categories
    names = [
        span for entity in document.entities if entity.type != VALUE for mention in entity.mentions for span in mention
    ]
    noun_spans: dict[str, list[Span]] = {}
    for start, end in _find_categorized_nouns(text, categories):
        if not any(name_start < end and start < name_end for name_start, name_end in names):
            noun_spans.setdefault(text[start:end], []).append((start, end))
    words = min(noun_spans, key=lambda noun: sampler.usage_counts[f"={noun}"], default="")
    category = sampler.rng.choice(categories.get(words) or [""])
    if (
        not category
        or sampler.count_and_check_limit(f"={words}", MAX_USES // 8)
        or sampler.count_and_check_limit(category, 3 * MAX_USES)
    ):
        return None
    sampler.noun_categories.append(category)
    if not sampler.sample_is_answerable():
        category = sampler.rng.choice(sampler.noun_categories)
    head = category.split()[-1]
    answers = [
        Entity(VALUE, tuple((span,) for span in spans))
        for noun, spans in noun_spans.items()
        if head in " ".join(categories[noun]).split()
    ]
    if not answers and head in text:
        return None
    template = sampler.rng.choice(_CATEGORY_TEMPLATES).replace("_", SUBJECT).replace("{}", category)
    objects = range(len(document.entities), len(document.entities) + len(answers))
    document = replace(document, entities=(*document.entities, *answers))
    return build_question_document(document, triple.subject, objects, sampler.build_question(category, template))


def _find_categorized_nouns(text: str, categories: dict[str, tuple[str, ...]]) -> Iterator[Span]:
    """Yield the spans of the longest lower-case word sequences that have a category."""
    words, previous_end = [word.span() for word in re.finditer(r"\b[a-z][a-z-]*\b", text)], 0
    for index, (start, _) in enumerate(words):
        ends = [end for _, end in words[index : index + 3] if end - start > 3 and categories.get(text[start:end])]
        if ends and start >= previous_end:
            yield start, (previous_end := ends[-1])
