"""Assigns each request an id, applies the root path, and records its log entry and metrics."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qa4ie.api.problems import build_problem_response
from qa4ie.core.logs import request_id
from qa4ie.core.metrics import REQUEST_SECONDS, REQUESTS

_VALID_REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_POLLED_ROUTES = ("/health", "/ready", "/metrics")

logger = logging.getLogger(__name__)


class RequestContextMiddleware:
    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._root_path = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # A proxy may either forward or strip the prefix.
        prefix = scope["root_path"] = self._root_path or scope.get("root_path", "")
        if prefix and scope["path"] == prefix:
            return await RedirectResponse(f"{prefix}/")(scope, receive, send)
        if not scope["path"].startswith(f"{prefix}/"):
            scope["path"] = prefix + scope["path"]
        supplied_id = Headers(scope=scope).get("x-request-id", "")
        id_ = supplied_id if _VALID_REQUEST_ID.fullmatch(supplied_id) else secrets.token_hex(16)
        request_id.set(id_)
        start_time, status = time.perf_counter(), None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id_.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            if status is not None:
                raise  # abort the connection, or a truncated response would look complete
            logger.exception("The request failed")
            await build_problem_response(error)(scope, receive, send_with_id)
        finally:
            _record_request(scope, status, time.perf_counter() - start_time)


def _record_request(scope: Scope, status: int | None, seconds: float) -> None:
    # Use the route template: the path may contain a name from the client's documents.
    route = getattr(scope.get("route"), "path_format", "other")
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    REQUESTS.labels(method, route, status).inc()
    REQUEST_SECONDS.labels(route).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    level = logging.DEBUG if route in _POLLED_ROUTES and status == 200 else logging.INFO
    logger.log(level, "request", extra={"fields": fields})
