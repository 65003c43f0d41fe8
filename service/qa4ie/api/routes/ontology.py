"""Routes for built-in relations and saved custom relations."""

from typing import Annotated, NotRequired, TypedDict
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response

from qa4ie.api.bodies import JsonBody
from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.api.openapi import PROBLEM_RESPONSES, RELATION_EXAMPLES, describe_json_request
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.pipeline.redundancy import IMPLIED_BY
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.validation import RelationBody, parse_saved_relation
from qa4ie_model.relations import INVERSES, Relation

router = APIRouter(prefix="/ontology/relations", tags=["ontology"], responses=PROBLEM_RESPONSES)
_RELATION_BODY = describe_json_request(RelationBody, RELATION_EXAMPLES)


class RelationResponse(TypedDict):
    id: str
    label: str
    question: NotRequired[str]
    saved: bool
    subjects: tuple[str, ...]
    objects: tuple[str, ...]
    default: bool
    mirror: str | None
    dropped_beside: tuple[str, ...]


@router.get("")
def list_relations(store: StoreDependency) -> dict[str, list[RelationResponse]]:
    """Lists all relations. One with `default` false is extracted only when a request names it."""
    return {"relations": [_serialize_relation(relation) for relation in store.get_ontology(()).list_relations()]}


@router.get("/{id}")
def get_relation(store: StoreDependency, id: str) -> RelationResponse:
    for relation in store.get_ontology(()).list_relations():
        if relation.id == id:
            return _serialize_relation(relation)
    raise InputError(
        ErrorCode.NO_SUCH_RELATION, f"No relation has the id {id[:200]!r}. GET /ontology/relations lists them."
    )


@router.post("", status_code=201, openapi_extra=_RELATION_BODY)
def add_relation(
    store: StoreDependency, pipeline: PipelineDependency, body: JsonBody, request: Request, response: Response
) -> RelationResponse:
    """Saves a custom relation. Later requests extract it and store its facts."""
    relation = parse_saved_relation(body)
    pipeline.validate_custom_relations([relation], store.get_ontology(()))
    store.save_relation(relation, allow_replace=False)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}{router.prefix}/{quote(relation.id)}"
    return _serialize_relation(relation)


@router.put("/{id}", responses={201: {"description": "The relation was created."}}, openapi_extra=_RELATION_BODY)
def put_relation(
    store: StoreDependency, pipeline: PipelineDependency, id: str, body: JsonBody, response: Response
) -> RelationResponse:
    """Creates or replaces a custom relation. Its stored facts remain until their documents are re-extracted."""
    relation = parse_saved_relation({"id": id} | body if isinstance(body, dict) else body)
    if relation.id != id:
        raise InputError(ErrorCode.INVALID_REQUEST, "id: differs from the id in the path. Omit it.")
    pipeline.validate_custom_relations([relation], store.get_ontology(()))
    response.status_code = 201 if store.save_relation(relation, allow_replace=True) else 200
    return _serialize_relation(relation)


@router.delete("/{id}", status_code=204)
def delete_relation(
    store: StoreDependency,
    id: str,
    delete_facts: Annotated[bool, Query(description="Delete its stored facts too.")] = False,
) -> None:
    """Deletes a custom relation. Returns 409 if it has stored facts, unless `delete_facts` is true."""
    if id in store.ontology_cache.latest.relations:
        raise InputError(
            ErrorCode.INVALID_REQUEST, f"{id} is built into the reader. Only a saved relation can be removed."
        )
    store.delete_relation(id, delete_facts=delete_facts)


def _serialize_relation(relation: Relation | CustomRelation) -> RelationResponse:
    serialized = RelationResponse(
        id=relation.id,
        label=relation.label,
        saved=isinstance(relation, CustomRelation),
        subjects=relation.subjects,
        objects=relation.objects,
        default=relation.default,
        mirror=INVERSES.get(relation.id),
        dropped_beside=tuple(dict.fromkeys(other.relation for other in IMPLIED_BY.get(relation.id, ()))),
    )
    if isinstance(relation, CustomRelation):
        serialized["question"] = relation.question
    return serialized
