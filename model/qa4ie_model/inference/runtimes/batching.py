"""Runs the network in PyTorch. Concurrent calls share a batch, to keep a GPU busy."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from qa4ie_model.devices import AnyDevice, get_reader_concurrency, has_fast_bfloat16
from qa4ie_model.inference.runtimes import programs
from qa4ie_model.inference.runtimes.protocol import Program, select_outputs
from qa4ie_model.modeling.network import Network
from qa4ie_model.preprocessing.batches import LENGTH_STEP, Arrays, collate_rows, split_by_budget

TOKEN_BUDGET = 16_384
PAIR_BUDGET = 65_536  # of mentions
MIN_PADDED_MENTIONS = 24  # a smaller group still needs memory for its window's words


class Call(NamedTuple):
    program: Program
    inputs: Sequence[Any]  # arrays, except that word states are a tensor on the device
    outputs: Future[list[Any]]

    @property
    def size(self) -> int:
        if self.program is Program.ENCODE:
            return len(self.inputs[0])
        return int(max(self.inputs[-1].shape[1], MIN_PADDED_MENTIONS) ** 2)


class BatchingRuntime:
    """The word states that it returns are tensors, which stay on the device for the other programs."""

    def __init__(self, network: Network, device: AnyDevice) -> None:
        """Takes ownership of `network`."""
        self._network, self._device = network.to(device).eval(), torch.device(device)
        if has_fast_bfloat16(device):
            network.encoder.bfloat16()
        elif device.type == "cuda":
            network.encoder.half()
        self.concurrency, self.prefers_batches = get_reader_concurrency(device), device.type == "cuda"
        self._waiting: list[Call] = []
        self._device_lock = threading.Lock()

    def run(self, program: Program, inputs: Arrays) -> Arrays:
        call = Call(program, inputs, Future())
        self._waiting.append(call)
        # The thread that acquires the device runs every pending call, so no call waits for a batch to fill.
        with self._device_lock:
            if not call.outputs.done():
                self.run_calls([self._waiting.pop() for _ in range(len(self._waiting))])
        return call.outputs.result()

    def run_calls(self, calls: Sequence[Call]) -> None:
        """Completes the future of each of `calls`, in batches of similar sizes. Not thread-safe."""
        for program in {call.program for call in calls}:
            same_program = sorted((call for call in calls if call.program is program), key=lambda call: call.size)
            budget = TOKEN_BUDGET if program is Program.ENCODE else PAIR_BUDGET
            for part in split_by_budget([call.size for call in same_program], budget):
                self._run_or_split(same_program[part])

    def _run_or_split(self, calls: list[Call]) -> None:
        try:
            outputs = self._encode(calls) if calls[0].program is Program.ENCODE else self._run_heads(calls)
        except BaseException as error:
            if len(calls) == 1 or not isinstance(error, torch.OutOfMemoryError):
                for call in calls:
                    call.outputs.set_exception(error)
                return
        else:
            for call, call_outputs in zip(calls, outputs, strict=True):
                call.outputs.set_result(call_outputs)
            return
        # Out here, the traceback no longer holds the failed batch's memory.
        self._run_or_split(calls[: len(calls) // 2])
        self._run_or_split(calls[len(calls) // 2 :])

    @torch.inference_mode()
    def _encode(self, calls: list[Call]) -> list[list[Any]]:
        windows = collate_rows([call.inputs for call in calls], self._device, LENGTH_STEP)
        batch_states, *tables = programs.encode(self._network, *windows)
        # Copies, since a view would keep the whole batch in memory for as long as one document needs its window.
        states = [row[: len(call.inputs[3])].clone() for row, call in zip(batch_states, calls, strict=True)]
        outputs = _copy_to_host(tables)
        return [[row, *select_outputs(Program.ENCODE, outputs, index)] for index, row in enumerate(states)]

    @torch.inference_mode()
    def _run_heads(self, calls: list[Call]) -> list[list[Any]]:
        program, others = calls[0].program, collate_rows([call.inputs[1:] for call in calls], self._device)
        states = pad_sequence([call.inputs[0] for call in calls], batch_first=True)
        outputs = _copy_to_host(getattr(programs, program)(self._network, states, *others))
        return [list(select_outputs(program, outputs, index)) for index in range(len(calls))]


def _copy_to_host(tensors: Sequence[Tensor]) -> Arrays:
    return [tensor.cpu().numpy() for tensor in tensors]
