"""Renders templates with generated entities, and records each fact that the text asserts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, product
from random import Random

from qa4ie_model.training.synthetic.alternatives import SLOT, resolve_alternatives
from qa4ie_model.training.synthetic.clauses import inflect_predicate, is_deniable
from qa4ie_model.training.synthetic.entity_pool import FAMILIES, EntityPool, RowGenerationError, SyntheticEntity
from qa4ie_model.training.synthetic.labels import RowLabels
from qa4ie_model.training.synthetic.names import load_slot_types
from qa4ie_model.training.synthetic.pronouns import GENDERED, get_agreeing_form
from qa4ie_model.training.synthetic.template_parser import CLAUSES, PARENT, Slot, Template, TemplateGroup, parse_slot
from qa4ie_model.training.synthetic.template_sampler import TemplateSampler
from qa4ie_model.training.synthetic.text_builder import TextBuilder
from qa4ie_model.training.synthetic.verbs import Agreement, VerbPhrase

_FINAL_NAME = re.compile(r"(?<!named )(?<!called )(?<!, )\{(firm|person)\}$")


@dataclass
class _Scope:
    """One use of a template: the entities in its slots, and the sentences that refer to each."""

    template: Template
    bindings: dict[str, list[SyntheticEntity]]
    sentences: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))


class TemplateRenderer:
    def __init__(self, sampler: TemplateSampler, entity_pool: EntityPool, rng: Random, *, historic: bool) -> None:
        self.builder = TextBuilder()
        self.labels = RowLabels()
        # An entity that speaks as "we" or "I", or is "the Company".
        self.voices: dict[SyntheticEntity, str] = {}
        self._sampler = sampler
        self._entity_pool = entity_pool
        self._rng = rng
        self._historic = historic
        # The default antecedent of a pronoun: the last grammatical subject.
        self._topic: SyntheticEntity | None = None
        self._topic_sentence = -1
        self._last_group: TemplateGroup | None = None
        self._last_auxiliary = ""
        self._describing = False

    def render_sentence(self, role: str, subject: SyntheticEntity) -> TemplateGroup:
        """Render one template of `role` about `subject`, and return its group."""
        group, template = next(self._sampler.sample_candidates(role, subject, historic=self._historic))
        subject.topics.update(group.get_option_values("about"))
        self._render(self._sampler.resolve_template(template), template, [subject])
        self.builder.end_sentence(self._rng.choices([" ", "\n", "\n\n"], [30, 1, 1])[0])
        if voice := group.options.get("voice"):
            self.voices[subject] = voice
        return group

    def _render(self, text: str, template: Template, subjects: list[SyntheticEntity], *, asserted: bool = True) -> None:
        scope = _Scope(template, {"S": subjects})
        for subject in subjects:
            subject.topics |= template.get_topics("S")
        for index, sentence in enumerate(text.split(" // ")):
            if index:
                self.builder.end_sentence()
            for position, part in enumerate(SLOT.split(sentence)):
                if position % 2:
                    self._fill_slot(parse_slot(part), scope, asserted=asserted)
                else:
                    self.builder.append_text(part)
        if asserted:
            self._record_facts(scope)

    def _record_facts(self, scope: _Scope) -> None:
        stated = set()
        for left, relation, right in scope.template.facts:
            if left not in scope.bindings or right not in scope.bindings:
                continue
            first, second = scope.sentences[left], scope.sentences[right]
            sentences = (first & second) or {max(min(used) for used in (first, second) if used)}
            entity_lists = scope.bindings[left], scope.bindings[right]
            for subject, answer in combinations(entity_lists[0], 2) if left == right else product(*entity_lists):
                name = {"male": "P22", "female": "P25"}[answer.sex] if relation == PARENT else relation
                self.labels.triples.setdefault((subject, name, answer), set()).update(sentences)
                stated.add(name)
        self.labels.statements.append(stated)
        self.labels.uncertain |= scope.template.uncertain

    def _fill_slot(self, slot: Slot, scope: _Scope, *, asserted: bool) -> None:
        if slot.name in CLAUSES:
            about = slot.about or "S"
            if about not in scope.bindings:
                self._bind_slot(parse_slot(about), scope, asserted=asserted)
            self._render_clause(slot, scope.bindings[about])
            return
        if slot.name not in scope.bindings:
            self._bind_slot(slot, scope, asserted=asserted)
        scope.sentences[slot.name].add(self.builder.sentence_index)
        entities = scope.bindings[slot.name]
        if len(entities) == 1:
            self._render_reference(entities[0], slot.form)
        elif slot.form in ("ref", "he", "his") and entities[0].mentions:
            self.builder.append_text("their" if slot.form == "his" else "they")
        else:
            self._render_list(entities, slot.form)

    def _bind_slot(self, slot: Slot, scope: _Scope, *, asserted: bool) -> None:
        subject = scope.bindings["S"][0]
        is_multiple = slot.count == "*" or (slot.count == "+" and asserted and self._rng.random() < 0.3)
        if slot.kind in FAMILIES:
            entities = self._entity_pool.create_family(slot.kind, subject)
            scope.bindings |= {f"{slot.name}{number}": [member] for number, member in enumerate(entities, start=1)}
        elif is_multiple and slot.kind == "person" and self._rng.random() < 0.3:
            entities = self._entity_pool.create_family("family", subject)
        else:
            kind = subject.kind if slot.kind == "peer" else slot.kind
            entities = [
                self._entity_pool.create_entity(kind, subject)
                for _ in range(self._rng.choice([2, 2, 3]) if is_multiple else 1)
            ]
        for entity in entities:
            entity.topics |= scope.template.get_topics(slot.name)
        scope.bindings[slot.name] = entities

    def _render_clause(self, slot: Slot, subjects: list[SyntheticEntity]) -> None:
        if slot.form == "aux":
            self.builder.append_text(self._last_auxiliary)
            return
        asserted = slot.name in ("fact", "truth")
        plural, voice = len(subjects) > 1, self.voices.get(subjects[0])
        agreement: Agreement = "we" if plural or voice == "we" else "I" if voice == "I" else "it"
        role = "aside" if slot.name == "aside" else "predicate"
        only = self._last_group if slot.name == "truth" else None
        for group, template in self._sampler.sample_candidates(role, subjects[0], historic=self._historic, only=only):
            traits = group.get_option_values("traits")
            if (plural and "shared" not in traits) or (slot.form == "never" and "once" in traits):
                continue
            plain = slot.name in ("claim", "plan", "truth") or slot.form == "contrast"
            predicate = self._sampler.resolve_template(template, details=not plain)
            if plain and not (template.deniable and is_deniable(predicate)):
                continue
            if slot.name == "plan" and not template.plannable:
                continue
            text = inflect_predicate(predicate, slot.form, agreement=agreement, historic=self._historic, plural=plural)
            if text is not None:
                break
        for subject in subjects:
            subject.topics.update(group.get_option_values("about"))
        if not self._describing:
            phrase = VerbPhrase.parse(predicate.rpartition(" :: ")[2], agreement)
            self._last_auxiliary = (phrase.to_past_tense() if self._historic else phrase).auxiliary
            self._last_group = group
        text = _FINAL_NAME.sub(r"{\1.np}", text or "") if self._rng.random() < 0.4 else text or ""
        self._render(resolve_alternatives(text, self._rng), template, subjects, asserted=asserted)
        # After "Tom is Ben's father", or a sentence with two subjects, a pronoun could mean either.
        if slot.about or (" :: " in predicate and not predicate.startswith("{S")):
            self._topic = None

    def _render_reference(self, entity: SyntheticEntity, form: str) -> None:
        voice = self.voices.get(entity, "")
        if form in GENDERED:
            if form in ("he", "him", "his") and not entity.mentions:
                raise RowGenerationError("a pronoun before its name")
            self.builder.append_text(resolve_alternatives(get_agreeing_form(form, entity.sex, voice), self._rng))
        elif form in ("ref", "poss"):
            self._render_subject_reference(entity, possessive=form == "poss")
        elif form == "the":
            self.builder.append_text(f"the {self._rng.choice(load_slot_types()[entity.kind].nouns)}")
        elif form == "np" and not entity.mentions and not self._describing and self._rng.random() < 0.4:
            self._render_description(entity)
        else:
            self._render_name(entity, form)

    def _render_subject_reference(self, entity: SyntheticEntity, *, possessive: bool) -> None:
        voice = self.voices.get(entity)
        is_unambiguous_topic = self._topic is entity and not self._has_competing_antecedent(entity)
        if voice in ("we", "I") or (
            not voice
            and is_unambiguous_topic
            and (self._topic_sentence == self.builder.sentence_index or self._rng.random() < 0.55)
        ):
            self._render_reference(entity, "his" if possessive else "he")
        else:
            if voice:
                self.builder.append_text(f"the {voice}")
            elif is_unambiguous_topic and entity.type != "PER" and self._rng.random() < 0.6:
                self._render_reference(entity, "the")
            elif (
                entity.sex
                and entity.mentions
                and not self._entity_pool.shares_surname(entity)
                and self._rng.random() < 0.12
            ):
                self._render_reference(entity, "mr")
                self.builder.append_text(" ")
                self._render_name(entity, "last")
            else:
                self._render_reference(entity, "" if possessive else "np")
            self.builder.append_text("'s" if possessive else "")
        self._topic, self._topic_sentence = entity, self.builder.sentence_index

    def _has_competing_antecedent(self, entity: SyntheticEntity) -> bool:
        """Return whether a pronoun could also refer to an entity that was mentioned after `entity`."""
        return any(
            other.mentions
            and other.mentions[-1] > entity.mentions[-1]
            and (other.sex == entity.sex if entity.sex else other.kind == entity.kind)
            for other in self._entity_pool.entities
        )

    def _render_description(self, entity: SyntheticEntity) -> None:
        """Introduce an entity with a fact, which holds whatever the rest of the sentence denies."""
        self._describing = True
        if self._sampler.has_templates("noun", entity, historic=self._historic):
            _, template = next(self._sampler.sample_candidates("noun", entity, historic=self._historic))
            self._render(self._sampler.resolve_template(template), template, [entity])
        else:
            self._render_name(entity, "")
        self._describing = False

    def _render_name(self, entity: SyntheticEntity, form: str) -> None:
        name = entity.name
        if form == "first":
            name = entity.first
        elif form == "initials":
            name = entity.short = "".join(word[0] for word in entity.name.split() if word[0].isupper())
        elif form == "last" or (form != "full" and entity.mentions and self._rng.random() < 0.8):
            name = entity.first if entity.first and self._entity_pool.shares_surname(entity) else entity.short
        # "It" could mean either of two organisations or two places.
        if self._topic and self._topic is not entity and not entity.sex and self._topic.type == entity.type:
            self._topic = None
        self.builder.append_mention(entity, name, article=entity.article and name == entity.name and form != "plain")

    def _render_list(self, entities: list[SyntheticEntity], form: str) -> None:
        share_surname = entities[0].type == "PER" and len({entity.short for entity in entities}) == 1
        spans = []
        for index, entity in enumerate(entities):
            last = index == len(entities) - 1
            if index:
                self.builder.append_text(
                    ", " if not last else ", and " if index > 1 and self._rng.random() < 0.3 else " and "
                )
            if share_surname and form != "full":
                name = f"{entity.first} {entity.short}" if last and form != "first" else entity.first
                spans.append(self.builder.append_mention(entity, name))
            else:
                self._render_name(entity, form)
        if spans and form != "first":
            end = spans[-1][1]
            for span in spans[:-1]:
                span += [end - len(entities[0].short), end]
        self._topic = None if entities[0].type == "PER" else self._topic
