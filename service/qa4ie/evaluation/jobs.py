"""Runs this replica's evaluations in the background, one at a time."""

import logging
import secrets
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, cast

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, ServiceError, UnavailableError
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.job_store import INTERRUPTED_MESSAGE, EvaluationJobStore
from qa4ie.evaluation.report import EvaluationJob, JobStatus
from qa4ie_model.inference.reader import before_batch_hook

HEARTBEAT_INTERVAL_SECONDS = 1.0
HEARTBEATS_PER_CLEANUP = 60

logger = logging.getLogger(__name__)


@dataclass
class _PendingJob:
    evaluation: Evaluation
    status: JobStatus = "queued"
    completed_count: int = 0
    cancelled: threading.Event = field(default_factory=threading.Event)


class _JobCancelledError(Exception):
    pass


class EvaluationJobRunner:
    def __init__(self, job_store: EvaluationJobStore, yield_to_requests: Callable[[], None]) -> None:
        """`yield_to_requests` is called between batches, and blocks while extraction requests need the reader."""
        self._job_store, self._yield_to_requests = job_store, yield_to_requests
        self._pending: dict[str, _PendingJob] = {}
        self._submit_lock, self._closed = threading.Lock(), threading.Event()
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="evaluation")
        self._heartbeat_thread = threading.Thread(
            target=self._send_heartbeats, name="evaluation-heartbeat", daemon=True
        )
        self._heartbeat_thread.start()

    def check_capacity(self) -> None:
        """Check that another job can be submitted.

        Raises:
            UnavailableError: The limit on pending evaluations is reached.
        """
        if len(self._pending) >= limits.MAX_PENDING_EVALUATIONS:
            detail = f"{len(self._pending)} evaluations are pending. Delete one, or retry when one has finished."
            raise UnavailableError(ErrorCode.QUEUE_FULL, detail, retry_after=30)

    def submit(self, evaluation: Evaluation) -> EvaluationJob:
        """Queue `evaluation` and return its job.

        Raises:
            UnavailableError: Too many evaluations are pending, or the database is unavailable.
        """
        job_id = secrets.token_hex(16)
        with self._submit_lock:
            self.check_capacity()
            self._job_store.add(job_id, evaluation.plan)
            self._pending[job_id] = _PendingJob(evaluation)
        self._executor.submit(self._run_job, job_id)
        return cast(
            EvaluationJob, {"id": job_id, "status": "queued", "progress": 0.0, "expires_at": None, **evaluation.plan}
        )

    def get(self, job_id: str) -> EvaluationJob:
        """Return a job of any replica.

        Raises:
            InputError: The job does not exist or has expired.
        """
        return self._job_store.get(job_id)

    def delete(self, job_id: str) -> None:
        """Cancel and delete a job. If another replica runs it, it stops at that replica's next heartbeat."""
        self._job_store.delete(job_id)
        self._cancel_job(job_id)

    def close(self) -> None:
        """Stop the threads. An evaluation may take hours, so pending jobs are marked as failed, not awaited."""
        self._closed.set()
        for job_id, job in list(self._pending.items()):
            self._cancel_job(job_id)
            with suppress(UnavailableError):
                self._job_store.finish(job_id, "failed", {**job.evaluation.plan, "error": INTERRUPTED_MESSAGE})
        self._executor.shutdown()
        self._heartbeat_thread.join()

    def _cancel_job(self, job_id: str) -> None:
        if job := self._pending.pop(job_id, None):
            job.cancelled.set()

    def _run_job(self, job_id: str) -> None:
        """Takes only the id, so that deleting a queued job frees its documents immediately."""
        if not (job := self._pending.get(job_id)):
            return None
        job.status = "running"
        try:
            status, report = self._evaluate(job)
            # Retry while the database is unavailable, so that the report is not lost.
            while not job.cancelled.is_set():
                with suppress(UnavailableError):
                    return self._job_store.finish(job_id, status, report)
                job.cancelled.wait(HEARTBEAT_INTERVAL_SECONDS)
        finally:
            self._cancel_job(job_id)

    def _evaluate(self, job: _PendingJob) -> tuple[JobStatus, Mapping[str, Any]]:
        def yield_or_cancel() -> None:
            self._yield_to_requests()
            if job.cancelled.is_set():
                raise _JobCancelledError

        def record_progress() -> None:
            job.completed_count += 1
            yield_or_cancel()

        before_batch_hook.set(yield_or_cancel)
        try:
            return "done", job.evaluation.run(record_progress)
        except (_JobCancelledError, ServiceError) as error:
            return "failed", {**job.evaluation.plan, "error": str(error)}
        except Exception:
            logger.exception("An evaluation failed")
            return "failed", {**job.evaluation.plan, "error": "The service failed. Its log has the cause."}
        finally:
            before_batch_hook.set(lambda: None)  # the closure would keep the documents in memory

    def _send_heartbeats(self) -> None:
        for heartbeat_index in count():
            if self._closed.wait(HEARTBEAT_INTERVAL_SECONDS):
                return
            states = {
                job_id: (job.status, job.completed_count / job.evaluation.plan["documents"])
                for job_id, job in list(self._pending.items())
            }
            try:
                for job_id in self._job_store.write_heartbeats(states) if states else ():
                    self._cancel_job(job_id)
                if heartbeat_index % HEARTBEATS_PER_CLEANUP == 0:
                    self._job_store.delete_expired()
            except UnavailableError:
                pass  # already logged by the database layer
            except Exception:
                logger.exception("Failed to write the evaluation heartbeat")
