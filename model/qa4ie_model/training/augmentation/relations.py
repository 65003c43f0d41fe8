"""Augmentations that ask for a Wikidata property by its name."""

from dataclasses import replace

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import Entity
from qa4ie_model.training.augmentation.phrases import PREPOSITIONS, Phrase
from qa4ie_model.training.augmentation.sampler import QuestionSampler, build_question_document, get_objects
from qa4ie_model.training.augmentation.wikidata import WikidataEntity


def ask_labelled_relation(
    sampler: QuestionSampler, document: LabelledDocument, triple: LabelledTriple
) -> LabelledDocument | None:
    """Ask for a labelled relation, with a question template or one of its aliases."""
    relation = (
        triple.relation if sampler.sample_is_answerable() else sampler.rng.choice(list(sampler.templates.questions))
    )
    objects = get_objects(document, triple.subject, relation)
    if (
        any((triple.subject, triple.relation) == (triple.subject, relation) for triple in document.uncertain)
        and not objects
    ):
        return None
    if relation in sampler.properties_by_id and (
        relation not in sampler.templates.questions or sampler.rng.random() < 0.4
    ):
        type_ = (
            document.entities[objects[0]].type
            if objects
            else sampler.sample_answer(sampler.properties_by_id[relation]).type
        )
        return build_question_document(
            document,
            triple.subject,
            objects,
            sampler.sample_question(sampler.properties_by_id[relation].phrases, type_),
        )
    if relation not in sampler.templates.questions:
        return None
    return build_question_document(
        document, triple.subject, objects, sampler.templates.sample_question(relation, sampler.rng)
    )


def ask_unstated_property(
    sampler: QuestionSampler, document: LabelledDocument, triple: LabelledTriple
) -> LabelledDocument | None:
    """Ask for a property that the sentence does not state, preferring one that shares a word with a stated one."""
    stated = [
        sampler.properties_by_id[triple.relation]
        for triple in (*document.triples, *document.uncertain)
        if triple.relation in sampler.properties_by_id
    ]
    names = {phrase.words for property_ in stated for phrase in property_.phrases}
    words = {word for property_ in stated[:1] for word in property_.phrases[0].words.split()} - PREPOSITIONS
    others = sampler.rng.sample(sampler.wikidata.properties, min(150, len(sampler.wikidata.properties)))
    other = max(others, key=lambda property_: not words.isdisjoint(property_.phrases[0].words.split()))
    if any(phrase.words in names or phrase.words in document.text for phrase in other.phrases):
        return None
    return build_question_document(
        document, triple.subject, [], sampler.sample_question(other.phrases, sampler.sample_answer(other).type)
    )


def ask_inserted_fact(
    sampler: QuestionSampler, document: LabelledDocument, triple: LabelledTriple
) -> LabelledDocument | None:
    """Insert facts of random properties into the sentence, and ask for one, often by an alias."""
    subject = triple.subject
    is_person = document.entities[subject].type == "PER"
    sampled = sampler.rng.sample(sampler.wikidata.properties, min(20, len(sampler.wikidata.properties)))
    target, *others = sorted(
        sampled, key=lambda property_: (property_.has_human_subject != is_person, len(property_.phrases) < 2)
    )
    stated = [target] * sampler.sample_is_answerable() + others[: sampler.rng.randint(0, 1)] or others[:1]
    objects = []
    for property_ in sampler.rng.sample(stated, len(stated)):
        # Sometimes the fact is about another entity, which makes it a hard negative.
        subject_index = sampler.rng.randrange(len(document.entities)) if sampler.rng.random() < 0.15 else subject
        document = _insert_fact(
            sampler, document, subject_index, sampler.rng.choice(property_.phrases), sampler.sample_answer(property_)
        )
        objects += [len(document.entities) - 1] * (property_ is target and subject_index == subject)
    if any(triple.relation == target.id for triple in (*document.triples, *document.uncertain)):
        return None
    type_ = document.entities[objects[0]].type if objects else sampler.sample_answer(target).type
    return build_question_document(document, subject, objects, sampler.sample_question(target.phrases, type_))


def _insert_fact(
    sampler: QuestionSampler, document: LabelledDocument, subject_index: int, phrase: Phrase, answer: WikidataEntity
) -> LabelledDocument:
    entity, text = document.entities[subject_index], document.text
    start, offset = entity.mentions[0][0][0], entity.mentions[0][-1][1]
    if text[offset : offset + 1] == " " and sampler.rng.random() < 0.6:
        template, name = f", {sampler.rng.choice(phrase.appositives)},", None
    else:
        name, offset = text[start:offset], len(text)
        template = f" {name} {sampler.rng.choice(phrase.predicates)}."
    before, _, after = template.partition("{object}")
    inserted = before + answer.name + after

    def shift_mentions(other: Entity) -> Entity:
        spans = [
            [
                (span_start + len(inserted), span_end + len(inserted))
                if span_start >= offset
                else (span_start, span_end)
                for span_start, span_end in mention
            ]
            for mention in other.mentions
        ]
        new_mentions = [[(offset + 1, offset + 1 + len(name))]] if name and other is entity else []
        return replace(other, mentions=tuple(map(tuple, spans + new_mentions)))

    object_ = Entity(answer.type, (((offset + len(before), offset + len(before) + len(answer.name)),),))
    entities = (*map(shift_mentions, document.entities), object_)
    return replace(document, text=text[:offset] + inserted + text[offset:], entities=entities)
