"""Samples templates by role and subject, from the training or the held-out split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from random import Random

from qa4ie_model.training.synthetic.alternatives import resolve_alternatives
from qa4ie_model.training.synthetic.entity_pool import RowGenerationError, SyntheticEntity
from qa4ie_model.training.synthetic.template_parser import PARENT, Template, TemplateGroup

_MAX_ATTEMPTS = 150


class TemplateSampler:
    def __init__(self, groups: Iterable[TemplateGroup], rng: Random, *, held_out: bool) -> None:
        self._rng = rng
        self._groups: dict[tuple[str, str, bool], list[TemplateGroup]] = defaultdict(list)
        self._training_templates: dict[TemplateGroup, list[Template]] = {}
        self._preferred_templates: dict[TemplateGroup, list[Template]] = {}
        relations: set[str] = set()
        for group in groups:
            self._training_templates[group] = [template for template in group.templates if not template.held_out]
            held_out_templates = [template for template in group.templates if template.held_out]
            self._preferred_templates[group] = (
                held_out_templates if held_out and held_out_templates else self._training_templates[group]
            )
            relations.update(fact[1] for template in group.templates for fact in template.facts)
            role = group.role
            if role == "predicate" and not group.templates[0].facts:
                role = "aside"
            for subject in group.subjects:
                for historic in {"past": [True], "now": [False], "": [True, False]}[group.options.get("when", "")]:
                    self._groups[role, subject, historic].append(group)
        self._weights = {
            key: list(accumulate(float(group.options.get("weight", 1)) for group in members))
            for key, members in self._groups.items()
        }
        self.relations = frozenset(relations - {PARENT})

    def has_templates(self, role: str, subject: SyntheticEntity, *, historic: bool) -> bool:
        return (role, subject.kind, historic) in self._groups

    def sample_candidates(
        self, role: str, subject: SyntheticEntity, *, historic: bool, only: TemplateGroup | None = None
    ) -> Iterator[tuple[TemplateGroup, Template]]:
        """Yield random templates on topics that are unused for `subject`, until the caller accepts one.

        Raises:
            RowGenerationError: The caller accepted none within `_MAX_ATTEMPTS`.
        """
        key = (role, subject.kind, historic)
        for attempt in range(_MAX_ATTEMPTS if key in self._groups else 0):
            group = only or self._rng.choices(self._groups[key], cum_weights=self._weights[key])[0]
            # Too few templates are held out to fill every frame, so later attempts use the training split.
            pool = self._preferred_templates[group] if attempt < _MAX_ATTEMPTS // 3 else self._training_templates[group]
            template = self._rng.choice(pool)
            if only or subject.topics.isdisjoint(template.get_topics("S") | set(group.get_option_values("about"))):
                yield group, template
        raise RowGenerationError(role)

    def resolve_template(self, template: Template, *, details: bool = True) -> str:
        """Resolve a template's alternatives and its `<optional details>` at random."""
        text = resolve_alternatives(template.text, self._rng)
        return re.sub("<([^<>]*)>", lambda part: part[1] if details and self._rng.random() < 0.45 else "", text)
