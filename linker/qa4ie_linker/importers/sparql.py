"""A SPARQL client that retries transient failures and detects truncated responses."""

import csv
import io
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from qa4ie_linker.types import KnowledgeBaseError

_PREFIXES = """
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX schema: <http://schema.org/>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX wikibase: <http://wikiba.se/ontology#>
"""
_MAX_ATTEMPTS = 6
_MAX_RETRY_DELAY_SECONDS = 15 * 60
# A 502 means a restarting server or an oversized response, so it is retried before the query is split.
_MAX_BAD_GATEWAY_ATTEMPTS = 3
_MAX_REDIRECTS = 5
_RESOURCE_LIMIT_MESSAGE = re.compile(
    r"timed out|TimeoutException|time limit|Tried to allocate|OutOfMemory|MemoryManagerOutOf|bad_alloc", re.IGNORECASE
)
# The text that QLever and Blazegraph append when a query fails after they have sent status 200.
_MID_STREAM_ERROR = re.compile(r"!!!!>>#|SPARQL-QUERY: queryStr=|java\.util\.concurrent\.\w+Exception")


class QueryTooLargeError(Exception):
    """The endpoint did not complete the query. A smaller query may succeed."""


class _RequestError(Exception):
    def __init__(self, cause: str, delay: float, *, is_retryable: bool) -> None:
        super().__init__(cause)
        self.delay = delay
        self.is_retryable = is_retryable


class SparqlEndpoint:
    def __init__(self, url: str, client: httpx.Client, sleep: Callable[[float], None] = time.sleep) -> None:
        self.url = url
        self._current_url = url  # follows permanent redirects
        self._client = client
        self._sleep = sleep

    def select(self, query: str, columns: tuple[str, ...]) -> list[list[str]]:
        """Run `SELECT {query}` and return its rows, which must have exactly `columns`.

        Raises:
            QueryTooLargeError: The query exceeded a time or memory limit, or the response was truncated.
            KnowledgeBaseError: The request failed, or the response is not SPARQL CSV.
        """
        body = self._post(f"{_PREFIXES}SELECT {query}")
        if _MID_STREAM_ERROR.search(body):
            raise QueryTooLargeError("the response was truncated")
        if body and body.partition("\n")[0].strip() != ",".join(columns):
            raise KnowledgeBaseError(f"{self.url} did not return SPARQL results: {body[:200]!r}")
        try:
            rows = list(csv.reader(io.StringIO(body, newline=""), strict=True))[1:]
        except csv.Error as error:
            raise QueryTooLargeError("the response was truncated") from error
        if not body.endswith("\n") or any(len(row) != len(columns) for row in rows):
            raise QueryTooLargeError("the response was truncated")
        return rows

    def _post(self, query: str) -> str:
        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, _RequestError) and error.is_retryable),
            stop=stop_after_attempt(_MAX_ATTEMPTS),
            wait=_get_retry_delay,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            for attempt in retrying:
                with attempt:
                    body = self._post_once(query, attempt.retry_state.attempt_number)
        except _RequestError as error:
            when = f" after {error.delay:.0f} seconds (Retry-After)" if error.delay > _MAX_RETRY_DELAY_SECONDS else ""
            message = f"{self.url} failed: {error}. Run the same command again{when} to resume."
            raise KnowledgeBaseError(message) from error
        return body

    def _post_once(self, query: str, attempt_number: int) -> str:
        backoff = 2.0**attempt_number
        try:
            response = self._send_following_redirects(query)
        except (httpx.ReadTimeout, httpx.RemoteProtocolError, httpx.DecodingError) as error:
            raise QueryTooLargeError(f"the response was truncated ({error})") from error
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise KnowledgeBaseError(f"{self.url!r} is not an HTTP URL: {error}") from error
        except httpx.TransportError as error:
            raise _RequestError(str(error), backoff, is_retryable=True) from error
        status = response.status_code
        if status == 200:
            return response.text
        cause = f"status {status}, {response.text[:200]!r}"
        delay = _parse_retry_after(response) or backoff
        is_retryable = (status == 429 or status >= 500) and delay <= _MAX_RETRY_DELAY_SECONDS
        is_gateway_limit = status == 504 or (status == 502 and attempt_number >= _MAX_BAD_GATEWAY_ATTEMPTS)
        if is_retryable and (is_gateway_limit or _RESOURCE_LIMIT_MESSAGE.search(response.text)):
            self._sleep(delay)
            raise QueryTooLargeError(cause)
        raise _RequestError(cause, delay, is_retryable=is_retryable)

    def _send_following_redirects(self, query: str) -> httpx.Response:
        """Repeat the POST at each new location. httpx would follow a 301 or 302 with a GET that has no query."""
        url, headers = httpx.URL(self._current_url), {"Accept": "text/csv"}
        response = self._client.post(url, data={"query": query}, headers=headers)
        for _ in range(_MAX_REDIRECTS):
            if not response.has_redirect_location:
                return response
            previous_url, url = url, url.join(response.headers["Location"])
            if previous_url.scheme == "https" != url.scheme:
                raise KnowledgeBaseError(f"{self.url} redirects to {url}, which is not HTTPS. Pass it as --endpoint.")
            if response.status_code in (301, 308) and previous_url == self._current_url:
                self._current_url = str(url)
            if response.status_code == 303:  # the location has the result
                response = self._client.get(url, headers=headers)
            else:
                response = self._client.post(url, data={"query": query}, headers=headers)
        raise KnowledgeBaseError(f"{self.url} redirects more than {_MAX_REDIRECTS - 1} times. Check --endpoint.")


def _get_retry_delay(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return error.delay if isinstance(error, _RequestError) else 0


def _parse_retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "")
    try:
        return (
            int(value)
            if value.isdigit()
            else max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0)
        )
    except TypeError, ValueError:
        return 0
