"""Batch extraction through the HTTP API of a running service."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, cast

import httpx
from tenacity import RetryCallState, Retrying, retry_if_result

from qa4ie.batch.result import DocumentResult
from qa4ie.core.errors import ErrorCode, InputError, SetupError
from qa4ie.core.settings import Settings
from qa4ie.schemas.response import Response

_DOCUMENT_ERROR_STATUSES = (400, 413, 415, 422, 500)  # any other error ends the job
_MAX_UNAVAILABLE_RESPONSES = 10


class RemoteJob:
    """Sends documents to the service at `url`, with the API key in `settings` if there is one."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._url = url
        headers = {"Content-Type": "application/json"}
        if settings.api_key:
            headers["Authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
        self._client = httpx.Client(headers=headers, timeout=httpx.Timeout(None, connect=10))

    def validate_options(self, options: dict[str, Any]) -> None:
        """Validate the request fields common to all documents, so that an invalid one is reported only once.

        Raises:
            InputError: An option is invalid.
            SetupError: The service is unreachable or rejects the API key.
        """
        self._extract({"text": ""} | options)

    def run[Tag](self, documents: Iterable[tuple[Tag, dict[str, Any]]]) -> Iterator[DocumentResult[Tag]]:
        """Send `documents` to the service.

        Args:
            documents: Pairs of a tag and a body of POST /extract.

        Yields:
            One result per document, in order.

        Raises:
            SetupError: The service is unreachable or unavailable, or rejects the API key.
        """
        for tag, body in documents:
            try:
                yield DocumentResult(tag, self._extract(body))
            except InputError as error:
                yield DocumentResult(tag, str(error))

    def _extract(self, body: dict[str, Any]) -> Response:
        try:
            response = self._post_with_retries(json.dumps(body))
            payload: Any = response.json()
            if response.is_success:
                return cast(Response, payload)
            detail = payload["detail"]
        except (httpx.HTTPError, httpx.InvalidURL, json.JSONDecodeError, KeyError, TypeError) as error:
            raise SetupError(f"No qa4ie service answered at {self._url}: {error}") from error
        if response.status_code in _DOCUMENT_ERROR_STATUSES:
            raise InputError(ErrorCode.INVALID_REQUEST, detail)
        raise SetupError(f"The service at {self._url} returned status {response.status_code}: {detail}")

    def _post_with_retries(self, content: str) -> httpx.Response:
        """Retry on 429 without limit, and on 503 until there have been `_MAX_UNAVAILABLE_RESPONSES`."""
        unavailable_count = 0

        def is_retryable(response: httpx.Response) -> bool:
            nonlocal unavailable_count
            unavailable_count += response.status_code == 503
            return response.status_code in (429, 503) and unavailable_count < _MAX_UNAVAILABLE_RESPONSES

        retrying = Retrying(retry=retry_if_result(is_retryable), wait=_get_retry_delay)
        return retrying(self._client.post, f"{self._url.rstrip('/')}/extract", content=content)


def _get_retry_delay(state: RetryCallState) -> int:
    assert state.outcome
    retry_after = state.outcome.result().headers.get("Retry-After", "")
    return int(retry_after) if retry_after.isdecimal() else 1
