"""POST /evaluate, and GET and DELETE /evaluate/{id}."""

from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from qa4ie.api.arguments import parse_relation_arguments
from qa4ie.api.bodies import JSON_MEDIA_TYPE, parse_media_type, read_body, read_json_bytes
from qa4ie.api.forms import BINARY_SCHEMA, FORM_MEDIA_TYPE, Upload, read_form
from qa4ie.api.openapi import EVALUATE_EXAMPLES, PROBLEM_RESPONSES, describe_json_request
from qa4ie.api.uploads import CONVERSION_LIMITER
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.evaluation import datasets
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.jobs import EvaluationJobRunner
from qa4ie.evaluation.options import MatchMode, Setting
from qa4ie.evaluation.predictions import ExternalPredictor, flatten_responses
from qa4ie.evaluation.predictor import PipelinePredictor
from qa4ie.evaluation.report import EvaluationJob
from qa4ie.evaluation.schemas import EvaluateBody
from qa4ie.evaluation.task import EvaluationTask
from qa4ie.schemas.validation import parse_json, validate_body

router = APIRouter(prefix="/evaluate", tags=["evaluation"], responses=PROBLEM_RESPONSES)

_FILE_FIELDS = ("file", "predictions")
_FORM_HINT = "Send the data set as the file `file`, and any predictions as the file `predictions`."
_REQUEST_BODY = describe_json_request(EvaluateBody, EVALUATE_EXAMPLES)
_REQUEST_BODY["requestBody"]["content"][FORM_MEDIA_TYPE] = {
    "schema": {"type": "object", "properties": dict.fromkeys(_FILE_FIELDS, BINARY_SCHEMA)}
}


class EvaluateQuery(BaseModel):
    """Fields of the JSON body, for the query string or a form."""

    model_config = ConfigDict(extra="forbid")

    setting: Setting | None = None
    dataset: str | None = None
    match: MatchMode | None = None
    threshold: float | None = Field(None, ge=0, le=1)
    inferred: bool | None = None
    relations: list[str] = Field([], description="An id or a label; may be repeated.")

    def get_fields(self) -> dict[str, Any]:
        relations = parse_relation_arguments(self.relations)
        return self.model_dump(exclude_defaults=True) | ({"relations": relations} if relations else {})


async def _get_jobs(request: Request) -> EvaluationJobRunner:
    jobs: EvaluationJobRunner = request.app.state.jobs
    return jobs


JobsDependency = Annotated[EvaluationJobRunner, Depends(_get_jobs)]


@router.post("", status_code=202, response_model=EvaluationJob, openapi_extra=_REQUEST_BODY)
async def start_evaluation(
    request: Request, jobs: JobsDependency, query: Annotated[EvaluateQuery, Query()]
) -> Response:
    """Starts a job that scores the service, or another system's `predictions`, on labelled documents.

    The documents are inline, a named data set, or an uploaded file: the corpus format, DocRED or SQuAD, optionally
    gzipped. The `Location` header is the job's URL.
    """
    content_type = parse_media_type(request.headers.get("content-type"))
    content = await (read_json_bytes if content_type == JSON_MEDIA_TYPE else read_body)(request)
    jobs.check_capacity()
    if content_type == FORM_MEDIA_TYPE:
        options, files = _split_form(await read_form(request, content, max_files=len(_FILE_FIELDS), hint=_FORM_HINT))
    elif content and content_type in ("", "application/x-www-form-urlencoded"):
        detail = f"Set Content-Type to {JSON_MEDIA_TYPE}, or to application/jsonl if the body is the data set."
        raise InputError(ErrorCode.UNSUPPORTED_MEDIA_TYPE, detail)
    else:
        options, files = (
            {},
            {"file": Upload(content, "", content_type)} if content and content_type != JSON_MEDIA_TYPE else {},
        )

    def submit_job() -> EvaluationJob:
        fields = parse_json(content) if content_type == JSON_MEDIA_TYPE else options
        body = validate_body(EvaluateBody, fields | query.get_fields() if isinstance(fields, dict) else fields)
        return jobs.submit(_build_evaluation(request, body, files))

    job = await to_thread.run_sync(submit_job, limiter=CONVERSION_LIMITER)
    return JSONResponse(job, 202, {"Location": f"{request.scope['root_path']}{router.prefix}/{job['id']}"})


@router.get("/datasets")
def list_datasets(request: Request) -> dict[str, list[str]]:
    """Lists the valid values of `dataset`: the shipped sample and the files in QA4IE_DATASETS_DIR."""
    return {"datasets": list(datasets.list_dataset_files(request.app.state.settings.datasets_dir))}


@router.get("/{id}", response_model=EvaluationJob)
def get_evaluation(id: str, jobs: JobsDependency) -> Response:
    """Returns the job's status, progress and plan, and its results once it is done."""
    return JSONResponse(jobs.get(id))


@router.delete("/{id}", status_code=204)
def delete_evaluation(id: str, jobs: JobsDependency) -> None:
    """Cancels the job if it is unfinished, and deletes its documents and results."""
    jobs.delete(id)


def _split_form(fields: list[tuple[str, str | Upload]]) -> tuple[dict[str, Any], dict[str, Upload]]:
    options: dict[str, Any] = {"relations": []}
    files: dict[str, Upload] = {}
    for name, value in fields:
        if name in files or (name in _FILE_FIELDS) != isinstance(value, Upload):
            detail = f"The form field {name[:100]!r} is repeated or of the wrong kind. {_FORM_HINT}"
            raise InputError(ErrorCode.INVALID_REQUEST, detail)
        if isinstance(value, Upload):
            files[name] = value
        else:
            options[name] = [*options[name], value] if name == "relations" else value
    return validate_body(EvaluateQuery, options).get_fields(), files


def _build_evaluation(request: Request, body: EvaluateBody, files: dict[str, Upload]) -> Evaluation:
    state, responses = request.app.state, body.predictions
    if sum(source is not None for source in (body.documents, body.dataset, files.get("file"))) != 1:
        detail = "Give one of `documents`, an uploaded `file`, and a `dataset` such as 'sample'."
        raise InputError(ErrorCode.INVALID_REQUEST, detail)
    if body.documents is not None:
        dataset = datasets.parse_inline_dataset(body.documents)
    elif body.dataset is not None:
        dataset = datasets.load_named_dataset(body.dataset, state.settings.datasets_dir)
    else:
        dataset = datasets.parse_uploaded_dataset(files["file"].content, files["file"].name[:200] or "upload")
    if "predictions" in files:
        with datasets.translate_model_errors(ErrorCode.UNREADABLE_FILE):
            responses = flatten_responses(datasets.parse_uploaded_values(files["predictions"].content, "predictions"))
    task = EvaluationTask(dataset, body.to_options(), state.store.get_ontology(()))
    return Evaluation(
        task, PipelinePredictor(task, state.pipeline) if responses is None else ExternalPredictor(task, responses)
    )
