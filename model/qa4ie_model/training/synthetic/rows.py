"""Generates rows: samples each one's subject, length and sentence templates."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from qa4ie_model.training.synthetic.entity_pool import EntityPool, RowGenerationError
from qa4ie_model.training.synthetic.labels import build_row, find_complete_containment
from qa4ie_model.training.synthetic.names import NameSampler
from qa4ie_model.training.synthetic.renderer import TemplateRenderer
from qa4ie_model.training.synthetic.template_parser import TemplateGroup, load_groups
from qa4ie_model.training.synthetic.template_sampler import TemplateSampler

# People and firms are the most frequent subjects in users' text.
_SUBJECT_WEIGHTS = {
    **{"person": 43, "firm": 33, "city": 5, "country": 2, "body": 2.5, "band": 1, "school": 0.7, "club": 0.7},
    **{"river": 1.2, "mountain": 0.8, "building": 1.3, "venue": 1.2, "product": 1.5, "contest": 0.7},
    **{"film": 2, "book": 1.5, "album": 1.2, "discovery": 0.4},
}
_LENGTH_WEIGHTS = {1: 36, 2: 13, 3: 16, 4: 15, 5: 12, 6: 8}
_MAX_SENTENCES = 6


def generate_rows(
    kb_path: Path | None, count: int, seed: int, held_out: bool = False, *, contrasts: bool = False
) -> Iterator[dict[str, Any]]:
    """Generate labelled rows.

    Args:
        kb_path: A gzipped JSON Lines knowledge base that supplies names, or None.
        count: The number of rows.
        seed: The random seed.
        held_out: Whether to prefer the templates that are excluded from training.
        contrasts: Whether each row opens with a news contrast: a sentence that comes close to stating a fact.

    Yields:
        Rows in the corpus format, with a `kind` field that names the main phenomenon.
    """
    rng = Random(f"{seed}/{held_out}")
    names = NameSampler(kb_path, rng)
    sampler = TemplateSampler(_load_contrast_groups() if contrasts else load_groups(), rng, held_out=held_out)
    row_count = 0
    while row_count < count:
        try:
            row = (_generate_contrast if contrasts else _generate_row)(sampler, names, rng)
        except RowGenerationError:
            continue
        yield {"id": f"generated-{'held-out-' if held_out else ''}{seed}-{row_count}", **row}
        row_count += 1


def _load_contrast_groups() -> tuple[TemplateGroup, ...]:
    contrasts = [
        replace(group, templates=[replace(template, held_out=False) for template in group.templates])
        for group in load_groups(Path(__file__).with_name("templates") / "contrasts")
    ]
    return *contrasts, *(group for group in load_groups() if group.role != "opening")


def _generate_contrast(sampler: TemplateSampler, names: NameSampler, rng: Random) -> dict[str, Any]:
    entity_pool = EntityPool(names, rng, historic=False)
    renderer = TemplateRenderer(sampler, entity_pool, rng, historic=False)
    subject = entity_pool.create_entity(rng.choices(["person", "firm"], [16, 6])[0])
    renderer.render_sentence("opening", subject)
    extra_sentence_count = rng.choice([0, 0, 0, 0, 1, 2])
    for _ in range(extra_sentence_count):
        renderer.render_sentence("sentence", subject)
    row = build_row(renderer.builder, entity_pool.entities, renderer.labels, sampler.relations)
    if not extra_sentence_count:  # a contrast states containment or leaves it out on purpose
        row["exhaustive"] = sorted({*row["exhaustive"], *find_complete_containment(renderer.labels)})
    return row


def _generate_row(sampler: TemplateSampler, names: NameSampler, rng: Random) -> dict[str, Any]:
    kind = rng.choices(list(_SUBJECT_WEIGHTS), list(_SUBJECT_WEIGHTS.values()))[0]
    historic = rng.random() < {"person": 0.25, "firm": 0.08, "body": 0.15, "band": 0.2}.get(kind, 0)
    length = rng.choices(list(_LENGTH_WEIGHTS), list(_LENGTH_WEIGHTS.values()))[0]
    entity_pool = EntityPool(names, rng, historic=historic)
    renderer = TemplateRenderer(sampler, entity_pool, rng, historic=historic)
    subject = entity_pool.create_entity(kind)

    has_opening = sampler.has_templates("opening", subject, historic=historic) and rng.random() < 0.35
    groups = [renderer.render_sentence("opening" if has_opening else "sentence", subject)]
    if renderer.voices:
        length = max(length, renderer.builder.sentence_index + 1)
    while renderer.builder.sentence_index < length:
        others = [entity for entity in entity_pool.entities if entity.mentions and entity.kind in ("person", "firm")]
        if others and not renderer.voices and (not subject.mentions or rng.random() < 0.25):
            subject = rng.choice(others)
        groups.append(renderer.render_sentence("voiced" if renderer.voices else "sentence", subject))
    if renderer.builder.sentence_index > _MAX_SENTENCES:
        raise RowGenerationError("too long")
    if rng.random() < 0.03:
        renderer.builder.wrap(rng.randint(40, 75))

    phenomenon = next((group.options["kind"] for group in groups if "kind" in group.options), "plain")
    return {**build_row(renderer.builder, entity_pool.entities, renderer.labels, sampler.relations), "kind": phenomenon}
