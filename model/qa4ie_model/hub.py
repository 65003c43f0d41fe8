"""Resolves reader names, and downloads from the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

from qa4ie_model.config import SHIPPED_READER, PretrainedEncoder
from qa4ie_model.errors import ModelError

_BUNDLED_READERS = {"small": SHIPPED_READER}
_ENCODER_FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_READER_FILES = ["*reader.json", "*tokenizer.json", "*words.json", "*weights.safetensors"]


def resolve_reader(model: str | Path) -> Path:
    """Returns the directory of `model`: `small`, a directory, or a hub name such as `owner/reader`.

    Raises:
        ModelError: `model` is none of these, or cannot be downloaded.
    """
    path = Path(model)
    if (path / "reader.json").exists():
        return path
    if str(model) in _BUNDLED_READERS:
        return _BUNDLED_READERS[str(model)]
    # A mistyped path must not be sent to the hub.
    if path.is_absolute() or len(path.parts) != 2 or path.parent.exists():
        raise ModelError(f"{model} is not a reader directory. Give small, a reader directory or a hub name.")
    return download_files(path.as_posix(), _READER_FILES)


def resolve_encoder(encoder: PretrainedEncoder) -> Path:
    """Returns the directory of `encoder`, downloading it on first use. Raises ModelError if that fails."""
    path = Path(encoder.name)
    return path if path.is_dir() else download_files(encoder.name, _ENCODER_FILES, encoder.revision)


def download_files(name: str, patterns: Sequence[str], revision: str | None = None) -> Path:
    """Returns the directory of the hub model `name`. Files that are not cached are downloaded, with a progress bar.

    Raises:
        ModelError: The files are not cached, and cannot be downloaded.
    """
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except Exception as error:  # the client raises OSError, ValueError and its HTTP library's own classes
        raise ModelError(
            f"Cannot download {name} from the Hugging Face hub: {str(error).partition('\n')[0]} "
            "Check the name and the connection, or copy the hub's cache (HF_HOME) from a machine that has the model."
        ) from error
