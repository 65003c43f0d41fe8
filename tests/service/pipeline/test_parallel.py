import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context

import psutil
import pytest
from prometheus_client import REGISTRY

from qa4ie.core.errors import ErrorCode, InputError, ServiceError
from qa4ie.core.settings import Settings
from qa4ie.pipeline import parallel
from qa4ie.pipeline.parallel import ParallelPipeline, choose_worker_count
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.validation import parse_request
from qa4ie_model.devices import Device
from qa4ie_model.inference.reader import before_batch_hook
from tests.service.servers import wait_until

TEXT = "Marie Curie was born in Warsaw. She married Pierre Curie, who advised Paul Langevin. "
SHORT_REQUEST, LONG_REQUEST = parse_request({"text": TEXT}), parse_request({"text": TEXT * 100})


def wait_for_workers(pipeline):
    wait_until(lambda: pipeline.workers and all(worker.is_ready for worker in pipeline.workers), "the workers")


def run_with_hook(pipeline, request, hook):
    context = copy_context()
    context.run(before_batch_hook.set, hook)
    return context.run(pipeline.run, request, pipeline.ontology)


@pytest.fixture(scope="module")
def cpu_pipeline():
    with closing(ParallelPipeline.load(Settings(workers=2, device="cpu"))) as pipeline:
        wait_for_workers(pipeline)
        yield pipeline


@pytest.fixture(scope="module")
def device_pipeline():
    """The arrangement for a GPU, with the device process on the CPU."""
    with closing(ParallelPipeline.load(Settings(workers=1, device="cpu", int8=False))) as pipeline:
        wait_for_workers(pipeline)
        yield pipeline


@pytest.mark.parametrize(
    ("device", "core_count", "expected_count"),
    [("cpu", 2, 0), ("cpu", 7, 0), ("cpu", 16, 4), ("cuda", 2, 0), ("cuda", 16, 14), ("cuda", 200, 16)],
)
def test_default_worker_count(device, core_count, expected_count):
    assert choose_worker_count(Device(device), core_count) == expected_count


def test_workers_return_the_same_results_errors_and_metrics(cpu_pipeline, pipeline):
    def count_link_steps():
        return REGISTRY.get_sample_value("qa4ie_step_seconds_count", {"step": "link"})

    ontology = pipeline.ontology.with_saved([CustomRelation("adviser", "adviser", "Who advises {subject}?")])
    requests = [parse_request({"text": TEXT * count}) for count in (1, 2, 3, 0)]
    expected, step_count = [pipeline.run(request, ontology) for request in requests], count_link_steps()
    with ThreadPoolExecutor(4) as pool, pytest.MonkeyPatch.context() as patch:
        patch.setattr(cpu_pipeline, "reader", None)  # so that no job can run in this process
        assert list(pool.map(lambda request: cpu_pipeline.run(request, ontology), requests)) == expected
    assert count_link_steps() == step_count + len(requests)
    with pytest.raises(InputError, match="P99999"):
        cpu_pipeline.run(parse_request({"text": "", "relations": ["P99999"]}), ontology)


def test_hook_cancels_a_job_in_a_worker(cpu_pipeline):
    def cancel():
        raise ServiceError(ErrorCode.CLIENT_DISCONNECTED, "cancelled")

    with pytest.raises(ServiceError, match="cancelled"):
        run_with_hook(cpu_pipeline, LONG_REQUEST, cancel)
    assert cpu_pipeline.run(SHORT_REQUEST, cpu_pipeline.ontology).facts


def test_killed_worker_is_replaced_and_its_job_runs_again(cpu_pipeline, pipeline):
    worker = cpu_pipeline.workers[0]
    killed = worker.process
    assert run_with_hook(cpu_pipeline, LONG_REQUEST, killed.kill) == pipeline.run(LONG_REQUEST, pipeline.ontology)
    wait_until(lambda: worker.process is not killed and worker.is_ready, "the replacement")


def test_automatic_workers_start_under_concurrent_load_and_end_on_close(monkeypatch):
    monkeypatch.setattr(parallel, "choose_worker_count", lambda *_: 1)
    monkeypatch.setattr(parallel, "CONCURRENT_JOBS_BEFORE_START", 1)
    with closing(ParallelPipeline.load(Settings(device="cpu"))) as pipeline:
        expected = pipeline.run(SHORT_REQUEST, pipeline.ontology)
        assert not pipeline.workers
        run_with_hook(pipeline, SHORT_REQUEST, lambda: run_with_hook(pipeline, SHORT_REQUEST, list))
        wait_for_workers(pipeline)
        process = pipeline.workers[0].process
    assert process.poll() is not None
    assert pipeline.run(SHORT_REQUEST, pipeline.ontology) == expected


def get_confident_facts(result):
    entities = result.entities
    return {
        (entities[f.subject]["name"], f.relation, entities[f.object]["name"])
        for f in result.facts
        if f.confidence > 0.5
    }


def test_only_the_device_process_loads_pytorch(device_pipeline):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(device_pipeline.run, [SHORT_REQUEST] * 4, [device_pipeline.ontology] * 4))
    assert all(("Marie Curie", "P19", "Warsaw") in get_confident_facts(result) for result in results)
    processes = device_pipeline._device_process.process, device_pipeline.workers[0].process
    has_torch = [any("libtorch" in m.path for m in psutil.Process(p.pid).memory_maps()) for p in processes]
    assert has_torch == [True, False]


def test_killed_device_process_is_replaced_and_the_job_runs_again(device_pipeline):
    killed = device_pipeline._device_process.process
    result = run_with_hook(device_pipeline, LONG_REQUEST, killed.kill)
    assert killed.returncode == -signal.SIGKILL
    assert ("Marie Curie", "P19", "Warsaw") in get_confident_facts(result)
