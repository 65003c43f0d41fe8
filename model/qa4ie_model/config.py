"""`reader.json`, validated without importing PyTorch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from qa4ie_model.errors import ModelError
from qa4ie_model.relations import Relation

SHIPPED_READER = Path(__file__).with_name("shipped")
# Format 2 adds the heads of `capabilities`, and adapters. Format 1 loads as format 2 without them.
FORMAT_VERSION = 2

Capability = Literal["multiple_questions", "entity_types", "qualifiers"]


@dataclass(frozen=True, kw_only=True)
class EncoderConfig:
    vocabulary_size: int
    position_count: int
    layer_count: int
    head_count: int
    width: int
    inner_width: int


class _Header(BaseModel, frozen=True):
    format: int | None = None
    architecture: str | None = None  # None is the pointer reader


class PretrainedEncoder(BaseModel, frozen=True):
    name: str  # a directory, or a model on the Hugging Face hub
    revision: str | None = None


class ReaderConfig(_Header, frozen=True):
    relations: tuple[Relation, ...]
    calibration: dict[str, Any]
    encoder: dict[str, int] = {}  # the pointer reader's sizes
    capabilities: frozenset[Capability] = frozenset()
    base_encoder: PretrainedEncoder | None = None  # when set, the directory holds only an adapter for it, and the heads
    config: dict[str, Any] = {}  # the paper reader's settings

    @property
    def threshold(self) -> float:
        return float(self.calibration.get("threshold", 0.5))


def read_reader_config(directory: Path) -> ReaderConfig:
    """Reads the `reader.json` in `directory`.

    Raises:
        ModelError: The file is missing or invalid, or has an unsupported format or architecture.
    """
    try:
        content = (directory / "reader.json").read_bytes()
        header = _Header.model_validate_json(content)
        if header.architecture not in (None, "paper"):
            raise ModelError(f"{directory} holds a reader of the unsupported architecture {header.architecture!r}.")
        if header.format not in range(1, FORMAT_VERSION + 1):
            raise ModelError(
                f"{directory} holds a reader of format {header.format}; this release reads up to {FORMAT_VERSION}."
            )
        return ReaderConfig.model_validate_json(content)
    except OSError as error:
        raise ModelError(f"{directory} is not a reader directory: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, ("reader.json", *first["loc"])))
        raise ModelError(f"{directory} is not a reader directory: {field}: {first['msg']}") from error
