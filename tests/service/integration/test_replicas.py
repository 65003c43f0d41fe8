"""The topology of docker-compose.yml, as plain processes."""

import json
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from qa4ie.core.settings import Settings
from qa4ie.schemas.relations import CustomRelation
from qa4ie.store import ontology_cache
from tests.service.integration.services import ADVISER, CURIE, Service, create_client, generate_load, wait_for_more
from tests.service.servers import ROOT, Nginx, Redis, find_executable, wait_until
from tests.service.store.factories import open_store

KEY = "a-key-for-tests"


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres):
    with ExitStack() as stack:
        redis, directory = stack.enter_context(Redis()), tmp_path_factory.mktemp("site")
        settings = {"database_url": postgres.create_database(), "redis_url": redis.url, "api_key": KEY}
        # Both replicas start concurrently on an empty database.
        replicas = [stack.push(Service(directory, root_path="/facts", **settings).start()) for _ in range(2)]
        nginx = stack.enter_context(Nginx([replica.wait_until_listening().port for replica in replicas]))
        yield SimpleNamespace(
            redis=redis, replicas=replicas, nginx=nginx, http=create_client(f"{nginx.url}/facts", KEY)
        )


def post_extract(client, **options):
    return client.post("/extract", json={"text": CURIE} | options)


def get_ontology_version(replica):
    return post_extract(replica.http, store=False).json()["versions"]["ontology"]


def test_both_replicas_serve_one_store_behind_nginx_under_a_prefix(deployment):
    assert [post_extract(deployment.http, id="/a//b").json()["stored"] for _ in range(4)] == ["created"] + [
        "unchanged"
    ] * 3
    assert all(replica.get_metric('qa4ie_step_seconds_count{step="store"}') for replica in deployment.replicas)
    assert deployment.http.get("/documents//a//b").json()["text"] == CURIE
    lookup_response = deployment.http.get("/relations/Marie Curie")
    assert lookup_response.json()["facts"]
    anonymous_client = create_client(f"{deployment.nginx.url}/facts")
    assert (anonymous_client.get("/documents").status_code, anonymous_client.get("/docs").status_code) == (401, 200)
    assert create_client(deployment.nginx.url).get("/facts").headers["location"] == "/facts/"
    assert anonymous_client.get("/openapi.json").json()["servers"] == [{"url": "/facts"}]
    wait_until(
        lambda: lookup_response.headers["x-request-id"] in deployment.nginx.log_path.read_text(),
        "nginx's line in its log",
    )
    assert "Curie" not in deployment.nginx.log_path.read_text()


def test_proxy_may_strip_the_root_path(deployment):
    replacements = [("location / {", "location /facts/ {"), ("proxy_pass http://api;", "proxy_pass http://api/;")]
    with Nginx([replica.port for replica in deployment.replicas], replacements) as nginx:
        client = create_client(nginx.url, KEY)
        added = client.post("/facts/ontology/relations", json=ADVISER)
        assert client.delete(added.headers["location"]).status_code == 204
        assert create_client(nginx.url).get("/facts/docs").status_code == 200


def test_concurrent_writes_of_one_id_leave_one_version(deployment):
    def write_document(index):
        return post_extract(deployment.replicas[index % 2].http, id="contested", text=f"{CURIE} Note {index}.").json()[
            "stored"
        ]

    with generate_load(write_document, 4) as stored:
        wait_for_more(stored, 16)
    assert (stored.count("created"), stored.count("replaced")) == (1, len(stored) - 1)
    (fact,) = deployment.http.get("/relations/Q7186?relation=P19").json()["facts"]
    (source,) = [source for source in fact["sources"] if source["document"] == "contested"]
    assert source["evidence"][0]["text"] in deployment.http.get("/documents/contested").json()["text"]


def test_a_relation_saved_through_one_replica_is_used_by_the_other(deployment):
    first, second = deployment.replicas
    before = get_ontology_version(second)
    first.http.post("/ontology/relations", json=ADVISER)
    assert post_extract(second.http, relations=["adviser"], store=False).status_code == 200
    assert get_ontology_version(second) == get_ontology_version(first) != before
    assert sum(replica.get_metric('qa4ie_cache_total{cache="redis",result="hit"}') for replica in deployment.replicas)
    second.http.delete("/ontology/relations/adviser?delete_facts=true")
    wait_until(lambda: get_ontology_version(first) == before, "the removal to propagate")


