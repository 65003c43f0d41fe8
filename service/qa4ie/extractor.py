"""The Python API. It validates and extracts with the same functions as POST /extract."""

import datetime
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack, overload

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from qa4ie.core.errors import ErrorCode, InputError, SetupError
from qa4ie.core.settings import Settings
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.parallel import ParallelPipeline, get_concurrency
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.response_builder import build_response
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.models import Entity, ExtractionResponse
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.validation import parse_request
from qa4ie_linker import KnowledgeBaseError, Linker
from qa4ie_linker.importers import FileLayout, derive_source_name, read_entries
from qa4ie_linker.importers.row_errors import RowErrors
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.threads import map_in_threads

if TYPE_CHECKING:
    from qa4ie.store.store import Store

type _PathArgument = str | os.PathLike[str]
type _Documents = Iterable[str | Mapping[str, Any]]
type _Definitions = Sequence[str | Mapping[str, Any]]
type _Extracted = tuple[ExtractionRequest, ExtractionResult, Ontology]


class SharedOptions(TypedDict, total=False):
    """The options of `Extractor.extract` that `extract_many` can apply to every document."""

    metadata: Mapping[str, Any] | None
    date: str | datetime.date | None
    threshold: float | None
    relations: _Definitions | None
    entity_types: _Definitions | None
    subjects: Sequence[str] | None
    inverses: bool
    inferred: bool
    store: bool


