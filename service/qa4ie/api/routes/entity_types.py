"""Routes for saved custom entity types."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from qa4ie.api.bodies import JsonBody
from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.api.openapi import PROBLEM_RESPONSES, describe_json_request
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.validation import EntityTypeBody, parse_saved_entity_type
from qa4ie.store.relations import make_unknown_type_error

router = APIRouter(prefix="/ontology/entity-types", tags=["ontology"], responses=PROBLEM_RESPONSES)
_TYPE_BODY = describe_json_request(EntityTypeBody, {"a drug": {"id": "drug", "label": "drug or chemical"}})


@router.get("")
def list_entity_types(store: StoreDependency) -> dict[str, list[CustomEntityType]]:
    """Lists the saved types. One with `default` false is extracted only when a request names it."""
    return {"entity_types": list(store.get_ontology(()).entity_types.values())}


@router.get("/{id}")
def get_entity_type(store: StoreDependency, id: str) -> CustomEntityType:
    if (type_ := store.get_ontology(()).entity_types.get(id)) is None:
        raise make_unknown_type_error(id)
    return type_


@router.post("", status_code=201, openapi_extra=_TYPE_BODY)
def add_entity_type(
    store: StoreDependency, pipeline: PipelineDependency, body: JsonBody, request: Request, response: Response
) -> CustomEntityType:
    """Saves a custom entity type. Later requests extract it."""
    type_ = parse_saved_entity_type(body)
    pipeline.validate_entity_types([type_])
    store.save_entity_type(type_, allow_replace=False)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}{router.prefix}/{quote(type_.id)}"
    return type_


@router.put("/{id}", responses={201: {"description": "The type was created."}}, openapi_extra=_TYPE_BODY)
def put_entity_type(
    store: StoreDependency, pipeline: PipelineDependency, id: str, body: JsonBody, response: Response
) -> CustomEntityType:
    """Creates or replaces a custom entity type. Stored entities change when their documents are re-extracted."""
    type_ = parse_saved_entity_type({"id": id} | body if isinstance(body, dict) else body)
    if type_.id != id:
        raise InputError(ErrorCode.INVALID_REQUEST, "id: differs from the id in the path. Omit it.")
    pipeline.validate_entity_types([type_])
    response.status_code = 201 if store.save_entity_type(type_, allow_replace=True) else 200
    return type_


@router.delete("/{id}", status_code=204)
def delete_entity_type(store: StoreDependency, id: str) -> None:
    """Deletes a saved type. Returns 409 if a saved relation names it. Stored entities keep their `custom_type`."""
    store.delete_entity_type(id)