def test_redis_message_invalidates_the_ontology_cache_before_its_ttl(deployment, tmp_path, monkeypatch):
    monkeypatch.setattr(ontology_cache, "TTL_SECONDS", 3600)
    settings = Settings(data_dir=tmp_path, redis_url=deployment.redis.url)
    with (
        open_store(settings) as first,
        open_store(settings) as second,
        open_store(Settings(data_dir=tmp_path)) as without_redis,
    ):
        wait_until(lambda: second.ontology_cache.redis.is_available, "the subscription")
        second.ontology_cache.get_current()
        without_redis.save_relation(CustomRelation("a", "a", "{subject}?"), allow_replace=False)
        assert not second.ontology_cache.get_current().saved
        first.save_relation(CustomRelation("b", "b", "{subject}?"), allow_replace=False)
        assert list(wait_until(lambda: second.ontology_cache.get_current().saved, "the invalidation")) == ["a", "b"]


@pytest.mark.parametrize("failure", ["killed", "suspended"])
def test_no_request_fails_or_is_stale_during_a_redis_outage(deployment, failure):
    def has_redis_state(state):
        return all(replica.http.get("/info").json()["redis"] == state for replica in deployment.replicas)

    first, second = deployment.replicas
    before = get_ontology_version(second)
    with generate_load(
        lambda index: post_extract(deployment.http, text=f"Note {index} of Tom Vale.").status_code, 2
    ) as statuses:
        wait_for_more(statuses, 4)
        deployment.redis.stop(signal.SIGKILL) if failure == "killed" else deployment.redis.process.send_signal(
            signal.SIGSTOP
        )
        try:
            wait_until(lambda: has_redis_state("down"), "the replicas to detect the outage")
            assert first.http.post("/ontology/relations", json=ADVISER).status_code == 201
            changed = get_ontology_version(second)
            wait_for_more(statuses, 4)
        finally:
            deployment.redis.start() if failure == "killed" else deployment.redis.process.send_signal(signal.SIGCONT)
        wait_until(lambda: has_redis_state("up"), "the replicas to reconnect")
        assert get_ontology_version(second) == changed != before
        first.http.delete("/ontology/relations/adviser?delete_facts=true")
    assert set(statuses) == {200}
    assert "redis-secret" not in first.log_path.read_text()
    wait_until(lambda: get_ontology_version(second) == before, "the removal to propagate")


def test_the_compose_files_are_valid_with_the_secrets_that_make_up_writes(tmp_path):
    compose = find_executable("docker-compose", str(Path(sys.executable).parent))

    def run_compose_config(*files):
        command = [
            compose,
            *(f"--file={shutil.copy(ROOT / file, tmp_path)}" for file in files),
            "config",
            "--format=json",
        ]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    def write_env():
        subprocess.run(["sh", ROOT / "deploy/write-env.sh"], cwd=tmp_path, check=True)
        return (tmp_path / ".env").read_text()

    assert "make up" in run_compose_config("docker-compose.yml").stderr
    shutil.copy(ROOT / ".env.example", tmp_path / ".env")
    assert write_env() == write_env()
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600

    services = json.loads(run_compose_config("docker-compose.yml").stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["nginx"]
    for name in "api-1", "api-2":
        environment = {
            key[6:].lower(): value for key, value in services[name]["environment"].items() if "QA4IE_" in key
        }
        settings = Settings(**{key: value for key, value in environment.items() if value})
        assert len(settings.api_key) == 48 and set(environment) <= set(Settings.model_fields)
        assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] in settings.database_url.get_secret_value()
    on_gpu = json.loads(run_compose_config("docker-compose.yml", "docker-compose.gpu.yml").stdout)["services"]["api-2"]
    assert on_gpu["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert on_gpu["environment"]["QA4IE_MODEL"] == "small"
    assert {volume["source"] for volume in on_gpu["volumes"]} == {"data", "hub-cache"}


def test_env_example_lists_every_setting():
    example = (ROOT / ".env.example").read_text()
    assert [name for name in Settings.model_fields if f"\nQA4IE_{name.upper()}=\n" not in example] == []