class Extractor:
    """Extracts entities and linked triples from English text. Create one with `qa4ie.load()`. Thread-safe.

    The store is opened by the first call with `store=True`, and closed by `close()` or at the end of a `with` block.
    """

    def __init__(self, pipeline: Pipeline, settings: Settings) -> None:
        self._pipeline = pipeline
        self._settings = settings
        self._store: Store | None = None
        self._store_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def extract(
        self,
        text: str,
        *,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        pages: Sequence[int] | None = None,
        date: str | datetime.date | None = None,
        threshold: float | None = None,
        relations: _Definitions | None = None,
        entity_types: _Definitions | None = None,
        subjects: Sequence[str] | None = None,
        entities: Sequence[Entity | Mapping[str, Any]] | None = None,
        inverses: bool = False,
        inferred: bool = False,
        store: bool = False,
    ) -> ExtractionResponse:
        """Extract the entities and triples of one document. The keywords are the fields of POST /extract.

        Args:
            text: The document.
            id: The document's id. By default, a hash of `text`.
            metadata: A small JSON object, which is returned with the response.
            pages: The offset at which each page starts. Each evidence passage then has a `page`.
            date: The document's date, which resolves "on Thursday" and "last year". By default, its dateline's.
            threshold: The minimum confidence, from 0 to 1. By default, the reader's threshold.
            relations: Extract only these relations. Each is an id, a label, or a custom relation with the keys `id`,
                `label` and `question`, and optionally `subjects` and `objects`.
            entity_types: Custom entity types to find. Each is a mapping with `id` and `label`, or a saved type's id.
            subjects: Extract only facts about these names.
            entities: Entities to use instead of entity recognition: those of an earlier response, or mappings with
                `mentions` and optionally `type` and `kb_id`.
            inverses: Whether to return inverse and redundant facts too.
            inferred: Whether to return facts that the text suggests without stating them too.
            store: Whether to save the document and its facts to the store. The store's saved relations and entity
                types are then extracted too.

        Returns:
            The response. Its `model_dump()` equals the JSON body of the HTTP response.

        Raises:
            InputError: An argument is invalid or exceeds a limit.
            SetupError: `store` is true and the store cannot be opened.
            UnavailableError: `store` is true and the database is unavailable.

        Example:
            >>> triple = extractor.extract("Marie Curie was born in Warsaw.", relations=["P19"]).triples[0]
            >>> triple.subject.name, triple.relation.label, triple.object.kb_id
            ('Marie Curie', 'place of birth', 'Q270')
        """
        body = {
            "text": text,
            "id": id,
            "metadata": metadata,
            "pages": pages,
            "date": date,
            "threshold": threshold,
            "relations": relations,
            "entity_types": entity_types,
            "subjects": subjects,
            "entities": entities,
            "inverses": inverses,
            "inferred": inferred,
            "store": store,
        }
        return self._build_response(*self._run_pipeline(_parse_body(body)))

    @overload
    def extract_many(
        self, documents: _Documents, *, return_errors: Literal[False] = False, **options: Unpack[SharedOptions]
    ) -> Iterator[ExtractionResponse]: ...

    @overload
    def extract_many(
        self, documents: _Documents, *, return_errors: bool, **options: Unpack[SharedOptions]
    ) -> Iterator[ExtractionResponse | InputError]: ...

    def extract_many(
        self, documents: _Documents, *, return_errors: bool = False, **options: Unpack[SharedOptions]
    ) -> Iterator[ExtractionResponse | InputError]:
        """Extract many documents lazily and in order, on all cores or batched on a GPU.

        Only a few documents per thread are read ahead, so `documents` may be larger than memory. The threads end when
        the iterator is exhausted or closed.

        Args:
            documents: Texts, or mappings with `text` and any keywords of `extract`, which override `options`.
            return_errors: Whether to yield the InputError of an invalid document and continue, instead of raising it.
            **options: Defaults for every document: any keywords of `extract` except `id`, `pages` and `entities`.

        Returns:
            An iterator with one item per document.

        Raises:
            TypeError: `documents` is a single document, or `options` has another keyword.
            InputError: An option is invalid, or, during iteration, a document is. All earlier documents have then
                been yielded. A document to be stored is invalid if an earlier one had the same `id`.
            SetupError: `store` is true and the store cannot be opened.
            UnavailableError: `store` is true and the database is unavailable.
        """
        if isinstance(documents, str | bytes | Mapping):
            raise TypeError(f"documents must be an iterable of documents, not {type(documents).__name__}. Use extract.")
        if unknown := sorted(options.keys() - SharedOptions.__optional_keys__):
            hint = "Pass id, pages and entities in each document's mapping."
            raise TypeError(f"extract_many() got an unexpected keyword argument {unknown[0]!r}. {hint}")
        defaults: dict[str, Any] = {"store": False, **options}
        request = _parse_body({"text": "", **defaults})
        self._pipeline.validate_request(request, self._get_ontology(request))
        return self._iterate_responses(documents, defaults, return_errors)

    def close(self) -> None:
        """Close the store's connections, if it was opened. A later call with `store=True` opens it again."""
        with self._store_lock:
            if self._store:
                self._store.close()
                self._store = None

    def _iterate_responses(
        self, documents: _Documents, defaults: Mapping[str, Any], return_errors: bool
    ) -> Iterator[ExtractionResponse | InputError]:
        stored_ids: set[str] = set()

        def try_parse(document: str | Mapping[str, Any]) -> ExtractionRequest | InputError:
            try:
                request = _parse_body(
                    {**defaults, **(document if isinstance(document, Mapping) else {"text": document})}
                )
            except InputError as error:
                return error
            if request.store and request.id is not None:
                if request.id in stored_ids:
                    detail = f"id: an earlier document has the id {request.id[:200]!r}, and would be overwritten."
                    return InputError(ErrorCode.INVALID_REQUEST, detail)
                stored_ids.add(request.id)
            return request

        def try_run(request: ExtractionRequest | InputError) -> _Extracted | InputError:
            try:
                return request if isinstance(request, InputError) else self._run_pipeline(request)
            except InputError as error:
                return error

        # Documents are parsed and stored in the calling thread. A generator may therefore reuse one mapping, and entity
        # keys, which depend on the order of storing, are deterministic.
        thread_count = get_concurrency(self._pipeline)
        results = map_in_threads(try_run, map(try_parse, documents), thread_count)
        try:
            for index, result in enumerate(results):
                if not isinstance(result, InputError):
                    yield self._build_response(*result)
                    continue
                error = InputError(result.code, f"documents[{index}]: {result}", **result.extra)
                if not return_errors:
                    raise error
                yield error
        finally:
            del results  # stops the threads now, even if a traceback keeps this frame alive

    def _run_pipeline(self, request: ExtractionRequest) -> _Extracted:
        ontology = self._get_ontology(request)
        return request, self._pipeline.run(request, ontology), ontology

    def _get_ontology(self, request: ExtractionRequest) -> Ontology:
        return self._open_store().get_ontology(request.relations) if request.store else self._pipeline.ontology

    def _build_response(
        self, request: ExtractionRequest, result: ExtractionResult, ontology: Ontology
    ) -> ExtractionResponse:
        if request.store:
            response = self._open_store().save_result(request, result, ontology)
        else:
            response = build_response(request, result, ontology)
        # The round trip applies the same conversions as the HTTP response, and copies the caller's `metadata`.
        return ExtractionResponse.model_validate_json(to_json(self._pipeline.add_starter_notice(response)))

    def _open_store(self) -> Store:
        with self._store_lock:
            if self._store is None:
                from qa4ie.store.store import Store  # imports SQLAlchemy, which most callers do not need

                self._store = Store(self._settings, self._pipeline.ontology)
            return self._store


