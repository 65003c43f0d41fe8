"""Lets an interrupted run resume exactly, and only with the settings and data that it began with."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from qa4ie_model.errors import ModelError
from qa4ie_model.files import atomic_write

CHECKPOINT_SECONDS = 60.0


def verify_run_settings(directory: Path, settings: dict[str, Any]) -> None:
    """Record `settings` in `directory`, so that a run only resumes with the settings and data that it began with.

    Raises:
        ModelError: `directory` contains a run with different settings.
    """
    serialized, settings_path = json.dumps(settings, indent=1), directory / "settings.json"
    if (
        settings_path.exists()
        and any(path != settings_path for path in directory.iterdir())
        and settings_path.read_text("utf-8") != serialized
    ):
        raise ModelError(f"{directory} contains a run with other settings or data. Delete it, or change --out.")
    directory.mkdir(parents=True, exist_ok=True)
    settings_path.write_text(serialized, encoding="utf-8")


def hash_file(path: Path) -> str:
    """Return the file's SHA-256, which replaces its path in the recorded settings so that data can be moved.

    Raises:
        ModelError: The file is unreadable.
    """
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}") from error


class Checkpoint:
    """Saves and restores a module's weights and its optimizer's state in one file."""

    def __init__(self, path: Path, module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self._path, self._module, self._optimizer = path, module, optimizer
        self._saved_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at > CHECKPOINT_SECONDS

    def save(self, step: int) -> None:
        states = self._optimizer.state_dict()["state"]
        moments = {f"{index}/{name}": tensor for index, state in states.items() for name, tensor in state.items()}
        with atomic_write(self._path) as temporary_path:
            save_file(self._get_module_state() | moments | {"step": torch.tensor(step)}, temporary_path)
        self._saved_at = time.monotonic()

    def restore(self) -> int:
        """Load the checkpoint if it exists, and return the number of completed steps."""
        if not self._path.exists():
            return 0
        tensors = load_file(self._path)
        step = int(tensors.pop("step"))
        self._module.load_state_dict({name: tensors.pop(name) for name in self._get_module_state()}, strict=False)
        state = self._optimizer.state_dict()
        for key, tensor in tensors.items():
            index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = tensor.clone()
        self._optimizer.load_state_dict(state)
        return step

    def _get_module_state(self) -> dict[str, torch.Tensor]:
        frozen = {name for name, parameter in self._module.named_parameters() if not parameter.requires_grad}
        return {name: tensor for name, tensor in self._module.state_dict().items() if name not in frozen}
