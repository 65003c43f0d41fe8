"""The service with worker processes."""

import psutil

from tests.service.integration.services import CURIE, Service, generate_load, wait_for_more
from tests.service.servers import wait_until


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killed_worker_loses_no_write_and_workers_end_with_the_service(tmp_path):
    def post_document(index):
        return str(index), service.http.post("/extract", json={"text": CURIE, "id": str(index)}).status_code

    def find_serving_workers():
        """An idle worker has two sockets: the listener and the control connection."""
        children = psutil.Process(service.process.pid).children()
        return [child for child in children if not has_ended(child) and len(child.net_connections("unix")) > 2]

    with Service(tmp_path, workers=1) as service:
        with generate_load(post_document) as sent:
            (worker,) = wait_until(find_serving_workers, "the worker to take jobs")
            worker.kill()
            (replacement,) = wait_until(lambda: [w for w in find_serving_workers() if w != worker], "a replacement")
            wait_for_more(sent, 5)
        assert {status for _, status in sent} == {200}
        assert all(service.http.get(f"/documents/{id_}").status_code == 200 for id_, _ in sent)
    wait_until(lambda: has_ended(replacement), "the worker to end with the killed service")
