"""Extracts and stores documents through the work queue, and cancels the job if the client disconnects."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import batched
from typing import Any

from fastapi import Request as HttpRequest
from starlette.concurrency import run_in_threadpool

from qa4ie.api.bodies import SMALL_BODY_BYTES
from qa4ie.api.queue import MAX_GROUP_JOBS, MIN_JOB_TOKENS, Finish, WorkQueue
from qa4ie.core.errors import ErrorCode, InputError, ServiceError, UnavailableError
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.parallel import get_concurrency
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import Response
from qa4ie.schemas.validation import parse_request
from qa4ie.store.store import Store
from qa4ie_model.inference.reader import before_batch_hook
from qa4ie_model.inference.threads import map_in_threads

type Extraction = tuple[ExtractionRequest, ExtractionResult, Ontology]

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MENTION = 30  # scoring one given mention against its group takes as long as encoding this many tokens


class Worker:
    def __init__(self, pipeline: Pipeline, store: Store, queue_tokens: int) -> None:
        self._pipeline, self._store = pipeline, store
        self._thread_count = get_concurrency(pipeline)
        self._queue = WorkQueue(queue_tokens, self._thread_count)
        self.yield_to_shorter_jobs = self._queue.yield_to_shorter_jobs
        self._warm_up_future: Future[None] = self._queue.submit(0, self._warm_up, _identity, threading.Event())

    def is_warm(self) -> bool:
        return self._warm_up_future.done() and self._warm_up_future.exception() is None

    async def extract(self, http_request: HttpRequest, body: Any) -> Response:
        """Extracts and stores one document. The body of `http_request` must be fully consumed."""
        is_small = int(http_request.headers.get("content-length", SMALL_BODY_BYTES)) < SMALL_BODY_BYTES
        request = parse_request(body) if is_small else await run_in_threadpool(parse_request, body)
        return await self._run_job(
            http_request, self._estimate_tokens(request), lambda: self._extract_document(request), self._save_results
        )

    async def extract_batch(self, http_request: HttpRequest, bodies: Sequence[Any]) -> list[Response | Exception]:
        """The queue accepts or rejects the whole batch. Each document then succeeds or fails independently."""
        requests = await run_in_threadpool(_parse_batch_requests, bodies)
        token_count = sum(
            self._estimate_tokens(request) for request in requests if isinstance(request, ExtractionRequest)
        )
        return await self._run_job(http_request, token_count, lambda: self._extract_and_save_all(requests), _identity)

    async def _run_job[T, U](
        self, http_request: HttpRequest, token_count: int, job: Callable[[], T], finish: Finish[T, U]
    ) -> U:
        cancelled = threading.Event()
        future = asyncio.wrap_future(self._queue.submit(token_count, job, finish, cancelled))
        disconnect_task = asyncio.create_task(_cancel_on_disconnect(http_request, cancelled))
        try:
            return await future
        finally:
            cancelled.set()
            disconnect_task.cancel()

    def close(self) -> None:
        self._queue.close()

    def _warm_up(self) -> None:
        try:
            self._pipeline.warm_up()
        except Exception:
            logging.getLogger(__name__).exception("The warm-up failed, so the service will not be ready")
            raise

    def _extract_document(self, request: ExtractionRequest) -> Extraction:
        ontology = self._store.get_ontology(request.relations)
        result = self._pipeline.run(request, ontology)
        before_batch_hook.get()()
        return request, result, ontology

    def _try_extract_document(self, request: ExtractionRequest | InputError) -> Extraction | Exception:
        before_batch_hook.get()()
        try:
            return request if isinstance(request, InputError) else self._extract_document(request)
        except InputError as error:
            return error
        except ServiceError:
            raise  # a database outage or a client disconnect affects the remaining documents too
        except Exception as error:
            return _log_unexpected(error)

    def _save_results(self, extractions: Sequence[Extraction]) -> Sequence[Response | Exception]:
        """Commits once for all. If that fails, each is tried alone, so that one document cannot fail the others."""
        try:
            return list(map(self._pipeline.add_starter_notice, self._store.save_results(extractions)))
        except Exception as group_error:
            if len(extractions) == 1:
                return [_log_unexpected(group_error)]
            outage = group_error if isinstance(group_error, UnavailableError) else None
            return [outage if outage and item[0].store else self._save_results([item])[0] for item in extractions]

    def _extract_and_save_all(self, requests: Sequence[ExtractionRequest | InputError]) -> list[Response | Exception]:
        """Extracts the documents concurrently and stores them in order. A database failure ends the batch."""
        extractions = map_in_threads(self._try_extract_document, requests, self._thread_count)
        results: list[Response | Exception] = []
        try:
            # A group is as large as the read-ahead, so that the threads stay busy while it is stored.
            for group in batched(extractions, min(2 * self._thread_count, MAX_GROUP_JOBS), strict=False):
                before_batch_hook.get()()
                responses = iter(self._save_results([item for item in group if not isinstance(item, Exception)]))
                results += [item if isinstance(item, Exception) else next(responses) for item in group]
                for result in results[-len(group) :]:
                    if isinstance(result, UnavailableError):
                        raise result
        except UnavailableError as error:
            # An error status for the whole batch would tell the client that nothing was stored.
            if all(isinstance(result, Exception) or result["stored"] == "no" for result in results):
                raise
            results += [request if isinstance(request, InputError) else error for request in requests[len(results) :]]
        return results

    def _estimate_tokens(self, request: ExtractionRequest) -> int:
        pass_count = self._pipeline.count_encoder_passes(request, self._store.ontology_cache.latest)
        mention_count = sum(len(entity.mentions) for entity in request.entities or ())
        token_count = len(request.text) // CHARACTERS_PER_TOKEN + mention_count * TOKENS_PER_MENTION
        return max(token_count, MIN_JOB_TOKENS) * pass_count


def _identity[T](results: list[T]) -> list[T]:
    return results


def _log_unexpected(error: Exception) -> Exception:
    if not isinstance(error, ServiceError):
        logging.getLogger(__name__).error("A document failed", exc_info=error)
    return error


def _parse_batch_requests(bodies: Sequence[Any]) -> list[ExtractionRequest | InputError]:
    """A document that would overwrite an earlier one of the batch with another text is invalid."""
    text_digests_by_id: dict[str, str] = {}

    def try_parse_request(body: Any) -> ExtractionRequest | InputError:
        try:
            request = parse_request(body)
        except InputError as error:
            return error
        is_stored = request.store and request.text.strip()
        if is_stored and text_digests_by_id.setdefault(request.document_id, request.text_digest) != request.text_digest:
            detail = f"id: an earlier document of the batch has the id {request.document_id[:200]!r} and another text."
            return InputError(ErrorCode.INVALID_REQUEST, detail)
        return request

    return list(map(try_parse_request, bodies))


async def _cancel_on_disconnect(http_request: HttpRequest, cancelled: threading.Event) -> None:
    while (await http_request.receive())["type"] != "http.disconnect":
        pass
    cancelled.set()
