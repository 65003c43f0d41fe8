"""Routes that query, review, add and remove facts, and the change feed."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from qa4ie.api.bodies import JsonBody
from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.api.json_response import build_json_response
from qa4ie.api.openapi import PROBLEM_RESPONSES, describe_json_request
from qa4ie.schemas import graph
from qa4ie.schemas.validation import validate_body
from qa4ie.store import changes, lookup, traversal
from qa4ie.store.corrections import facts as corrections

router = APIRouter(tags=["graph"], responses=PROBLEM_RESPONSES)

_REVIEW_BODY = describe_json_request(graph.ReviewBody, {"reject": {"review": "rejected", "note": "A namesake."}})
_FACT_BODY = describe_json_request(
    graph.FactBody,
    {
        "two entities": {"subject": "Q7186", "relation": "P551", "object": "Q90", "qualifiers": {"start_time": "1891"}},
        "a value": {"subject": "Q270", "relation": "population", "object": {"value": 1860000}},
    },
)


@router.get("/facts", response_model=graph.FactPage)
def list_facts(
    store: StoreDependency, pipeline: PipelineDependency, query: Annotated[graph.FactsQuery, Query()]
) -> Response:
    """Returns the facts that match the filters. `review=unreviewed&order=uncertainty` is the review queue."""
    return build_json_response(lookup.list_facts(store, pipeline.linker.snapshot(), query))


@router.post("/facts", status_code=201, response_model=graph.CorrectedFact, openapi_extra=_FACT_BODY)
def add_fact(store: StoreDependency, pipeline: PipelineDependency, body: JsonBody, request: Request) -> Response:
    """Adds your own fact. It is accepted, has the confidence 1, and needs no source."""
    fact = corrections.add_fact(store, pipeline.linker.snapshot(), validate_body(graph.FactBody, body))
    response = build_json_response(fact, 201)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/facts/{fact['id']}"
    return response


@router.get("/facts/{id}", response_model=graph.FactResponse)
def get_fact(store: StoreDependency, id: str, query: Annotated[graph.FactQuery, Query()]) -> Response:
    """Returns one fact, also a rejected one, with one page of its sources."""
    return build_json_response(lookup.get_fact(store, id, query))


@router.patch("/facts/{id}", response_model=graph.CorrectedFact, openapi_extra=_REVIEW_BODY)
def review_fact(store: StoreDependency, id: str, body: JsonBody) -> Response:
    """Accepts or rejects a fact, or removes its review. A rejected fact leaves every look-up and export."""
    return build_json_response(corrections.review_fact(store, id, validate_body(graph.ReviewBody, body)))


@router.delete("/facts/{id}", status_code=204)
def delete_fact(store: StoreDependency, id: str) -> None:
    """Removes a fact that was added with `POST /facts`. Returns 409 for one that only documents state."""
    corrections.delete_fact(store, id)


@router.get("/graph", response_model=graph.GraphResponse)
def query_graph(
    store: StoreDependency, pipeline: PipelineDependency, query: Annotated[graph.GraphQuery, Query()]
) -> Response:
    """Returns an entity's neighbourhood, nearest facts first, or with `to` the shortest paths between two entities."""
    return build_json_response(traversal.query_graph(store, pipeline.linker.snapshot(), query))


@router.get("/changes", response_model=graph.ChangePage)
def list_changes(store: StoreDependency, query: Annotated[graph.ChangesQuery, Query()]) -> Response:
    """Returns the facts that were added, changed and removed, in order. Returns 410 if the cursor has expired."""
    return build_json_response(changes.list_changes(store, query))
