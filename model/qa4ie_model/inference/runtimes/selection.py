"""Selects the runtime for a device, and imports only that one."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from qa4ie_model.devices import AnyDevice
from qa4ie_model.inference.processes import Client
from qa4ie_model.inference.runtimes.protocol import Runtime
from qa4ie_model.inference.runtimes.remote import RemoteRuntime
from qa4ie_model.modeling.weights import Weights

_device_client: ContextVar[Client | None] = ContextVar("device_client", default=None)


@contextmanager
def use_device_process(client: Client | None) -> Iterator[None]:
    """Makes every reader loaded in the block, including nested ones, run in the device process that `client` calls."""
    token = _device_client.set(client)
    try:
        yield
    finally:
        _device_client.reset(token)


def create_runtime(weights: Weights, device: AnyDevice, *, exported: bool) -> Runtime:
    """Takes ownership of the network. `exported` selects ONNX Runtime, on a CPU only."""
    if client := _device_client.get():
        return RemoteRuntime(weights, client)
    if exported and device.type == "cpu":
        from qa4ie_model.inference.runtimes.exported import ExportedRuntime

        return ExportedRuntime(weights)
    from qa4ie_model.inference.runtimes.batching import BatchingRuntime

    return BatchingRuntime(weights.network, device)
