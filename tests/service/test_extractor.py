"""The Python API."""

import inspect
import json
import os
import re
import subprocess
import sys
import threading
from itertools import count, islice
from pathlib import Path

import pytest

import qa4ie
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.schemas.validation import ExtractBody
from qa4ie_linker import Linker
from qa4ie_linker.importers import FileLayout, read_entries
from qa4ie_linker.importers.row_errors import RowErrors

ROOT = Path(__file__).parents[2]
CURIE = "Marie Curie was born in Warsaw on 7 November 1867."
TEXT = f"{CURIE} Pierre and Marie Curie founded the Radium Institute. Porto has a population of 231,800."
QUILLON = "Quillon Mills is headquartered in Leeds."
BIRTHPLACE = {"id": "birthplace", "label": "birthplace", "question": "Where was {subject} born?"}


@pytest.fixture
def extractor(pipeline, tmp_path):
    with qa4ie.Extractor(pipeline, Settings(data_dir=tmp_path / "library")) as extractor:
        yield extractor


@pytest.fixture
def catalogue_path(tmp_path):
    path = tmp_path / "firms.jsonl"
    path.write_text(json.dumps({"id": "F1", "label": "Quillon Mills", "type": "ORG", "same_as": "Q1"}))
    return path


def run_python(script, directory, **variables):
    process = subprocess.run(
        [sys.executable, "-c", script], cwd=directory, env=os.environ | variables, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"id": "a/b", "metadata": {"source": ["x", 1, None]}, "pages": [0, 60]},
        {"threshold": 0, "inverses": True},
        {"relations": ["place of birth", BIRTHPLACE]},
        {"subjects": ["Curie", "Nobody"]},
        {"entities": [{"mentions": [[0, 11]], "kb_id": "E1", "same_as": "Q7186"}, {"mentions": [[24, 30]]}]},
    ],
)
def test_model_dump_equals_http_response(extractor, extract, options):
    result, expected = extractor.extract(TEXT, **options), extract(TEXT, **options)
    assert result.triples and result.model_dump() == expected
    assert json.dumps(result.model_dump(), sort_keys=True) == json.dumps(expected, sort_keys=True)  # 1 is not 1.0
    assert qa4ie.ExtractionResponse.model_validate_json(result.model_dump_json()) == result


def test_extract_takes_every_field_of_http_request():
    assert inspect.signature(qa4ie.Extractor.extract).parameters.keys() == {"self", *ExtractBody.model_fields}


def test_result_has_typed_attributes(extractor):
    result = extractor.extract(CURIE, relations=("P19",))
    (triple,) = result.triples
    assert isinstance(triple, qa4ie.Triple)
    assert (triple.subject.name, triple.relation.id, triple.object.kb_id) == ("Marie Curie", "P19", "Q270")
    assert (triple.calibrated, triple.evidence[0].page, result.entities[0].mentions[0].pieces) == (True, None, None)


def test_entities_accept_models_and_tuples(extractor):
    entities = extractor.extract(TEXT).entities
    assert extractor.extract(TEXT, entities=entities).entities == entities
    assert extractor.extract(CURIE, entities=({"mentions": ((0, 11),)},)).entities[0].name == "Marie Curie"


@pytest.mark.parametrize(
    "body",
    [
        {"text": 5},
        {"text": "\ud800"},
        {"text": CURIE, "threshold": 2},
        {"text": CURIE, "relations": "P19"},
        {"text": CURIE, "relations": ["spuose"]},
        {"text": CURIE, "entities": [{"mentions": [[0, 999]]}]},
    ],
)
def test_input_error_equals_http_problem(extractor, client, body):
    problem = client.post("/extract", content=json.dumps(body), headers={"Content-Type": "application/json"}).json()
    with pytest.raises(qa4ie.InputError) as raised:
        extractor.extract(**body)
    assert (str(raised.value), f"urn:qa4ie:{raised.value.code.problem_type}") == (problem["detail"], problem["type"])


def test_metadata_that_is_not_json_raises_input_error(extractor):
    with pytest.raises(qa4ie.InputError, match="metadata"):
        extractor.extract(CURIE, metadata={"path": Path()})


def test_document_is_stored_only_on_request(extractor, start_service, tmp_path):
    assert [extractor.extract(CURIE).stored, next(extractor.extract_many([CURIE])).stored] == ["no", "no"]
    assert not (tmp_path / "library").exists()
    expected = start_service().post("/extract", json={"text": CURIE, "id": "curie"}).json()
    assert extractor.extract(CURIE, id="curie", store=True).model_dump() == expected
    extractor.close()
    assert extractor.extract(QUILLON, id="curie", store=True).stored == "replaced"
    documents = [{"text": text, "id": "curie"} for text in (QUILLON, CURIE)]
    result, error = extractor.extract_many(documents, store=True, return_errors=True)
    assert result.stored == "unchanged" and "an earlier document has the id 'curie'" in str(error)
    assert start_service("library").get("/documents/curie").json()["text"] == QUILLON


def test_first_response_with_an_unlinked_name_has_the_starter_warning(pipeline):
    extractor = qa4ie.Extractor(Pipeline(pipeline.reader, pipeline.recognizer, pipeline.linker), Settings())
    results = extractor.extract_many([CURIE, QUILLON, QUILLON])
    assert [[warning.code for warning in result.warnings] for result in results] == [[], ["starter-knowledge-base"], []]


def test_saved_relations_apply_when_storing(extractor, start_service):
    assert start_service("library").post("/ontology/relations", json=BIRTHPLACE).status_code == 201
    assert extractor.extract(CURIE, relations=["birthplace"], store=True).triples[0].relation.id == "birthplace"


