"""The process that owns the GPU. It has one thread, so that nothing competes with its kernel launches."""

import secrets
import selectors
import socket
import sys
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn, cast

import torch
from torch import Tensor

from qa4ie_model.devices import Device
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.processes import ProcessError, accept_connection, run_server
from qa4ie_model.inference.runtimes.batching import BatchingRuntime, Call
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.inference.runtimes.remote import DeviceRequest, StatesHandle
from qa4ie_model.modeling.weights import load_weights


class DeviceServer:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._selector = selectors.DefaultSelector()
        self._get_runtime = cache(self._load_runtime)
        # By id, with the connection that created them. They are freed when it closes, as when a worker is killed.
        self.states: dict[int, tuple[Tensor, Connection]] = {}

    def serve(self, listener: socket.socket) -> NoReturn:
        """Each round runs all the requests that arrived during the previous one, so none waits for a batch to fill."""
        self._selector.register(listener, selectors.EVENT_READ)
        while True:
            requests = {}
            for key, _ in self._selector.select():
                if key.fileobj is listener:
                    self._selector.register(accept_connection(listener), selectors.EVENT_READ)
                    continue
                connection = cast(Connection, key.fileobj)
                try:
                    requests[connection] = connection.recv()
                except (EOFError, OSError):
                    self._selector.unregister(connection)
                    self.states = {id_: entry for id_, entry in self.states.items() if entry[1] is not connection}
                    connection.close()
            self.run_requests(requests)

    def run_requests(self, requests: dict[Connection, DeviceRequest]) -> None:
        calls: dict[BatchingRuntime, dict[Connection, Call]] = defaultdict(dict)
        for connection, request in requests.items():
            for id_ in request.released_ids:
                self.states.pop(id_, None)
            try:
                runtime = self._get_runtime(*request.reader)
                if request.program is None:
                    _send(connection, [])
                else:
                    inputs = [self._get_states(x) if isinstance(x, StatesHandle) else x for x in request.inputs]
                    calls[runtime][connection] = Call(request.program, inputs, Future())
            except (ModelError, ProcessError) as error:
                _send(connection, error)
        for runtime, calls_by_connection in calls.items():
            for connection, call in calls_by_connection.items():
                call.outputs.add_done_callback(partial(self._respond, connection, call.program))
            runtime.run_calls(list(calls_by_connection.values()))

    def _respond(self, connection: Connection, program: Program, outputs: Future[list[Any]]) -> None:
        if isinstance(error := outputs.exception(), torch.AcceleratorError):
            sys.exit(1)  # such an error corrupts the CUDA context, which only a new process replaces
        if error:
            return _send(connection, RuntimeError(f"{type(error).__name__}: {error}"))  # the client has no PyTorch
        first, *others = outputs.result()
        if program is Program.ENCODE:
            # A random id, so that a handle from an earlier process never names another document's states.
            states, first = first, StatesHandle(secrets.randbits(63), tuple(first.shape))
            self.states[first.id] = states, connection
        return _send(connection, [first, *others])

    def _get_states(self, handle: StatesHandle) -> Tensor:
        if handle.id not in self.states:
            raise ProcessError("The device process no longer holds the document's word states.")
        return self.states[handle.id][0]

    def _load_runtime(self, directory: Path, version: str) -> BatchingRuntime:
        if (weights := load_weights(directory)).version != version:
            raise ModelError(f"The reader in {directory} has changed since it was loaded. Restart the program.")
        try:
            return BatchingRuntime(weights.network, self._device)
        except RuntimeError as error:  # such as too little memory
            raise ModelError(f"Cannot load the reader in {directory} on {self._device}: {error}") from None


def _send(connection: Connection, response: object) -> None:
    with suppress(OSError):  # the next round finds that the connection is closed
        connection.send(response)


if __name__ == "__main__":
    run_server(lambda device: DeviceServer(device).serve)
