"""Runs extraction jobs off the event loop, so that a short request never waits for a long one.

Each lane is a thread pool for one range of job sizes. Between batches, a job yields to the lanes of shorter jobs.
"""

import contextvars
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from qa4ie.core.errors import ErrorCode, ServiceError, UnavailableError
from qa4ie.core.metrics import DROPPED_JOBS, QUEUE_SECONDS, QUEUE_TOKENS
from qa4ie_model.inference.reader import before_batch_hook

LANE_MAX_TOKENS = {"short": 2_000, "medium": 50_000, "long": math.inf}  # per job
MIN_JOB_TOKENS = 100  # an empty text has a fixed cost too
MAX_GROUP_JOBS = 64
_MAX_YIELD_SECONDS = 1.0  # so that a long job does not starve under constant load
_MAX_RETRY_SECONDS = 60


type Finish[T, U] = Callable[[list[T]], Sequence[U | Exception]]


class _Job(NamedTuple):
    token_count: int
    job_future: Future[Any]
    finish: Finish[Any, Any]
    result_future: Future[Any]


class _Lane:
    def __init__(self, name: str, thread_count: int) -> None:
        self.name = name
        self.job_executor = ThreadPoolExecutor(thread_count, thread_name_prefix=name)
        self.finish_executor = ThreadPoolExecutor(1, thread_name_prefix=f"{name}-finisher")
        self.unfinished_jobs: deque[_Job] = deque()
        self.token_count = 0
        self.seconds_per_token = 1e-4  # initial value of a moving average


class WorkQueue:
    def __init__(self, max_tokens: int, thread_count: int = 1) -> None:
        """`max_tokens` applies to each lane separately, so that long jobs cannot fill the queue for short ones."""
        self._max_tokens = max_tokens
        self._lanes = [_Lane(name, thread_count) for name in LANE_MAX_TOKENS]
        self._tokens_changed = threading.Condition()

    def submit[T, U](
        self, token_count: int, job: Callable[[], T], finish: Finish[T, U], cancelled: threading.Event
    ) -> Future[U]:
        """Queues a job in the lane for its size.

        Args:
            token_count: The job's estimated size.
            job: Runs in the lane's thread pool.
            finish: Receives the job's result, with those of the following jobs that are done and have the same
                `finish`, and returns a value or an exception for each. Calls run in submission order, concurrently
                with later jobs.
            cancelled: Once set, the job stops before its next batch.

        Returns:
            The future value that `finish` returns for this job.

        Raises:
            UnavailableError: The lane is not empty and the job would take it over `max_tokens`.
        """
        token_count = max(token_count, MIN_JOB_TOKENS)
        lane_index = sum(token_count > limit for limit in LANE_MAX_TOKENS.values())
        lane, submit_time = self._lanes[lane_index], time.monotonic()
        with self._tokens_changed:
            if lane.token_count and lane.token_count + token_count > self._max_tokens:
                DROPPED_JOBS.labels("queue_full").inc()
                retry_after = min(math.ceil(lane.token_count * lane.seconds_per_token / 2), _MAX_RETRY_SECONDS)
                detail = f"The queue is full. Try again in {retry_after} s."
                raise UnavailableError(ErrorCode.QUEUE_FULL, detail, retry_after=retry_after)
            self._add_tokens(lane, token_count)

        def yield_or_cancel() -> None:
            self.yield_to_shorter_jobs(lane_index)
            if cancelled.is_set():
                DROPPED_JOBS.labels("caller_gone").inc()
                raise ServiceError(ErrorCode.CLIENT_DISCONNECTED, "The client disconnected, so the job was cancelled.")

        def run_job() -> T:
            start_time = time.monotonic()
            QUEUE_SECONDS.labels(lane.name).observe(start_time - submit_time)
            before_batch_hook.set(yield_or_cancel)
            yield_or_cancel()
            result = job()
            lane.seconds_per_token += ((time.monotonic() - start_time) / token_count - lane.seconds_per_token) / 4
            return result

        job_future = lane.job_executor.submit(contextvars.copy_context().run, run_job)
        result_future: Future[U] = Future()
        result_future.set_running_or_notify_cancel()  # only `cancelled` cancels a job
        lane.unfinished_jobs.append(_Job(token_count, job_future, finish, result_future))
        lane.finish_executor.submit(self._finish_next_group, lane)
        return result_future

    def _finish_next_group(self, lane: _Lane) -> None:
        jobs = lane.unfinished_jobs
        if not jobs:  # an earlier group included the job
            return
        group = [jobs.popleft()]
        wait([group[0].job_future])
        while jobs and len(group) < MAX_GROUP_JOBS and jobs[0].finish == group[0].finish and jobs[0].job_future.done():
            group.append(jobs.popleft())
        results = [job.job_future.result() for job in group if not job.job_future.exception()]
        try:
            values = iter(group[0].finish(results) if results else [])
        except Exception as error:
            values = iter([error] * len(results))
        self._add_tokens(lane, -sum(job.token_count for job in group))
        for job in group:
            if isinstance(value := job.job_future.exception() or next(values), BaseException):
                job.result_future.set_exception(value)
            else:
                job.result_future.set_result(value)

    def yield_to_shorter_jobs(self, lane_index: int = len(LANE_MAX_TOKENS)) -> None:
        """Blocks for up to `_MAX_YIELD_SECONDS` while a lane before `lane_index` has jobs; by default, any lane."""
        with self._tokens_changed:
            self._tokens_changed.wait_for(
                lambda: not any(lane.token_count for lane in self._lanes[:lane_index]), _MAX_YIELD_SECONDS
            )

    def close(self) -> None:
        """Waits for all accepted jobs and shuts down the threads."""
        for lane in self._lanes:
            lane.finish_executor.shutdown()
            lane.job_executor.shutdown()

    def _add_tokens(self, lane: _Lane, token_count: int) -> None:
        with self._tokens_changed:
            lane.token_count += token_count
            QUEUE_TOKENS.labels(lane.name).set(lane.token_count)
            self._tokens_changed.notify_all()
