"""Loads a reader directory of either architecture."""

from pathlib import Path

from qa4ie_model.config import read_reader_config
from qa4ie_model.devices import AnyDevice
from qa4ie_model.inference.protocol import ReaderProtocol
from qa4ie_model.inference.reader import Reader


def load_reader(directory: Path, device: AnyDevice, *, exported: bool = False) -> ReaderProtocol:
    """Loads the reader in `directory` onto `device`. On a CPU, `exported` runs it in int8 on ONNX Runtime.

    Raises:
        ModelError: `directory` does not hold a reader that this release can load.
    """
    if read_reader_config(directory).architecture:
        from qa4ie_model.paper.reader import PaperReader  # imports PyTorch

        return PaperReader.load(directory, device, exported=exported)
    return Reader.load(directory, device, exported=exported)
