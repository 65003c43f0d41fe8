"""Runs the network on a CPU, in int8 on ONNX Runtime."""

import math
import threading
import time
from functools import cache
from pathlib import Path

import onnxruntime

from qa4ie_model.devices import get_core_count
from qa4ie_model.inference.runtimes.graphs import get_graph_paths
from qa4ie_model.inference.runtimes.protocol import Program, select_outputs
from qa4ie_model.inference.threads import map_in_threads
from qa4ie_model.modeling.weights import Weights
from qa4ie_model.preprocessing.batches import Arrays

MAX_THREADS = 4  # for one window; more only wait for each other
CONTENTION_SECONDS = 0.2  # how long after concurrent calls the single-threaded sessions stay in use


class ExportedRuntime:
    """Each window runs alone: int8 scales span a whole batch, so batching would change its results.

    A single caller uses all cores. Concurrent callers get one core each, which has a higher throughput.
    """

    def __init__(self, weights: Weights) -> None:
        _register_shared_allocator()
        graphs = get_graph_paths(weights)
        self.concurrency, self.prefers_batches = get_core_count(), False
        self._threads = min(get_core_count(), MAX_THREADS)
        keys = [(program, threads) for program in graphs for threads in {1, self._threads}]
        opened = map_in_threads(lambda key: _Session(graphs[key[0]], key[1]), keys, self._threads)
        self._sessions = dict(zip(keys, opened, strict=True))
        self._running: set[int] = set()  # threads
        self._last_contention = -math.inf

    def run(self, program: Program, inputs: Arrays) -> Arrays:
        self._running.add(threading.get_ident())
        try:
            if len(self._running) > 1:
                self._last_contention = time.monotonic()
            threads = 1 if time.monotonic() - self._last_contention < CONTENTION_SECONDS else self._threads
            return select_outputs(program, self._sessions[program, threads].run(inputs), 0)
        finally:
            self._running.remove(threading.get_ident())


class _Session:
    def __init__(self, graph: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # A thread that spins between calls would take a core from the Python code.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # it keeps a plan for each size of input, and few sizes come twice
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # the export did that
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._names = [input_.name for input_ in self._session.get_inputs()]

    def run(self, inputs: Arrays) -> Arrays:
        feed = {name: array[None] for name, array in zip(self._names, inputs, strict=True)}
        return list(self._session.run(None, feed))


@cache
def _register_shared_allocator() -> None:
    """Shares one arena, since each session's own would retain its peak allocation."""
    pool = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", pool, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, None)
