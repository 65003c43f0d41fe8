"""GET /relations/{entity}."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.api.json_response import build_json_response
from qa4ie.api.openapi import PROBLEM_RESPONSES
from qa4ie.schemas.graph import LookupQuery, LookupResponse
from qa4ie.store.lookup import look_up_entity

router = APIRouter(tags=["store"], responses=PROBLEM_RESPONSES)


@router.get("/relations/{entity:text}", response_model=LookupResponse)
def look_up_relations(
    store: StoreDependency,
    pipeline: PipelineDependency,
    entity: Annotated[str, Path(description="A knowledge base's id, a key, or a name.", examples=["Q7186"])],
    query: Annotated[LookupQuery, Query()],
) -> Response:
    """Returns an entity's stored facts by descending confidence, and the relations that the ontology proposes."""
    return build_json_response(look_up_entity(store, pipeline.linker.snapshot(), entity, query))