def load(
    model: _PathArgument | None = None,
    *,
    device: Literal["auto", "cpu", "cuda"] | None = None,
    knowledge_base: _PathArgument | None = None,
    data_dir: _PathArgument | None = None,
) -> Extractor:
    """Load a reader and a knowledge base. An omitted argument is taken from the `QA4IE_*` environment variables.

    Args:
        model: "small", the directory of a trained reader, or its name on the Hugging Face hub. By default,
            QA4IE_MODEL or "small".
        device: Where the reader runs. By default, QA4IE_DEVICE or "auto", which uses CUDA if it is available.
        knowledge_base: A file that `qa4ie kb import` accepts, which is indexed for this extractor only, or a data
            directory or its `kb` subdirectory. By default, the knowledge base in `data_dir`.
        data_dir: The directory of the store and the default knowledge base. By default, QA4IE_DATA_DIR or the user's
            data directory. It is written only by calls with `store=True`.

    Returns:
        An extractor, which can be shared between threads.

    Raises:
        SetupError: An argument or environment variable is invalid, or the reader or knowledge base cannot be loaded.
    """
    arguments: dict[str, Any] = {"model": model, "device": device, "data_dir": data_dir}
    overrides = {name: value for name, value in arguments.items() if value is not None}
    try:
        settings = Settings(**overrides)
    except ValidationError as validation_error:
        error = validation_error.errors()[0]
        field = str(error["loc"][0])
        name = field if field in overrides else f"QA4IE_{field.upper()}"
        raise SetupError(f"{name}: {error['msg'].removeprefix('Value error, ')}.") from None
    try:
        linker = Linker(settings.data_dir) if knowledge_base is None else _create_linker(Path(knowledge_base))
        linker.snapshot()  # an unreadable source fails here, not in the first extraction
        return Extractor(ParallelPipeline.load(settings, linker), settings)
    except (ModelError, KnowledgeBaseError) as load_error:
        raise SetupError(str(load_error)) from load_error


def _create_linker(path: Path) -> Linker:
    """Open the knowledge base in the directory `path`, or import the file `path` into a temporary one."""
    path = path.expanduser().absolute()
    if (path / "kb").is_dir():
        return Linker(path)
    if path.name == "kb" and path.is_dir():
        return Linker(path.parent)
    if not path.is_file():
        raise SetupError(f"knowledge_base: {path} is neither a file nor a directory that is or contains `kb`.")
    directory = tempfile.mkdtemp(prefix="qa4ie-")
    linker = Linker(Path(directory))
    weakref.finalize(linker, shutil.rmtree, directory, ignore_errors=True)
    row_errors = RowErrors()
    linker.add_source(derive_source_name(path), read_entries(path, FileLayout(), row_errors.add), row_errors)
    return linker


def _parse_body(body: Mapping[str, Any]) -> ExtractionRequest:
    converted = {name: value if name == "metadata" else _to_json_types(value) for name, value in body.items()}
    if isinstance(metadata := body.get("metadata"), Mapping):
        converted["metadata"] = dict(metadata)
    return parse_request(converted)


def _to_json_types(value: Any) -> Any:
    """Convert models, mappings and sequences to dictionaries and lists, which strict validation requires."""
    match value:
        case BaseModel():
            return value.model_dump()
        case datetime.date():
            return value.isoformat()
        case Mapping():
            return {key: _to_json_types(item) for key, item in value.items()}
        case Sequence() if not isinstance(value, str | bytes):
            return [_to_json_types(item) for item in value]
    return value
