from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from qa4ie.api.app import create_app
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_linker import Linker
from tests.service.servers import Postgres


@pytest.fixture(scope="session")
def pipeline():
    pipeline = Pipeline.load(Settings())
    pipeline.add_starter_notice = lambda response: response  # it is given once, so it would depend on the test order
    return pipeline


@pytest.fixture(scope="session")
def client(pipeline):
    with TestClient(create_app(pipeline), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture(scope="session")
def extract(client):
    def post(text, **options):
        response = client.post("/extract", json={"text": text, "store": False} | options)
        assert response.status_code == 200, response.text
        return response.json()

    return post


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """The URL of an empty database of each dialect. SQLite is the default, so its URL is None."""
    return request.getfixturevalue("postgres").create_database() if request.param == "postgresql" else None


@pytest.fixture
def start_service(pipeline, tmp_path):
    """Returns a function that starts a service with its own data directory and settings, and returns its client."""
    with ExitStack() as stack:

        def start(directory_name="data", **options):
            settings = Settings(data_dir=tmp_path / directory_name, **options)
            service_pipeline = Pipeline(pipeline.reader, pipeline.recognizer, Linker(settings.data_dir))
            service_pipeline.add_starter_notice = pipeline.add_starter_notice
            service_pipeline.warm_up = lambda: None
            return stack.enter_context(TestClient(create_app(service_pipeline, settings), base_url="http://127.0.0.1"))

        yield start
