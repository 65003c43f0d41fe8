"""The body of POST /evaluate."""

from typing import Any

from pydantic import Field

from qa4ie.core import limits
from qa4ie.evaluation.options import EvaluationOptions, MatchMode, Setting
from qa4ie.schemas.validation import Items, Name, StrictModel


class EvaluateBody(StrictModel):
    """Give one of `documents`, `dataset` and an uploaded file."""

    setting: Setting = Field(Setting.RAW_TEXT, strict=False)
    documents: list[Any] | None = Field(None, description="Rows of the corpus format, or DocRED's documents.")
    dataset: Name | None = Field(None, description="A name that `GET /evaluate/datasets` lists.")
    predictions: list[Any] | None = Field(
        None, description="Another system's output: one response in `/extract`'s format per document, in order."
    )
    match: MatchMode = Field(
        MatchMode.EXACT, strict=False, description="`overlap` is for Open IE, and gives an upper bound."
    )
    threshold: float | None = Field(
        None, ge=0, le=1, description="By default the reader's, and 0 for `qa` and `predictions`."
    )
    relations: Items[Name] | None = Field(
        None, max_length=limits.MAX_RELATIONS, description="Extract and score only these ids or labels."
    )

    inferred: bool | None = Field(
        None, description="Score inferred facts too. By default, only for DocRED and Re-DocRED, which label them."
    )

    def to_options(self) -> EvaluationOptions:
        """Return the evaluation options of this request."""
        relations = None if self.relations is None else tuple(self.relations)
        return EvaluationOptions(
            setting=self.setting,
            match=self.match,
            threshold=self.threshold,
            relations=relations,
            inferred=self.inferred,
        )
