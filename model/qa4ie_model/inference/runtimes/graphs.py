"""Keeps each reader's graphs in the user's cache directory."""

import hashlib
import logging
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import onnxruntime
from platformdirs import user_cache_path

from qa4ie_model.config import read_reader_config
from qa4ie_model.devices import has_vnni
from qa4ie_model.errors import ModelError
from qa4ie_model.files import atomic_write
from qa4ie_model.hub import resolve_encoder
from qa4ie_model.inference.processes import start_module
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.inference.runtimes.templates import get_template_name, hash_source_files
from qa4ie_model.modeling.weights import Weights

MAX_UNUSED_SECONDS = 30 * 24 * 3600


def get_graph_paths(weights: Weights) -> dict[Program, Path]:
    """Returns the path of each program's graph, building the graphs unless they are cached.

    Raises:
        ModelError: The cache cannot be written, or the weights do not fit their configuration.
    """
    bit_count = 8 if has_vnni() else 7  # without VNNI, the sum of two products of whole bytes overflows
    definition = get_template_name(weights, Program.POINT), hash_source_files("inference/runtimes/quantizing.py")
    key = hashlib.sha256(f"{definition} {weights.version} {bit_count} {onnxruntime.__version__}".encode())
    directory = user_cache_path("qa4ie", appauthor=False) / key.hexdigest()[:16] / "graphs"
    paths = {program: directory / f"{program}.onnx" for program in Program}

    def is_complete() -> bool:
        return all(path.exists() and path.with_suffix(".bin").exists() for path in paths.values())

    with suppress(OSError):  # it may be missing, or in a read-only image
        os.utime(directory.parent)
    if is_complete():
        return paths
    from filelock import FileLock

    try:
        with FileLock(directory.with_suffix(".lock")):
            if not is_complete():
                logging.getLogger(__name__).warning("Preparing the reader for this processor. This is done once.")
                _remove_unused_graphs(directory.parents[1])
                with atomic_write(directory) as temporary_path:
                    temporary_path.mkdir()
                    _prepare_in_subprocess(weights, temporary_path, bit_count)
    except OSError as error:
        detail = f"Cannot write {directory}: {error.strerror}. Set XDG_CACHE_HOME to a writable directory."
        raise ModelError(detail) from error
    return paths


def _prepare_in_subprocess(weights: Weights, output_directory: Path, bit_count: int) -> None:
    if weights.directory is None:
        raise ModelError("Only a saved reader can run on ONNX Runtime. Save it, and load it from its directory.")
    if base_encoder := read_reader_config(weights.directory).base_encoder:
        resolve_encoder(base_encoder)  # here, where the user sees the progress bar
    arguments = weights.directory, weights.version, output_directory, bit_count
    with start_module(
        f"{__package__}.preparing",
        *arguments,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        output_lines = process.communicate()[0].decode(errors="replace").splitlines()
    if process.returncode:
        cause = output_lines[-1] if output_lines and process.returncode > 0 else f"exit status {process.returncode}"
        raise ModelError(f"Cannot prepare the reader in {weights.directory} for ONNX Runtime: {cause}")


def _remove_unused_graphs(cache: Path) -> None:
    for directory in cache.glob("[0-9a-f]" * 16):
        with suppress(OSError):  # another process may be removing it too
            if time.time() - directory.stat().st_mtime > MAX_UNUSED_SECONDS:
                shutil.rmtree(directory)
