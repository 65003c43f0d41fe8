"""The schema of an evaluation report. Every score is between 0 and 1."""

from typing import Literal, NotRequired, TypedDict

from qa4ie.evaluation.matches import Step
from qa4ie.schemas.response import ResponseWarning, Versions

JobStatus = Literal["queued", "running", "done", "failed"]
Scores = dict[str, float | int]


class CurvePoint(TypedDict):
    threshold: float
    precision: float
    recall: float
    f1: float


class CalibrationBin(TypedDict):
    confidence: float  # the mean over the bin's predictions
    precision: float
    answers: int


class ErrorExample(TypedDict):
    document: str
    subject: str
    relation: str
    object: str
    confidence: float | None  # for a missed triple, the confidence that was below the threshold
    step: Step


class ErrorAnalysis(TypedDict):
    wrong: list[ErrorExample]
    missed: list[ErrorExample]
    wrong_by_step: dict[Step, int]
    missed_by_step: dict[Step, int]


class LinkingResults(TypedDict):
    metrics: Scores
    errors: ErrorAnalysis


class EvaluationPlan(TypedDict):
    """The parameters of an evaluation, which are known before it runs."""

    setting: str
    match: str
    dataset: str
    documents: int
    model: str  # the reader's version, or "predictions"
    versions: Versions | None
    threshold: float
    relations: list[str]
    inferred: NotRequired[bool]  # absent from the stored reports of release 0.1
    warnings: list[ResponseWarning]


class EvaluationResults(TypedDict, total=False):
    metrics: Scores
    by_relation: dict[str, Scores]
    curve: list[CurvePoint]
    calibration: list[CalibrationBin]
    errors: ErrorAnalysis
    linking: LinkingResults | None
    qualifiers: dict[str, Scores] | None  # by key, and under "all"
    documents_per_second: float | None


class Report(EvaluationPlan, EvaluationResults):
    pass


class EvaluationJob(Report):
    id: str
    status: JobStatus
    progress: float
    expires_at: str | None
    error: NotRequired[str]
