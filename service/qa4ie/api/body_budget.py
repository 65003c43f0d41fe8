"""Bounds the total memory of the request bodies in flight."""

from dataclasses import dataclass

from starlette.types import ASGIApp, Receive, Scope, Send

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, UnavailableError
from qa4ie.core.metrics import DROPPED_JOBS

EXEMPT_BYTES = 256 * 2**10  # per request, so that large uploads cannot block ordinary requests
_RETRY_SECONDS = 2


@dataclass
class _Budget:
    used_bytes: int = 0


class BodyReservation:
    """One request's part of the budget. Use it only on the event loop."""

    def __init__(self, budget: _Budget) -> None:
        self._budget = budget
        self._byte_count = 0

    def resize(self, byte_count: int) -> None:
        """Sets the memory that the request's body takes.

        Raises:
            UnavailableError: With the other requests' bodies, `byte_count` exceeds `limits.MAX_IN_FLIGHT_BYTES`.
        """
        byte_count = max(byte_count - EXEMPT_BYTES, 0)
        other_bytes = self._budget.used_bytes - self._byte_count
        if byte_count and other_bytes and other_bytes + byte_count > limits.MAX_IN_FLIGHT_BYTES:
            DROPPED_JOBS.labels("queue_full").inc()
            detail = f"Too many large request bodies are in flight. Try again in {_RETRY_SECONDS} s."
            raise UnavailableError(ErrorCode.QUEUE_FULL, detail, retry_after=_RETRY_SECONDS)
        self._budget.used_bytes, self._byte_count = other_bytes + byte_count, byte_count


class BodyBudgetMiddleware:
    """Sets `request.state.body_reservation`, and releases it after the response."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._budget = app, _Budget()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        reservation = scope.setdefault("state", {})["body_reservation"] = BodyReservation(self._budget)
        try:
            await self._app(scope, receive, send)
        finally:
            reservation.resize(0)
