"""Routes that search and correct stored entities."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from qa4ie.api.bodies import JsonBody
from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.api.json_response import build_json_response
from qa4ie.api.openapi import PROBLEM_RESPONSES, describe_json_request
from qa4ie.schemas import graph
from qa4ie.schemas.validation import validate_body
from qa4ie.store import entities
from qa4ie.store.corrections import entities as corrections

router = APIRouter(prefix="/entities", tags=["graph"], responses=PROBLEM_RESPONSES)

_MERGE_BODY = describe_json_request(graph.MergeBody, {"two": {"keys": ["wikidata:Q7186", "local-62858163917eed16"]}})
_SPLIT_BODY = describe_json_request(
    graph.SplitBody, {"one document": {"key": "wikidata:Q90", "documents": ["note-17"]}}
)
_ENTITY_BODY = describe_json_request(graph.EntityBody, {"rename": {"name": "Ada Brenner"}, "link": {"kb_id": "Q7186"}})


@router.get("", response_model=graph.EntityPage)
def search_entities(store: StoreDependency, query: Annotated[graph.SearchQuery, Query()]) -> Response:
    """Finds stored entities by the start of a name or of one of its words, and then by near spelling."""
    with store.database.begin_read() as connection:
        return build_json_response(entities.search_entities(connection, query))


@router.post("/merge", response_model=graph.CorrectedEntity, openapi_extra=_MERGE_BODY)
def merge_entities(store: StoreDependency, body: JsonBody) -> Response:
    """Merges entities and returns the one that remains. The other keys go on resolving to it."""
    return build_json_response(corrections.merge_entities(store, validate_body(graph.MergeBody, body)))


@router.post("/split", response_model=graph.CorrectedEntity, openapi_extra=_SPLIT_BODY)
def split_entity(store: StoreDependency, body: JsonBody) -> Response:
    """Moves the mentions that some documents have of an entity to a new, unlinked entity, and returns that."""
    return build_json_response(corrections.split_entity(store, validate_body(graph.SplitBody, body)))


@router.get("/{key:text}", response_model=graph.EntityResponse)
def get_entity(store: StoreDependency, key: str) -> Response:
    """Returns the entity with this current or former key, with its names and its namesakes."""
    with store.database.begin_read() as connection:
        return build_json_response(entities.describe_entity(connection, entities.get_node_by_key(connection, key)))


@router.patch("/{key:text}", response_model=graph.CorrectedEntity, openapi_extra=_ENTITY_BODY)
def update_entity(store: StoreDependency, pipeline: PipelineDependency, key: str, body: JsonBody) -> Response:
    """Sets an entity's `name`, its `kb_id` or both. A new link changes its key."""
    changes = validate_body(graph.EntityBody, body)
    return build_json_response(corrections.update_entity(store, pipeline.linker.snapshot(), key, changes))
