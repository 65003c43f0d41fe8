"""Routes that list, export and undo corrections."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from pydantic_core import to_json

from qa4ie.api.dependencies import StoreDependency
from qa4ie.api.json_response import build_json_response
from qa4ie.api.openapi import PROBLEM_RESPONSES
from qa4ie.schemas.graph import CorrectionPage, CorrectionsQuery
from qa4ie.store.corrections import history
from qa4ie.store.corrections.corpus import iterate_corpus_rows

router = APIRouter(prefix="/corrections", tags=["graph"], responses=PROBLEM_RESPONSES)

_JSON_LINES = "application/x-ndjson"


class FormattedCorrectionsQuery(CorrectionsQuery):
    format: Literal["json", "corpus"] = Field("json", description="`corpus` streams all corrected documents.")


@router.get("", response_model=CorrectionPage, responses={200: {"content": {_JSON_LINES: {}}}})
def list_corrections(store: StoreDependency, query: Annotated[FormattedCorrectionsQuery, Query()]) -> Response:
    """Lists the corrections, or exports them as rows that `qa4ie train` and `qa4ie evaluate` read."""
    if query.format == "corpus":
        lines = (to_json(row) + b"\n" for row in iterate_corpus_rows(store.database))
        return StreamingResponse(
            lines, 200, {"Content-Disposition": 'attachment; filename="corpus.jsonl"'}, _JSON_LINES
        )
    ontology = store.get_ontology(None)
    with store.database.begin_read() as connection:
        return build_json_response(history.list_corrections(connection, ontology, query))


@router.delete("/{id}", status_code=204)
def undo_correction(store: StoreDependency, id: str) -> None:
    """Undoes a correction."""
    with store.begin_update() as update:
        history.undo_correction(update, id)
