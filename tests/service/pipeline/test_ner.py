import pytest

from qa4ie.core.errors import SetupError
from qa4ie.core.settings import Settings
from qa4ie.pipeline import ner
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.schemas.request import ExtractionRequest


def test_spacy_model_recognizes_entities_across_chunks(monkeypatch):
    pytest.importorskip("en_core_web_sm", reason="en_core_web_sm is not on PyPI; .ci/spacy-model installs it")
    monkeypatch.setattr(ner, "SENTENCES_PER_CHUNK", 2)
    pipeline = Pipeline.load(Settings(spacy_model="en_core_web_sm"))
    text = "Nothing happened. " * 5 + "Barack Obama was born in Honolulu, in the United States."
    response = pipeline.extract(ExtractionRequest(text=text))
    assert isinstance(pipeline.recognizer, ner.SpacyModelRecognizer)
    assert [(entity["name"], entity["type"]) for entity in response["entities"]] == [
        ("Barack Obama", "PER"),
        ("Honolulu", "LOC"),
        ("United States", "LOC"),
    ]
    assert ("P19", "Honolulu") in [
        (triple["relation"]["id"], triple["object"]["name"]) for triple in response["triples"]
    ]


def test_missing_spacy_model_is_named_in_error():
    with pytest.raises(SetupError, match=r"QA4IE_SPACY_MODEL.*no_such_pipeline"):
        ner.SpacyModelRecognizer("no_such_pipeline")
