"""Extraction on Ray Data. Workers only extract; the driver writes the store, so each document is stored once."""

import logging
import os
import pickle
import site
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, Self, TextIO, cast

from qa4ie.batch.result import try_run_pipeline
from qa4ie.core.errors import SetupError
from qa4ie.core.settings import Settings
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import Versions

# Ray reads these on import.
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # the backend logs errors even in successful jobs
try:
    import pyarrow as pa
    import ray.data
except ImportError as error:
    raise SetupError("--ray requires the ray extra. In the qa4ie directory, run: pip install '.[ray]'") from error

_MAX_BLOCK_BYTES = 20_000  # about a second of work, which is repeated if its worker dies
_MAX_BLOCK_DOCUMENTS = 32
_HOME_VARIABLE = "USERPROFILE" if os.name == "nt" else "HOME"


class ExtractionActor:
    """A Ray worker, which loads the reader and knowledge base from the driver's paths on its own machine.

    Args:
        settings: Selects the reader and the knowledge base.
        ontology: The built-in and saved relations, and the saved entity types.
        versions: The driver's versions, which the worker's must equal.
        home_directory: The user's home directory, if the cluster was started with a temporary one.
    """

    def __init__(
        self, settings: Settings, ontology: Ontology, versions: Versions, home_directory: str | None = None
    ) -> None:
        if home_directory:
            os.environ[_HOME_VARIABLE] = home_directory  # it contains the cache of exported readers
        self._driver_versions = versions
        self._startup_error = ""
        try:
            self._pipeline = Pipeline.load(settings)
            self._ontology = self._pipeline.ontology.with_saved(
                list(ontology.saved.values()), list(ontology.entity_types.values())
            )
        except Exception as error:  # if the constructor raised, Ray would restart the actor indefinitely
            self._startup_error = f"A Ray worker cannot start: {error}"

    def __call__(self, block: pa.Table) -> pa.Table:
        results = [pickle.dumps((task, self.extract(pickle.loads(task)[1]))) for task in block["task"].to_pylist()]
        return pa.table({"result": results})

    def extract(self, request: ExtractionRequest) -> ExtractionResult | str | SetupError:
        """Return the result, an error message for this document, or a SetupError that must end the job."""
        if self._startup_error:
            return SetupError(self._startup_error)
        versions: dict[str, object] = dict(self._pipeline.get_versions(self._ontology))
        mismatches = [
            f"{component} {versions[component]}, not {expected}"
            for component, expected in self._driver_versions.items()
            if versions[component] != expected
        ]
        if mismatches:
            hint = "Give every machine the same reader and the same kb directory, at the same paths."
            return SetupError(f"Version mismatch: a Ray worker has {'; '.join(mismatches)}. {hint}")
        return try_run_pipeline(self._pipeline, request, self._ontology)