def test_extract_many_preserves_order_and_applies_options(extractor):
    texts = [f"{TEXT} " * (20 if index == 0 else 1) + str(index) for index in range(8)]
    results = list(extractor.extract_many([*texts, {"text": CURIE, "relations": ["P569"]}], relations=["P19"]))
    assert results[:-1] == [extractor.extract(text, relations=["P19"]) for text in texts]
    assert [triple.relation.id for triple in results[-1].triples] == ["P569"]


def test_extract_many_is_lazy_and_stops_its_threads(extractor):
    indexes, threads = count(), set(threading.enumerate())
    results = extractor.extract_many({"text": CURIE, "id": str(index)} for index in indexes)
    assert next(indexes) == 0
    assert [result.id for result in islice(results, 3)] == ["1", "2", "3"]
    results.close()
    assert set(threading.enumerate()) <= threads


def test_extract_many_raises_or_yields_error_in_order(extractor):
    documents, threads = [CURIE, 5, {"text": CURIE, "relations": ["nonsense"]}, QUILLON], set(threading.enumerate())
    results = extractor.extract_many(documents)
    assert next(results).triples
    with pytest.raises(qa4ie.InputError, match=r"documents\[1\]: text") as raised:
        next(results)
    assert raised.traceback and set(threading.enumerate()) <= threads
    results = extractor.extract_many(documents, return_errors=True)
    assert [isinstance(result, qa4ie.InputError) for result in results] == [False, True, True, False]


@pytest.mark.parametrize(
    ("documents", "options", "error_type"),
    [(CURIE, {}, TypeError), ([], {"id": "a"}, TypeError), ([], {"relations": ["nonsense"]}, qa4ie.InputError)],
)
def test_extract_many_validates_arguments_before_iteration(extractor, documents, options, error_type):
    with pytest.raises(error_type):
        extractor.extract_many(documents, **options)


def test_load_arguments_override_environment(monkeypatch, pipeline, tmp_path):
    monkeypatch.setenv("QA4IE_MODEL", str(tmp_path))
    monkeypatch.setenv("QA4IE_DEVICE", "cuda")
    assert qa4ie.load("small", device="cpu").extract(CURIE).versions.model == pipeline.reader.version
    with pytest.raises(qa4ie.SetupError, match=tmp_path.name):
        qa4ie.load(device="cpu")


def test_load_indexes_catalogue_file_without_changing_data_directory(catalogue_path, tmp_path):
    result = qa4ie.load(knowledge_base=catalogue_path, data_dir=tmp_path / "data").extract(f"{QUILLON} {CURIE}")
    assert {"firms:F1", "wikidata:Q7186"} <= {entity.key for entity in result.entities}
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("relative_path", ["data", "data/kb"])
def test_load_opens_knowledge_base_directory(catalogue_path, tmp_path, relative_path):
    errors = RowErrors()
    Linker(tmp_path / "data").add_source("firms", read_entries(catalogue_path, FileLayout(), errors.add), errors)
    assert qa4ie.load(knowledge_base=tmp_path / relative_path).extract(QUILLON).entities[0].key == "firms:F1"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"model": "missing"}, "missing is not a reader"),
        ({"device": "tpu"}, "device: "),
        ({"knowledge_base": "missing"}, "knowledge_base: "),
        ({"knowledge_base": "invalid.jsonl"}, "line 1"),
    ],
)
def test_load_names_invalid_argument(arguments, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("invalid.jsonl").write_text('{"id": "F1"}')
    with pytest.raises(qa4ie.SetupError, match=expected):
        qa4ie.load(**arguments)


def test_every_public_name_resolves():
    assert all(getattr(qa4ie, name).__name__ == name and name in dir(qa4ie) for name in qa4ie.__all__)
    assert not hasattr(qa4ie, "Pipeline")


def test_import_is_fast_and_loads_no_dependency(tmp_path):
    script = """if True:
        import sys, time
        start = time.process_time()
        import qa4ie
        assert time.process_time() - start < 0.2
        assert not {"pydantic", "numpy"} & sys.modules.keys()
        qa4ie.InputError, qa4ie.ExtractionResponse
        assert "torch" not in sys.modules
    """
    run_python(script, tmp_path)


def test_host_logging_threads_and_directories_are_unchanged(tmp_path):
    """With an empty cache and a tiny reader, so that the ONNX export runs too."""
    script = f"""if True:
        import logging, os, threading, torch
        def get_state():
            root = logging.root
            logging_state = root.level, list(root.handlers), list(root.filters), root.manager.disable
            return logging_state, threading.enumerate(), torch.get_num_threads(), torch.is_grad_enabled(), os.getcwd()
        logging.disable(logging.DEBUG)
        expected = get_state()
        import qa4ie
        extractor = qa4ie.load({str(ROOT / "tests/fixtures/release_0_1/reader")!r}, device="cpu")
        extractor.extract({CURIE!r})
        list(extractor.extract_many([{CURIE!r}] * 4))
        assert get_state() == expected, (get_state(), expected)
    """
    directory = tmp_path / "project"
    directory.mkdir()
    (directory / "model.py").write_text("raise RuntimeError('the module of the user was imported')")
    variables = {"QA4IE_DATA_DIR": str(directory / "data"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert run_python(script, directory, **variables) == ""
    assert [path.name for path in directory.iterdir()] == ["model.py"]


def test_documentation_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QA4IE_DATA_DIR", str(tmp_path / "data"))
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
