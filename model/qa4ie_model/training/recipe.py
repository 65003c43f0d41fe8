"""The schema of a TOML training recipe, which `docs/training.md` documents. A field's alias is its key in the file."""

import json
import tomllib
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, TypeAdapter, ValidationError, with_config

from qa4ie_model.data.validation import format_validation_error
from qa4ie_model.errors import ModelError

SHIPPED_RECIPE = Path(__file__).with_name("recipe.toml")
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L12-v2"

_STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class DataSource:
    """One corpus of a stage, with its sampling and labelling settings."""

    path: str = ""
    passes: NonNegativeFloat = 1
    until: NonNegativeFloat = 1  # the fraction of the stage over which the passes are spread
    sparse: bool = False  # the corpus claims to be exhaustive, but omits many true triples
    unlisted_weight: NonNegativeFloat = 0.03  # the negative-example weight of a triple that the labels do not cover
    # Keep only the rows that label one of these relations.
    only_relations: Annotated[tuple[str, ...], Field(alias="only")] = ()
    max_rows_per_relation: Annotated[NonNegativeInt, Field(alias="most")] = 0  # approximate; 0 is no limit
    max_joined_rows: Annotated[int, Field(alias="join", ge=1)] = 1  # rows that are concatenated into one document
    relabel: bool = False  # the previous stage's reader adds the entities and triples that the labels omit
    # The confidence from which such a triple is labelled true.
    pseudo_label_threshold: Annotated[float, Field(alias="trust")] = 0.9
    # With `relabel`, added to the scores of the relations that the source never labels.
    score_bias: Annotated[float, Field(alias="lift")] = 0
    distil: bool = False  # also train on all outputs of the latest teacher, or else of the previous stage's reader
    supervised: bool = True  # if false, only the texts are read, and the teacher's outputs are the only targets
    inferred: bool = False  # the labels include facts that the text only suggests, as Re-DocRED's do
    annotations: str = ""  # read this annotation file in place of `path`
    exclude_ids: str = ""  # skip the rows whose id contains a match of this regular expression
    max_rows: NonNegativeInt = 0  # 0 is no limit
    contrasts: bool = False  # with `generate`, use the news contrast templates
    # The probabilities that an example has its names replaced, and that it trains entity types instead of relations.
    name_swap_probability: Annotated[float, Field(alias="swap_names", ge=0, le=1)] = 0
    entity_type_probability: Annotated[float, Field(alias="entity_types", ge=0, le=1)] = 0
    # Generate this many rows, with names from the knowledge base at `path`, if it is set.
    synthetic_rows: Annotated[NonNegativeInt, Field(alias="generate")] = 0
    # Additional examples with a question prefix, per document.
    questions_per_document: Annotated[NonNegativeFloat, Field(alias="questions")] = 0
    # Attempts to generate a question, per row. If set, only the generated questions are trained on.
    augmentations_per_row: Annotated[NonNegativeFloat, Field(alias="drills")] = 0
    squad: bool = False  # the file is in SQuAD's format


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class QuestionResources:
    """Paths of the files that question training needs."""

    templates: str  # JSON: question templates by relation
    properties: str  # gzipped JSON: Wikidata's labels and aliases
    entities: str  # a knowledge base, by descending popularity
    constraints: str  # JSON: the classes of each property's subjects and objects
    class_labels: str
    class_ancestors: str
    # JSON: a label and a question for each relation that is excluded from training.
    zero_shot_relations: Annotated[str, Field(alias="trial_relations")]
    # A corpus with those relations, on which the score bias for questions is tuned.
    zero_shot_rows: Annotated[str, Field(alias="trial_rows")]


PATH_FIELDS = ("path", "validation", *(field.name for field in fields(QuestionResources)))


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class Stage:
    """One run of the training loop, which starts from the previous stage's reader."""

    name: str
    sources: tuple[DataSource, ...]
    encoder_learning_rate: Annotated[NonNegativeFloat, Field(alias="encoder_rate")] = 1.5e-4
    head_learning_rate: Annotated[NonNegativeFloat, Field(alias="head_rate")] = 1e-3
    teacher: str = ""  # an encoder name; if set, the stage trains a teacher on it and does not change the reader
    frozen_layers: NonNegativeInt = 0  # the number of lower encoder layers that are not updated, to save time
    teacher_revision: str | None = None  # the teacher's commit on the hub
    lora_rank: NonNegativeInt = 0  # with `teacher`: train an adapter, and also export the teacher as a reader
    tokens_per_step: Annotated[int, Field(ge=512)] = 1088
    max_seconds: NonNegativeFloat = 0  # compresses the learning-rate schedule to end by then; 0 is no limit
    validation_count: NonNegativeInt = 8


@with_config(_STRICT)
@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The stages and global settings of a training run."""

    stages: tuple[Stage, ...]
    validation: str  # a corpus file
    # Validate on only this many of its documents, so that the rest can be trained on; 0 uses all.
    validation_size: Annotated[NonNegativeInt, Field(alias="held_out")] = 0
    encoder: str = DEFAULT_ENCODER
    extends: str = ""  # a reader directory; the output is that reader, unchanged, plus the relations that it lacks
    # Relations that are queried only when a request names them.
    non_default_relations: Annotated[tuple[str, ...], Field(alias="named_only")] = ()
    built_in_only: bool = False  # if false, every relation in the data is trained
    questions: QuestionResources | None = None
    seed: int = 0
    initial_reader: str = ""  # `small` or a reader directory for the first stage to continue, in place of `encoder`
    # An annotation file with stated facts only. It sets the confidences and the threshold; `validation` then sets
    # those of inferred facts.
    stated_validation: str = ""
    min_precision: Annotated[float, Field(ge=0, le=1)] = 0  # on the validation documents, at the default threshold
    test_annotations: tuple[str, ...] = ()  # their documents are left out of every source
    data_directory: str = "."  # where annotation files find their texts; set by `read_recipe`


def read_recipe(path: Path, data_directory: Path) -> Recipe:
    """Read and validate a recipe.

    Args:
        path: The TOML file.
        data_directory: The directory that the recipe's paths are relative to.

    Returns:
        The recipe, with its data paths resolved.

    Raises:
        ModelError: The file is unreadable, or a key is missing, unknown or has an invalid value.
    """
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        # Strict validation accepts arrays as tuples and tables as dataclasses only in JSON mode.
        recipe = TypeAdapter(Recipe).validate_json(json.dumps(settings))
    except ValidationError as error:
        raise ModelError(f"Cannot use the recipe {path}: {format_validation_error(error, 'a recipe')}") from error
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"Cannot use the recipe {path}: {error}") from error

    def resolve_path(relative_path: str) -> str:
        return relative_path and str(data_directory / relative_path)

    stages = tuple(
        replace(stage, sources=tuple(replace(source, path=resolve_path(source.path)) for source in stage.sources))
        for stage in recipe.stages
    )
    questions = recipe.questions and QuestionResources(
        **{name: resolve_path(value) for name, value in asdict(recipe.questions).items()}
    )
    return replace(
        recipe,
        stages=stages,
        validation=resolve_path(recipe.validation),
        questions=questions,
        data_directory=str(data_directory),
    )