class RayRunner:
    """A context manager that buffers requests in Ray's object store, which spills to disk, and then extracts them.

    Args:
        address: "local" to start a cluster, or "auto" or HOST:PORT to join one.
        settings: Selects the workers' reader, device and knowledge base.
        ontology: Supplies the saved relations and entity types.
        versions: The versions that every worker must have.

    Raises:
        SetupError: `address` is a ray:// address.
    """

    def __init__(self, address: str, settings: Settings, ontology: Ontology, versions: Versions) -> None:
        if address.startswith("ray://"):
            raise SetupError(
                "Ray Data cannot use a ray:// address. Run this on a machine of the cluster, with --ray auto."
            )
        self._address = address
        # Only these fields are copied, so no secret is sent to the cluster.
        self._settings = Settings.model_construct(
            data_dir=settings.data_dir,
            model=str(Path(model).absolute())
            if (model := settings.model) and Path(model, "reader.json").exists()
            else model,
            device=settings.device,
            int8=settings.int8,
            spacy_model=settings.spacy_model,
        )
        home_directory = str(Path.home()) if address == "local" else None
        self._actor_arguments = self._settings, ontology, versions, home_directory
        self._blocks: list[Any] = []
        self._tasks: list[bytes] = []
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # On shutdown, Ray prints the repeated messages that it has buffered, from this thread.
        with self._exit_stack, redirect_stdout(sys.stderr):
            ray.shutdown()

    def add_request(self, tag: object, request: ExtractionRequest) -> None:
        """Buffer `request` with its picklable `tag`. The first full block connects to the cluster."""
        self._tasks.append(pickle.dumps((tag, request)))
        if len(self._tasks) == _MAX_BLOCK_DOCUMENTS or sum(map(len, self._tasks)) > _MAX_BLOCK_BYTES:
            self._flush_block()

    def iterate_results(self) -> Iterator[tuple[Any, ExtractionRequest, ExtractionResult | str]]:
        """Extract the buffered requests.

        Yields:
            The tag, the request, and its result or error message, in the order of `add_request`.

        Raises:
            SetupError: The cluster is unreachable or lacks resources, or a worker is misconfigured.
        """
        self._flush_block()
        if not self._blocks:
            return
        resources = ray.cluster_resources()
        use_gpu = self._settings.device == "cuda" or (self._settings.device == "auto" and "GPU" in resources)
        resource_name = "GPU" if use_gpu else "CPU"
        if not (resource_count := int(resources.get(resource_name, 0))):
            raise SetupError(f"The Ray cluster has no {resource_name}.")
        worker_count = min(resource_count, len(self._blocks))
        results = ray.data.from_arrow_refs(self._blocks).map_batches(
            ExtractionActor,
            fn_constructor_args=self._actor_arguments,
            # Request all the workers at once, but start with one: other jobs may hold the rest of the cluster.
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=worker_count, max_size=worker_count),
            batch_format="pyarrow",
            batch_size=_MAX_BLOCK_DOCUMENTS if use_gpu else None,
            num_cpus=1,
            num_gpus=int(use_gpu),
        )
        for row in results.iter_rows():
            task, result = pickle.loads(row["result"])
            if isinstance(result, SetupError):
                raise result
            tag, request = pickle.loads(task)
            yield tag, request, result

    def _flush_block(self) -> None:
        if self._tasks:
            if not self._blocks:
                self._connect()
            self._blocks.append(ray.put(pa.table({"task": self._tasks})))
            self._tasks = []

    def _connect(self) -> None:
        # A background thread of Ray prints a worker's death to standard output, which would corrupt the responses.
        self._exit_stack.enter_context(redirect_stdout(cast(TextIO, _SingleThreadStdout())))
        with _override_environment(self._prepare_local_environment() if self._address == "local" else {}):
            try:
                ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
            except (ConnectionError, ValueError) as error:
                raise SetupError(f"Cannot connect to a Ray cluster at {self._address}: {error}") from error
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True  # a person's key can depend on the order of the documents
        context.enable_progress_bars = context.print_on_execution_start = False

    def _prepare_local_environment(self) -> dict[str, str]:
        """Create a temporary home directory for a new cluster, and return the variables that select it.

        Unless ~/ray_bootstrap_config.yaml exists, a head node queries the cloud providers' metadata endpoints, even
        with usage statistics and the dashboard disabled. No public option turns that off.
        """
        home_directory = self._exit_stack.enter_context(tempfile.TemporaryDirectory())
        Path(home_directory, "ray_bootstrap_config.yaml").write_text("{}")
        # PYTHONUSERBASE keeps packages that were installed with `pip install --user` importable.
        return {_HOME_VARIABLE: home_directory, "PYTHONUSERBASE": site.getuserbase()}


class _SingleThreadStdout:
    """A proxy for standard output in the thread that created it, and for standard error in every other thread."""

    def __init__(self) -> None:
        self._stdout, self._thread_id = sys.stdout, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout if threading.get_ident() == self._thread_id else sys.stderr, name)


@contextmanager
def _override_environment(variables: Mapping[str, str]) -> Iterator[None]:
    original = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables.keys() - original.keys():
            del os.environ[name]
        os.environ.update(original)
