import pytest

from qa4ie.core.settings import Settings
from tests.service.store.factories import open_store


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
def store(settings):
    with open_store(settings) as store:
        yield store
