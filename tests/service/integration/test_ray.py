"""`qa4ie extract --ray`, on a cluster that it starts on this machine."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from platformdirs import user_cache_path

from qa4ie.batch.local import LocalJob
from qa4ie.core.errors import SetupError
from qa4ie.core.settings import Settings
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store.store import Store
from tests.service.integration.services import CURIE

pytest.importorskip("ray", reason="the ray extra is not installed")
psutil = pytest.importorskip("psutil")

COMPANIES = "Quillon Mills", "Harbex Steel", "Oakum Foods"


@pytest.fixture
def single_torch_thread():
    """Matches a worker. The thread count can change the summation order, and so a confidence's last digits."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(autouse=True)
def proxied_requests(monkeypatch):
    """Routes non-loopback HTTP requests to a mock proxy, which records and rejects them."""
    targets = []

    class RejectingProxy(BaseHTTPRequestHandler):
        def do_GET(self):
            targets.append(self.path)
            self.send_error(403)

        do_POST = do_PUT = do_CONNECT = do_GET

    with HTTPServer(("127.0.0.1", 0), RejectingProxy) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        yield targets
        server.shutdown()


def get_listening_addresses(job):
    addresses = set()
    for process in [psutil.Process(job.pid), *psutil.Process(job.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            addresses |= {
                connection.laddr.ip.removeprefix("::ffff:")
                for connection in process.net_connections()
                if connection.status == "LISTEN"
            }
    return addresses


def find_child_processes(job, name):
    processes = []
    for process in psutil.Process(job.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if name in " ".join(process.cmdline()):
                processes.append(process)
    return processes


def kill_actors(job):
    actors = find_child_processes(job, "MapBatches(ExtractionActor)")
    for actor in actors:
        with suppress(psutil.NoSuchProcess):
            actor.kill()
    return len(actors)


def test_results_match_local_job_after_worker_is_killed(tmp_path, pipeline, single_torch_thread, proxied_requests):
    bodies = [
        {"text": f"{CURIE} Ada Brenner founded {COMPANIES[index % 3]} in {1700 + index}."} for index in range(260)
    ]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(body) + "\n" for body in [{"text": 5}, *bodies]))
    (tmp_path / "model.py").write_text("raise RuntimeError('not the model package')")
    command = [Path(sys.executable).with_name("qa4ie"), "extract", "--ray", "rows.jsonl"]
    environment = os.environ | {"QA4IE_DATA_DIR": str(tmp_path / "ray"), "HOME": str(tmp_path), "OMP_NUM_THREADS": "1"}
    environment["XDG_CACHE_HOME"] = str(user_cache_path())  # contains the exported reader
    with (
        (tmp_path / "errors").open("w") as errors,
        subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=errors) as job,
    ):
        lines = [job.stdout.readline()]
        killed_count, addresses = kill_actors(job), get_listening_addresses(job)
        lines += job.stdout
    error_output = (tmp_path / "errors").read_text()
    assert (job.returncode, killed_count > 0, "rows.jsonl:1" in error_output) == (1, True, True), error_output
    assert [line for line in lines if not line.startswith(b"{")] == []
    assert (addresses, proxied_requests) == ({"127.0.0.1"}, [])

    settings = Settings(data_dir=tmp_path / "local")
    local_results = LocalJob(pipeline, Store(settings), settings).run(enumerate(bodies))
    responses = [json.loads(json.dumps(result.response | bodies[result.tag])) for result in local_results]
    ray_responses = list(map(json.loads, lines))
    # The `pipeline` fixture omits this one-time warning.
    assert ray_responses[0]["warnings"].pop()["code"] == "starter-knowledge-base"
    assert ray_responses == responses

    settings = Settings(data_dir=tmp_path / "ray")
    second_results = LocalJob(pipeline, Store(settings), settings, "local").run(enumerate(bodies))
    assert [result.was_skipped for result in second_results] == [True] * len(bodies)


def test_job_joins_half_occupied_cluster(tmp_path):
    texts = [f"{CURIE} {index}" for index in range(70)]  # work for several workers
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    environment = os.environ | {"QA4IE_DATA_DIR": str(tmp_path), "HOME": str(tmp_path)}
    environment |= {"XDG_CACHE_HOME": str(user_cache_path()), "RAY_USAGE_STATS_ENABLED": "0"}
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on loopback
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")  # prevents Ray's cloud metadata requests
    competing_job = """if True:
        import ray, subprocess, sys
        cluster = ray.init("local", num_cpus=2, include_dashboard=False)
        ray.get(ray.util.placement_group([{"CPU": 1}]).ready())
        subprocess.run([*sys.argv[1:], "--ray", cluster.address_info["address"]], check=True, timeout=200)
    """
    command = [Path(sys.executable).with_name("qa4ie"), "extract", "rows.jsonl"]
    responses = subprocess.check_output([sys.executable, "-c", competing_job, *command], cwd=tmp_path, env=environment)
    assert [json.loads(line)["text"] for line in responses.splitlines()] == texts


@pytest.mark.parametrize("component", ["model", "kb"])
def test_worker_rejects_mismatched_reader_or_knowledge_base(pipeline, component):
    from qa4ie.batch.ray_runner import ExtractionActor

    actor = ExtractionActor(
        Settings(), pipeline.ontology, pipeline.get_versions(pipeline.ontology) | {component: "driver-version"}
    )
    error = actor.extract(ExtractionRequest(text=CURIE))
    assert isinstance(error, SetupError) and f"has {component} " in str(error)


def test_worker_restores_home_directory(pipeline, monkeypatch, tmp_path):
    from qa4ie.batch.ray_runner import ExtractionActor

    monkeypatch.setenv("HOME", str(tmp_path / "temporary"))
    ExtractionActor(Settings(model=tmp_path / "missing"), pipeline.ontology, {}, str(tmp_path))
    assert Path.home() == tmp_path
