"""Writes a reader directory of either architecture, and reports errors in reading one."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from qa4ie_model.errors import ModelError
from qa4ie_model.files import atomic_write

if TYPE_CHECKING:
    from torch import Tensor


@contextmanager
def write_reader_directory(directory: Path, config: dict[str, Any], tensors: "dict[str, Tensor]") -> Iterator[Path]:
    """Writes `config` and `tensors` atomically. Yields the temporary directory, for the caller's other files."""
    from safetensors.torch import save_file

    with atomic_write(directory) as temporary_path:
        temporary_path.mkdir(parents=True)
        (temporary_path / "reader.json").write_text(json.dumps(config, indent=1) + "\n", encoding="utf-8")
        save_file(tensors, temporary_path / "weights.safetensors")
        shutil.copymode(temporary_path / "reader.json", temporary_path / "weights.safetensors")
        yield temporary_path


@contextmanager
def translate_read_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(f"{directory} is not a reader directory: {error}") from error
