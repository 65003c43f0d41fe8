"""Runs the network in the device process, which batches the calls of all threads and processes."""

import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from qa4ie_model.devices import Device, get_reader_concurrency
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.processes import Client, ProcessError, ServerProcess
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.modeling.weights import Weights
from qa4ie_model.preprocessing.batches import Arrays


class DeviceRequest(NamedTuple):
    reader: tuple[Path, str]  # the directory and version of the weights
    program: Program | None  # None only loads the weights
    inputs: Any
    released_ids: list[int]  # of the word states that the client no longer needs


class StatesHandle:
    """Stands for a window's word states, which the device process holds."""

    def __init__(self, id_: int, shape: tuple[int, ...]) -> None:
        self.id, self.shape = id_, shape


def start_device_process(device: Device) -> ServerProcess:
    return ServerProcess(f"{__package__}.device_server", device)


class RemoteRuntime:
    concurrency, prefers_batches = get_reader_concurrency(Device.CUDA), True

    def __init__(self, weights: Weights, client: Client) -> None:
        """Waits until the device process has loaded `weights`. Raises ModelError if it cannot."""
        assert weights.directory
        self._reader, self._client = (weights.directory.absolute(), weights.version), client
        self._released_ids: deque[int] = deque()
        try:
            self._call(None, ())
        except ProcessError as error:
            raise ModelError(f"The device process ended while it was loading {weights.directory}.") from error

    def run(self, program: Program, inputs: Arrays) -> Arrays:
        """Raises ProcessError if the device process ends, or has been replaced since it gave the word states."""
        outputs = self._call(program, inputs)
        if program is Program.ENCODE:
            weakref.finalize(outputs[0], self._released_ids.append, outputs[0].id)
        return outputs

    def _call(self, program: Program | None, inputs: Arrays) -> list[Any]:
        released_ids = []
        with suppress(IndexError):
            while True:
                released_ids.append(self._released_ids.popleft())
        with self._client.connect() as connection:
            connection.send(DeviceRequest(self._reader, program, inputs, released_ids))
            response: list[Any] | Exception = connection.recv()
        if isinstance(response, Exception):
            raise response
        return response
