"""Maps exceptions to RFC 9457 problem documents."""

from http import HTTPStatus
from typing import TypedDict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from qa4ie.core.errors import ErrorCode, InputError, ServiceError

PROBLEM_MEDIA_TYPE = "application/problem+json"


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str


def build_problem(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        detail = " ".join(f"{field_error['loc'][-1]}: {field_error['msg']}." for field_error in error.errors())
        error = InputError(ErrorCode.INVALID_REQUEST, detail)
    if isinstance(error, ServiceError):
        return _format_problem(error.code.problem_type, error.code.status, error.code.title, str(error))
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        detail = f"{error.detail}. GET /docs lists the routes." if error.detail == status.phrase else error.detail
        return _format_problem(status.name.lower().replace("_", "-"), status.value, status.phrase, detail)
    return _format_problem("internal-error", 500, "Internal error", "An internal error occurred. See the service log.")


def _format_problem(problem_type: str, status: int, title: str, detail: str) -> Problem:
    # A detail may quote input that is not valid Unicode.
    escaped_detail = detail.encode(errors="backslashreplace").decode()
    return {
        "type": f"urn:qa4ie:{problem_type}",
        "title": title,
        "status": status,
        "detail": escaped_detail,
    }


def build_problem_response(error: Exception) -> Response:
    problem = build_problem(error)
    extra = error.extra if isinstance(error, ServiceError) else {}
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if problem["status"] in (429, 503):
        headers["Retry-After"] = str(extra.get("retry_after", 1))
    if problem["status"] == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse({**problem, **extra}, problem["status"], headers, PROBLEM_MEDIA_TYPE)


def register_error_handlers(app: FastAPI) -> None:
    """Registers handlers for expected errors. `RequestContextMiddleware` handles all others."""

    async def handle_error(_: Request, error: Exception) -> Response:
        # The traceback's frames are in a reference cycle, and would keep the parsed body until a garbage collection.
        error.__traceback__ = error.__context__ = None
        return build_problem_response(error)

    for error_class in (ServiceError, RequestValidationError, HTTPException):
        app.add_exception_handler(error_class, handle_error)
