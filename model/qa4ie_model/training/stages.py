"""Trains one stage of a recipe."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from qa4ie_model.config import Capability, PretrainedEncoder
from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.labels import collect_relations
from qa4ie_model.entities import VALUE
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.adapter import Adapter
from qa4ie_model.modeling.calibration import Calibration
from qa4ie_model.modeling.weights import Weights, load_weights
from qa4ie_model.relations import EVENT_PREFIX, QUESTION_RELATION, Relation
from qa4ie_model.training.distillation import Teacher
from qa4ie_model.training.examples import SupervisionConfig
from qa4ie_model.training.initialization import add_relations, initialize_weights, replace_encoder
from qa4ie_model.training.loop import run_steps
from qa4ie_model.training.lora import LoraEncoder
from qa4ie_model.training.loss import TrainingModule
from qa4ie_model.training.progress import ProgressReporter
from qa4ie_model.training.recipe import DataSource, Recipe, Stage
from qa4ie_model.training.sampling import ChunkDataset, Corpus
from qa4ie_model.training.sources import Documents, SourceLoader
from qa4ie_model.training.validation import ValidationResult


@dataclass(frozen=True)
class RunContext:
    recipe: Recipe
    validation: Documents
    stated_validation: Documents
    loader: SourceLoader
    device: torch.device
    reporter: ProgressReporter

    @property
    def inferred_relations(self) -> frozenset[str]:
        """The relations that get separate scores for stated and inferred facts."""
        infers = any(source.inferred for stage in self.recipe.stages for source in stage.sources)
        return frozenset(relation for document in self.validation for relation in document.exhaustive if infers)


def train_stage(
    context: RunContext, stage: Stage, previous: Path | None, teacher_directory: Path | None, checkpoint_path: Path
) -> Weights:
    """Train `stage`, starting from the reader in `previous`, and return the new weights."""
    recipe, device = context.recipe, context.device
    documents = context.loader.load(stage.sources, previous)
    relations = collect_relations((document for corpus in documents for document in corpus), recipe.built_in_only)
    if not relations and not (previous and any(documents)):
        raise ModelError(f"The stage {stage.name} has no triples to train on, outside the validation documents.")
    asks_questions = any(source.questions_per_document for source in stage.sources)
    if asks_questions and QUESTION_RELATION not in relations:
        relations += (QUESTION_RELATION,)

    torch.manual_seed(recipe.seed)
    teacher_weights = None
    if any(source.distil for source in stage.sources):
        if not (teacher_directory := teacher_directory or previous):
            raise ModelError(f"The stage {stage.name} sets `distil`, but there is no teacher or earlier reader.")
        teacher_weights = load_weights(teacher_directory)
        relations = teacher_weights.relations + tuple(r for r in relations if r not in teacher_weights.relations)
    if previous:
        weights = add_relations(load_weights(previous), relations)
    else:
        weights = initialize_weights(PretrainedEncoder(name=recipe.encoder), relations)
    encoder = PretrainedEncoder(name=stage.teacher, revision=stage.teacher_revision)
    if stage.teacher:
        weights = replace_encoder(weights, encoder)
    if teacher_weights and [r.id for r in teacher_weights.relations] != [r.id for r in weights.relations]:
        raise ModelError(f"The stage {stage.name} sets `distil`, but has relations that its teacher lacks.")
    teacher = Teacher(teacher_weights, device, context.inferred_relations) if teacher_weights else None

    corpora = [
        Corpus(source, corpus, _describe_supervision(source, corpus, weights.relations, context.inferred_relations))
        for source, corpus in zip(stage.sources, documents, strict=True)
    ]
    capabilities = weights.capabilities | _find_capabilities(corpora)
    weights = replace(weights, calibration=Calibration(), capabilities=capabilities)
    network = weights.network
    lora = LoraEncoder(network.encoder, stage.lora_rank, device) if stage.teacher and stage.lora_rank else None
    if lora:
        network.add_module("encoder", lora)

    def take_snapshot() -> Weights:
        if not lora:
            return replace(weights, source=copy.deepcopy(network))
        merged = copy.deepcopy(network, {id(lora): lora.merge_updates()})
        return replace(weights, source=merged, adapter=Adapter(encoder, lora.get_adapter_tensors()))

    def validate() -> str:
        reader = Reader(take_snapshot(), device)
        summary = str(ValidationResult(reader, context.validation))
        if context.stated_validation:
            summary += f"; stated {ValidationResult(reader, context.stated_validation, stated_only=True)}"
        return summary

    vocabularies = [weights.vocabulary, *([teacher.vocabulary] if teacher else [])]
    templates = context.loader.templates if asks_questions else None
    run_steps(
        TrainingModule(network, weights.vocabulary, teacher).to(device),
        ChunkDataset(corpora, vocabularies, templates, stage.tokens_per_step, recipe.seed),
        stage,
        seed=recipe.seed,
        checkpoint_path=checkpoint_path,
        validate=validate,
        reporter=context.reporter,
    )
    return take_snapshot()


def _describe_supervision(
    source: DataSource,
    documents: Sequence[LabelledDocument],
    relations: Sequence[Relation],
    inferred_relations: frozenset[str],
) -> SupervisionConfig:
    types = {entity.type for document in documents for entity in document.entities}
    triples = [triple for document in documents for triple in document.triples]
    events = {relation.id for relation in relations if relation.id.startswith(EVENT_PREFIX)}
    qualifier_keys = {key for t in triples for key, _ in t.qualifiers or ()} | {"former" for t in triples if t.former}
    return SupervisionConfig(
        relations=relations,
        unlisted_weight=source.unlisted_weight,
        labels_all_names=None not in types,
        labels_word_answers=VALUE in types and not source.score_bias,
        sparse=source.sparse and not (source.relabel and source.pseudo_label_threshold < 1),
        supervised=source.supervised,
        distil=source.distil,
        inferred=source.inferred,
        inferred_relations=inferred_relations,
        unseen_relations=frozenset(events - {triple.relation for triple in triples}),
        qualifier_keys=frozenset(qualifier_keys),
    )


def _find_capabilities(corpora: Sequence[Corpus]) -> frozenset[Capability]:
    is_trained: dict[Capability, bool] = {
        "multiple_questions": any(c.has_questions or c.source.questions_per_document for c in corpora),
        "entity_types": any(corpus.source.entity_type_probability for corpus in corpora),
        "qualifiers": any(corpus.supervision.qualifier_keys for corpus in corpora),
    }
    return frozenset(capability for capability, value in is_trained.items() if value)
