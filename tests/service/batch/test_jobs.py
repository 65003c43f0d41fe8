import pytest

from qa4ie.batch.local import LocalJob
from qa4ie.batch.remote import RemoteJob
from qa4ie.cli.ray_option import insert_default_ray_address
from qa4ie.core.errors import InputError, SetupError
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.store.store import Store
from qa4ie_linker import Linker
from tests.service.integration.services import CURIE, Service

BODIES = [
    {"text": f"{CURIE} Ada Brenner founded Quillon Mills in {1990 + index}.", "id": str(index)} for index in range(3)
]


@pytest.fixture
def job(pipeline, tmp_path):
    settings = Settings(data_dir=tmp_path)
    job_pipeline = Pipeline(pipeline.reader, pipeline.recognizer, Linker(tmp_path))
    job_pipeline.add_starter_notice = pipeline.add_starter_notice
    return LocalJob(job_pipeline, Store(settings, job_pipeline.ontology), settings)


def run_job(job, bodies=BODIES, **options):
    return list(job.run(enumerate(body | options for body in bodies)))


def get_skipped_flags(results):
    return [result.was_skipped for result in results]


@pytest.mark.parametrize("options", [{}, {"relations": ["P19"], "inverses": True}, {"subjects": ["Curie", "Nobody"]}])
@pytest.mark.parametrize("after_unfiltered_run", [False, True])
def test_second_run_skips_documents_and_returns_equal_responses(job, options, after_unfiltered_run):
    if after_unfiltered_run:
        run_job(job)
    first, second = run_job(job, **options), run_job(job, **options)
    assert get_skipped_flags(second) == [True] * 3
    assert [result.response for result in second] == [result.response | {"stored": "unchanged"} for result in first]


def test_interrupted_job_resumes_and_changed_documents_are_reextracted(job, pipeline, monkeypatch):
    next(job.run(enumerate(BODIES)))
    assert get_skipped_flags(run_job(job)) == [True, False, False]
    assert get_skipped_flags(run_job(job, threshold=0.9)) == [True] * 3
    changes = {"text": CURIE}, {"metadata": {"n": 1}}, {"relations": ["P19"]}
    assert (
        get_skipped_flags(run_job(job, [body | change for body, change in zip(BODIES, changes, strict=True)]))
        == [False] * 3
    )
    run_job(job)
    assert get_skipped_flags(run_job(job, store=False)) == [False] * 3
    monkeypatch.setattr(pipeline.reader, "version", "newer")
    assert get_skipped_flags(run_job(job) + run_job(job)) == [False] * 3 + [True] * 3


def test_duplicate_id_stores_last_text_even_if_already_stored(job):
    run_job(job, BODIES[:1])
    results = run_job(job, [BODIES[0] | {"text": CURIE}, BODIES[0]])
    assert [result.response["stored"] for result in results] == ["replaced", "replaced"]
    assert get_skipped_flags(run_job(job, BODIES[:1])) == [True]


def test_failed_document_is_reported_and_job_continues(job, pipeline, monkeypatch):
    encode = pipeline.reader.encode
    monkeypatch.setattr(pipeline.reader, "encode", lambda text: encode(text) if text != "fatal" else 1 / 0)
    invalid, crashed, valid = run_job(job, [{"text": 5}, {"text": "fatal"}, BODIES[0]])
    assert (
        "text" in invalid.response and "ZeroDivisionError" in crashed.response and valid.response["stored"] == "created"
    )
    with pytest.raises(InputError, match="nonsense"):
        job.validate_options({"relations": ["nonsense"]})


def test_remote_job_requires_api_key(tmp_path):
    with Service(tmp_path, api_key="key") as service:
        invalid, valid = run_job(RemoteJob(service.url, Settings(api_key="key")), [{"text": 5}, BODIES[0]])
        assert "text" in invalid.response and valid.response["stored"] == "created"
        with pytest.raises(SetupError, match="QA4IE_API_KEY"):
            RemoteJob(service.url, Settings()).validate_options({})


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--ray docs/", "--ray=local docs/"),
        ("docs/ --ray", "docs/ --ray=local"),
        ("--ray auto docs/", "--ray auto docs/"),
        ("--ray head:6379 docs/", "--ray head:6379 docs/"),
    ],
)
def test_ray_address_is_optional(arguments, expected):
    assert insert_default_ray_address(arguments.split()) == expected.split()
