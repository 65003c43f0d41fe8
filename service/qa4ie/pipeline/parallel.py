"""Spreads extraction over worker processes, since one interpreter lock can keep only a few cores, and no GPU, busy."""

import logging
import pickle
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import NamedTuple

from qa4ie.core.logs import request_id
from qa4ie.core.metrics import STEP_SECONDS
from qa4ie.core.settings import Settings
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_linker import Linker
from qa4ie_model.devices import Device, choose_device, get_core_count, get_reader_concurrency
from qa4ie_model.inference.processes import SUPPORTS_SERVERS, ProcessError, ServerProcess
from qa4ie_model.inference.reader import Reader, before_batch_hook
from qa4ie_model.inference.runtimes.remote import start_device_process
from qa4ie_model.inference.runtimes.selection import use_device_process

CORES_PER_CPU_WORKER = 4  # Python takes a fifth of a document's time, so four threads seldom wait for the lock
JOBS_PER_GPU_WORKER = 8  # most of them wait for the device, where they form the batches
MAX_AUTOMATIC_WORKERS = 16
CONCURRENT_JOBS_BEFORE_START = 32  # fewer do not repay the workers' start-up time and memory
MAX_ATTEMPTS = 3
CHECKPOINT = "checkpoint"


class WorkerConfig(NamedTuple):
    settings: Settings
    reader_version: str
    device_address: str | None


class Job(NamedTuple):
    request: ExtractionRequest
    pickled_ontology: bytes  # as bytes, so that both processes can cache the conversion
    request_id: str | None


class JobResult(NamedTuple):
    value: ExtractionResult | Exception
    steps: list[tuple[str, float]]  # each step's name and seconds


_pickle_ontology = lru_cache(maxsize=4)(pickle.dumps)


def choose_worker_count(device: Device, core_count: int) -> int:
    """Return the default number of worker processes. On a GPU, this process and the device process take a core each."""
    count = core_count - 2 if device is Device.CUDA else core_count // CORES_PER_CPU_WORKER
    return min(count, MAX_AUTOMATIC_WORKERS) if count > 1 else 0


class ParallelPipeline(Pipeline):
    """A pipeline whose `run` uses worker processes, if it was created by `load` and the machine gains from them.

    A job changes no stored data, so it simply runs again if its worker dies. While no worker is ready, jobs run in
    this process. All processes end with `close()`, or with this object or this process.
    """

    _worker_count = 0
    _device_process: ServerProcess | None = None

    @classmethod
    def load(cls, settings: Settings, linker: Linker | None = None) -> ParallelPipeline:
        """Like `Pipeline.load`. `settings.workers` sets the number of workers, and starts them at once."""
        device = choose_device(settings.device)
        count = choose_worker_count(device, get_core_count()) if settings.workers is None else settings.workers
        with ExitStack() as processes:
            device_process = None
            if SUPPORTS_SERVERS and count and (device is Device.CUDA or (settings.workers and not settings.int8)):
                device_process = start_device_process(device)
                processes.callback(device_process.close)
            with use_device_process(device_process.client if device_process else None):
                pipeline = super().load(settings, linker)
            assert isinstance(pipeline, cls)
            # The paper's reader runs its own network, which the device process does not serve.
            count *= SUPPORTS_SERVERS and isinstance(pipeline.reader, Reader)
            pipeline._configure(settings, count, device_process, processes.pop_all())
        return pipeline

    def _configure(
        self, settings: Settings, worker_count: int, device_process: ServerProcess | None, processes: ExitStack
    ) -> None:
        self._worker_count, self._device_process, self._processes = worker_count, device_process, processes
        # A worker that calls the device process needs no PyTorch, which `auto` and `cuda` would import.
        self._worker_settings = settings.model_copy(update={"device": "cpu", "data_dir": self.linker.directory.parent})
        self._lock = threading.Lock()
        self._job_counts: Counter[ServerProcess | None] = Counter()  # None is this process
        self._concurrent_job_count = 0
        self.workers: list[ServerProcess] = []
        weakref.finalize(self, processes.close)
        if settings.workers:
            self._start_workers()

    @property
    def concurrency(self) -> int:
        """How many documents to run at once."""
        if self._device_process and self._worker_count:
            return self._worker_count * JOBS_PER_GPU_WORKER
        return max(get_reader_concurrency(self.reader.device), self._worker_count)

    def close(self) -> None:
        """End all processes. On a GPU, the pipeline cannot run afterwards."""
        if self._worker_count or self._device_process:
            self._worker_count = 0
            self._processes.close()

    def run(self, request: ExtractionRequest, ontology: Ontology) -> ExtractionResult:
        """Like `Pipeline.run`. Raises ProcessError if a process dies in each of `MAX_ATTEMPTS` attempts."""
        if not self._worker_count:
            return super().run(request, ontology)
        for attempt in range(MAX_ATTEMPTS - 1):
            try:
                return self._run_once(request, ontology, is_retry=attempt > 0)
            except ProcessError:
                logging.getLogger(__name__).warning("A process ended during a job, which will run again")
        return self._run_once(request, ontology, is_retry=True)

    def _run_once(self, request: ExtractionRequest, ontology: Ontology, *, is_retry: bool) -> ExtractionResult:
        with self._reserve_worker(may_wait=is_retry) as worker:
            if worker is None:
                return super().run(request, ontology)
            with worker.client.connect() as connection:
                connection.send(Job(request, _pickle_ontology(ontology), request_id.get()))
                while (message := connection.recv()) == CHECKPOINT:
                    before_batch_hook.get()()
                    connection.send(CHECKPOINT)
        result: JobResult = message
        for step, seconds in result.steps:
            STEP_SECONDS.labels(step).observe(seconds)
        if isinstance(result.value, Exception):
            raise result.value
        return result.value

    @contextmanager
    def _reserve_worker(self, *, may_wait: bool) -> Iterator[ServerProcess | None]:
        """Yield the ready worker with the fewest jobs. If none is ready, yield None, or with `may_wait` a starting one.

        A retry waits, because its document may be what killed the worker, and must not kill this process too.
        """
        with self._lock:
            self._concurrent_job_count += self._job_counts.total() > 0
            if not self.workers and self._concurrent_job_count >= CONCURRENT_JOBS_BEFORE_START:
                self._start_workers()
            candidates = [worker for worker in self.workers if worker.is_ready] or (self.workers if may_wait else [])
            worker = min(candidates, key=self._job_counts.__getitem__, default=None)
            self._job_counts[worker] += 1
        try:
            yield worker
        finally:
            with self._lock:
                self._job_counts[worker] -= 1

    def _start_workers(self) -> None:
        device_address = self._device_process.client.address if self._device_process else None
        config = WorkerConfig(self._worker_settings, self.reader.version, device_address)
        for _ in range(self._worker_count):
            thread_count = 1 if device_address else max(get_core_count() // self._worker_count, 1)
            worker = ServerProcess("qa4ie.pipeline.worker_process", config, {"OMP_NUM_THREADS": str(thread_count)})
            self._processes.callback(worker.close)
            self.workers.append(worker)


def get_concurrency(pipeline: Pipeline) -> int:
    """Return how many threads should call `pipeline.run` at once."""
    if isinstance(pipeline, ParallelPipeline):
        return pipeline.concurrency
    return get_reader_concurrency(pipeline.reader.device)
