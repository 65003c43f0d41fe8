"""Stores evaluation jobs in the database, so that every replica can read them.

A replica writes a heartbeat for its pending jobs every second. A job whose heartbeat times out is marked as failed.
"""

import json
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, cast

from sqlalchemy import ColumnElement, select

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.evaluation.report import EvaluationJob, EvaluationPlan, JobStatus
from qa4ie.store.database import Database
from qa4ie.store.tables import evaluations

HEARTBEAT_TIMEOUT_SECONDS = 15.0
INTERRUPTED_MESSAGE = "The service stopped before the evaluation finished. Submit it again."

_PENDING_STATUSES = ("queued", "running")
_IS_PENDING = evaluations.c.status.in_(_PENDING_STATUSES)


class EvaluationJobStore:
    """Stores jobs in `database`, and expires each `retention_hours` after it finishes."""

    def __init__(self, database: Database, retention_hours: float) -> None:
        self._database, self._retention_seconds = database, retention_hours * 3600

    def add(self, job_id: str, plan: EvaluationPlan) -> None:
        """Insert a queued job."""
        with self._database.begin_write() as connection:
            row = {
                "id": job_id,
                "status": "queued",
                "progress": 0,
                "touched": time.time(),
                "report": _serialize_report(plan),
            }
            connection.execute(evaluations.insert().values(row))

    def get(self, job_id: str) -> EvaluationJob:
        """Return the job's state and report.

        Raises:
            InputError: The job does not exist or has expired.
        """
        with self._database.begin_read() as connection:
            row = connection.execute(
                select(evaluations).where(evaluations.c.id == job_id, ~self._build_expiry_condition())
            ).first()
        if row is None:
            raise _build_not_found_error(job_id)
        report, is_finished = json.loads(row.report), row.status not in _PENDING_STATUSES
        if not is_finished and time.time() - row.touched > HEARTBEAT_TIMEOUT_SECONDS:
            # The failure is persisted, so that a replica that was only stalled cannot resume the job.
            self.finish(job_id, "failed", report | {"error": INTERRUPTED_MESSAGE}, last_heartbeat=row.touched)
            return self.get(job_id)
        expiry = datetime.fromtimestamp(row.touched + self._retention_seconds, UTC).isoformat(timespec="seconds")
        state = {
            "id": job_id,
            "status": row.status,
            "progress": row.progress,
            "expires_at": expiry if is_finished else None,
        }
        return cast(EvaluationJob, state | report)

    def write_heartbeats(self, states: Mapping[str, tuple[JobStatus, float]]) -> list[str]:
        """Write each job's status and progress, and return the ids of the jobs that are deleted or finished."""
        inactive_ids = []
        with self._database.begin_write() as connection:
            for job_id, (status, progress) in states.items():
                update = evaluations.update().where(evaluations.c.id == job_id, _IS_PENDING)
                if not connection.execute(
                    update.values(status=status, progress=progress, touched=time.time())
                ).rowcount:
                    inactive_ids.append(job_id)
        return inactive_ids

    def finish(
        self, job_id: str, status: JobStatus, report: Mapping[str, Any], last_heartbeat: float | None = None
    ) -> None:
        """Write a pending job's final status and report. With `last_heartbeat`, only if no newer one was written."""
        update = evaluations.update().where(evaluations.c.id == job_id, _IS_PENDING)
        if last_heartbeat is not None:
            update = update.where(evaluations.c.touched == last_heartbeat)
        progress = 1 if status == "done" else evaluations.c.progress
        with self._database.begin_write() as connection:
            connection.execute(
                update.values(status=status, progress=progress, touched=time.time(), report=_serialize_report(report))
            )

    def delete(self, job_id: str) -> None:
        """Delete a job.

        Raises:
            InputError: The job does not exist or has expired.
        """
        if not self._delete_where((evaluations.c.id == job_id) & ~self._build_expiry_condition()):
            raise _build_not_found_error(job_id)

    def delete_expired(self) -> None:
        """Delete the jobs whose retention period has ended."""
        with self._database.begin_read() as connection:
            has_expired_jobs = connection.scalar(
                select(evaluations.c.id).where(self._build_expiry_condition()).limit(1)
            )
        if has_expired_jobs:
            self._delete_where(self._build_expiry_condition())

    def _delete_where(self, condition: ColumnElement[bool]) -> int:
        with self._database.begin_write() as connection:
            row_count = connection.execute(evaluations.delete().where(condition)).rowcount
            if row_count:
                self._database.request_erasure(connection)  # a report's error examples quote the user's documents
        if row_count:
            self._database.erase_deleted_data(vacuum=True)
        return row_count

    def _build_expiry_condition(self) -> ColumnElement[bool]:
        heartbeat, now = evaluations.c.touched, time.time()
        return (heartbeat < now - self._retention_seconds) & (
            ~_IS_PENDING | (heartbeat < now - HEARTBEAT_TIMEOUT_SECONDS)
        )


def _serialize_report(report: Mapping[str, Any]) -> bytes:
    return json.dumps(report).encode()


def _build_not_found_error(job_id: str) -> InputError:
    detail = f"No evaluation has the id {job_id[:200]!r}. It may have been deleted, or have expired."
    return InputError(ErrorCode.UNKNOWN_EVALUATION, detail)
