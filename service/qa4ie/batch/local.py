"""Batch extraction in this process or on Ray. Documents that are stored unchanged are skipped, so jobs can resume."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from qa4ie.batch.result import DocumentResult, try_run_pipeline
from qa4ie.core.errors import InputError
from qa4ie.core.settings import Settings
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.parallel import ParallelPipeline, get_concurrency
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.validation import parse_request
from qa4ie.store.store import Store
from qa4ie_model.inference.threads import map_in_threads

# A skipped or invalid document is a DocumentResult from the start, and passes through the later stages unchanged.
type _Parsed[Tag] = DocumentResult[Tag] | tuple[Tag, ExtractionRequest]
type _Extracted[Tag] = DocumentResult[Tag] | tuple[Tag, ExtractionRequest, ExtractionResult | str]


class LocalJob:
    """Extracts documents and saves them to `store`. With `ray_address`, the extraction runs on that Ray cluster."""

    def __init__(self, pipeline: Pipeline, store: Store, settings: Settings, ray_address: str | None = None) -> None:
        self._pipeline, self._store, self._settings, self._ray_address = pipeline, store, settings, ray_address

    @classmethod
    def load(cls, settings: Settings, ray_address: str | None = None) -> LocalJob:
        """Create a job with the pipeline and store that `settings` selects."""
        # With Ray, this process needs only the reader's version, so it skips the GPU and the ONNX export.
        pipeline = (
            Pipeline.load(settings.model_copy(update={"device": "cpu", "int8": False}))
            if ray_address
            else ParallelPipeline.load(settings)
        )
        return cls(pipeline, Store(settings, pipeline.ontology), settings, ray_address)

    def validate_options(self, options: dict[str, Any]) -> None:
        """Validate the request fields common to all documents, so that an invalid one is reported only once.

        Raises:
            InputError: An option is invalid.
        """
        self._pipeline.validate_request(parse_request({"text": ""} | options), self._store.get_ontology(()))

    def run[Tag](self, documents: Iterable[tuple[Tag, dict[str, Any]]]) -> Iterator[DocumentResult[Tag]]:
        """Extract and store `documents`.

        Args:
            documents: Pairs of a tag and a body of POST /extract.

        Yields:
            One result per document, in order. With Ray, the skipped and invalid documents come first.

        Raises:
            SetupError: The Ray cluster is unreachable or misconfigured.
            UnavailableError: The database is unavailable.
        """
        ontology = self._store.get_ontology(())
        pending_ids: Counter[str] = Counter()
        parsed = (self._parse_or_skip(tag, body, ontology, pending_ids) for tag, body in documents)
        for item in (self._extract_on_ray if self._ray_address else self._extract_in_threads)(parsed, ontology):
            if isinstance(item, DocumentResult):
                yield item
                continue
            tag, request, result = item
            response = result if isinstance(result, str) else self._store.save_result(request, result, ontology)
            pending_ids[request.document_id] -= 1
            if not pending_ids[request.document_id]:
                del pending_ids[request.document_id]
            yield DocumentResult(
                tag, response if isinstance(response, str) else self._pipeline.add_starter_notice(response)
            )

    def _extract_in_threads[Tag](self, items: Iterable[_Parsed[Tag]], ontology: Ontology) -> Iterator[_Extracted[Tag]]:
        def extract_item(item: _Parsed[Tag]) -> _Extracted[Tag]:
            if isinstance(item, DocumentResult):
                return item
            tag, request = item
            return tag, request, try_run_pipeline(self._pipeline, request, ontology)

        return map_in_threads(extract_item, items, get_concurrency(self._pipeline))

    def _extract_on_ray[Tag](self, items: Iterable[_Parsed[Tag]], ontology: Ontology) -> Iterator[_Extracted[Tag]]:
        assert self._ray_address
        if self._ray_address == "local":
            # Despite its name, this variable also binds Ray to loopback on Linux. Ray reads it on import.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        from qa4ie.batch.ray_runner import RayRunner

        with RayRunner(self._ray_address, self._settings, ontology, self._pipeline.get_versions(ontology)) as runner:
            for item in items:
                if isinstance(item, DocumentResult):
                    yield item
                else:
                    runner.add_request(*item)
            yield from runner.iterate_results()

    def _parse_or_skip[Tag](
        self, tag: Tag, body: dict[str, Any], ontology: Ontology, pending_ids: Counter[str]
    ) -> _Parsed[Tag]:
        """A document whose id is in `pending_ids` is never skipped: its stored record is about to be replaced."""
        try:
            request = parse_request(body)
            if request.document_id not in pending_ids:
                versions = self._pipeline.get_versions(ontology)
                if response := self._store.get_response_if_unchanged(request, ontology, versions):
                    return DocumentResult(tag, response, was_skipped=True)
        except InputError as error:
            return DocumentResult(tag, str(error))
        pending_ids[request.document_id] += 1
        return tag, request
