"""The settings of the paper's reader, which `docs/paper.md` documents. A field's alias is its key in files."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from qa4ie_model.data.validation import format_validation_error
from qa4ie_model.errors import ModelError

ConfidenceMethod = Literal["mean", "product"]

_Fraction = Annotated[float, Field(ge=0, le=1)]


class PaperConfig(BaseModel):
    """Hyperparameters of the network and its training."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", validate_by_name=True)

    # Network.
    width: PositiveInt = 100  # the paper's d
    filter_count: Annotated[PositiveInt, Field(alias="n_filters")] = 100
    dropout: _Fraction = 0.2
    characters: bool = True
    highway: bool = True
    self_matching: bool = True
    bottleneck: bool = False  # projects the last BiLSTM's input to twice the width, which saves time
    decoder: Literal["pointer", "span"] = "pointer"
    confidence: Literal["best", "mean", "product"] = "best"
    glove_words: PositiveInt = 100_000  # the most frequent words are kept, plus those in the training files

    # Training.
    optimizer: Annotated[Literal["adadelta", "adam"], Field(alias="optimiser")] = "adadelta"
    learning_rate: Annotated[float, Field(alias="rate", ge=0, le=100)] = 2.0
    # Multiplies the learning rate after each validation without improvement.
    learning_rate_decay: Annotated[_Fraction, Field(alias="decay")] = 1.0
    queries_per_step: Annotated[PositiveInt, Field(alias="queries_a_step")] = 20
    # Unanswerable queries per answerable query in an epoch.
    unanswerable_ratio: Annotated[float, Field(alias="unanswerable", ge=0, le=100)] = 1.0
    epochs: PositiveInt = 100  # the maximum
    validation_interval: Annotated[NonNegativeInt, Field(alias="validate_every")] = 0  # steps; 0 is once per epoch
    patience: PositiveInt = 10  # consecutive validations without improvement before early stopping
    seed: NonNegativeInt = 0


def read_config(path: Path | None, overrides: Sequence[str] = ()) -> PaperConfig:
    """Read the settings.

    Args:
        path: A TOML file, or None for the defaults.
        overrides: Assignments such as `highway=false`, which take precedence over the file.

    Returns:
        The validated settings.

    Raises:
        ModelError: The file is unreadable, or a setting is unknown or has an invalid value.
    """
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot use the config {path}: {error}") from error
    for override in overrides:
        key, _, value = override.partition("=")
        settings[key.strip()] = _parse_value(value)
    return parse_config(settings)


def parse_config(settings: Mapping[str, Any]) -> PaperConfig:
    """Validate `settings`, which has the keys of a config file.

    Raises:
        ModelError: A setting is unknown or has an invalid value.
    """
    keys = [field.alias or name for name, field in PaperConfig.model_fields.items()]
    if unknown_keys := sorted(settings.keys() - keys):
        raise ModelError(f"There is no setting {unknown_keys[0]!r}. There are: {', '.join(keys)}.")
    try:
        return PaperConfig.model_validate(settings)
    except ValidationError as error:
        raise ModelError(f"The setting {format_validation_error(error, 'table')}.") from error


def _parse_value(value: str) -> Any:
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except ValueError:
        return value.strip()  # an unquoted string
