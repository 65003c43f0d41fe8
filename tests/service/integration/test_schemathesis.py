import subprocess
import sys
from pathlib import Path

from tests.service.integration.services import ADVISER, CURIE, Service
from tests.service.servers import find_executable


def test_requests_generated_from_the_openapi_document_cause_no_server_error(tmp_path, database_url):
    schemathesis = find_executable("schemathesis", str(Path(sys.executable).parent))
    with Service(tmp_path, database_url=database_url) as service:
        service.http.post("/extract", json={"text": CURIE})
        service.http.post("/ontology/relations", json=ADVISER | {"default": False})
        options = ["--checks=not_a_server_error", "--phases=examples,fuzzing", "--max-examples=15", "--seed=1"]
        command = [schemathesis, "run", f"{service.url}/openapi.json", *options, "--generation-database=none"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        assert service.get_metric('qa4ie_request_seconds_count{route="/relations/{entity}"}') >= 10
