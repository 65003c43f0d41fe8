import pytest

from qa4ie.core.settings import Settings
from qa4ie.extractor import Extractor
from qa4ie_linker import Linker
from tests.service.pipeline.scripted import ScriptedReader


@pytest.fixture
def create_extractor(pipeline, tmp_path):
    """Returns a function that takes the script of a `ScriptedReader`, and returns an extractor and that reader."""

    def create(*script, **keywords):
        reader = ScriptedReader(pipeline.reader, *script, **keywords)
        return Extractor(reader.create_pipeline(Linker(tmp_path)), Settings(data_dir=tmp_path)), reader

    return create
