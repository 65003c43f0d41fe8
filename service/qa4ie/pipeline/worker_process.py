"""A worker process: it runs `Pipeline.run` for `ParallelPipeline`, in one thread for each connection.

A job is one `Job` from the parent. The worker sends any number of `CHECKPOINT` messages, and waits for the parent's
reply to each. It then sends a `JobResult`. The parent cancels the job by closing the connection.
"""

import gc
import logging
import pickle
import select
import socket
import sys
import threading
import time
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import NoReturn

from qa4ie.core.errors import ServiceError, SetupError
from qa4ie.core.logs import configure_json_logging, request_id
from qa4ie.core.metrics import recorded_steps
from qa4ie.pipeline.parallel import CHECKPOINT, Job, JobResult, WorkerConfig
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_model.inference.processes import Client, ProcessError, accept_connection, run_server
from qa4ie_model.inference.reader import before_batch_hook
from qa4ie_model.inference.runtimes.selection import use_device_process

CHECKPOINT_SECONDS = 0.1  # longer than a short job, which then needs no checkpoint

logger = logging.getLogger("qa4ie.pipeline.worker_process")  # __name__ is __main__


class WorkerServer:
    def __init__(self, config: WorkerConfig) -> None:
        configure_json_logging(config.settings.log_level)
        with use_device_process(Client(config.device_address) if config.device_address else None):
            self._pipeline = Pipeline.load(config.settings)
        if self._pipeline.reader.version != config.reader_version:
            raise SetupError("The reader has changed since the parent process loaded it.")
        self._pipeline.warm_up()
        self._get_ontology = lru_cache(maxsize=4)(pickle.loads)
        gc.freeze()

    def serve(self, listener: socket.socket) -> NoReturn:
        while True:
            select.select([listener], [], [])
            threading.Thread(target=self._serve_connection, args=[accept_connection(listener)], daemon=True).start()

    def _serve_connection(self, connection: Connection) -> None:
        with connection, suppress(EOFError, OSError):
            while True:
                connection.send(self._run_job(connection, connection.recv()))

    def _run_job(self, connection: Connection, job: Job) -> JobResult:
        lock, last_checkpoint = threading.Lock(), time.monotonic()

        def exchange_checkpoint() -> None:
            nonlocal last_checkpoint
            with lock:  # a long document's windows run in several threads
                if time.monotonic() - last_checkpoint > CHECKPOINT_SECONDS:
                    try:
                        connection.send(CHECKPOINT)
                        connection.recv()
                    except OSError, EOFError:
                        raise ProcessError("The parent cancelled the job.") from None
                    last_checkpoint = time.monotonic()

        steps: list[tuple[str, float]] = []
        recorded_steps.set(steps)
        request_id.set(job.request_id)
        before_batch_hook.set(exchange_checkpoint)
        try:
            return JobResult(self._pipeline.run(job.request, self._get_ontology(job.pickled_ontology)), steps)
        except (ServiceError, ProcessError) as error:
            return JobResult(error, steps)
        except Exception as error:
            logger.exception("A job failed")  # a pickle has no traceback, and not every exception can be pickled
            return JobResult(RuntimeError(f"A worker process raised {type(error).__name__}: {error}"), steps)


if __name__ == "__main__":
    sys.setswitchinterval(0.0005)  # each network call releases the GIL, and would wait 5 ms to get it back
    run_server(lambda config: WorkerServer(config).serve)
