"""Routes that list, search, return and delete stored documents."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from qa4ie.api.dependencies import StoreDependency
from qa4ie.api.json_response import build_json_response
from qa4ie.api.openapi import PROBLEM_RESPONSES
from qa4ie.schemas.graph import DocumentPage, DocumentQuery, DocumentResponse, DocumentsQuery
from qa4ie.store import document_search

router = APIRouter(tags=["store"], responses=PROBLEM_RESPONSES)


@router.get("/documents", response_model=DocumentPage)
def list_documents(store: StoreDependency, query: Annotated[DocumentsQuery, Query()]) -> Response:
    """Lists the stored documents. With `q`, those that have all its words and quoted phrases."""
    with store.database.begin_read() as connection:
        return build_json_response(document_search.list_documents(connection, query))


@router.get("/documents/{id:text}", response_model=DocumentResponse)
def get_document(store: StoreDependency, id: str, query: Annotated[DocumentQuery, Query()]) -> Response:
    """Returns a document's text, entities and triples in the format of `/extract`."""
    return build_json_response(store.get_document(id, query))


@router.delete("/documents/{id:text}", status_code=204)
def delete_document(store: StoreDependency, id: str) -> None:
    """Deletes the document's text, its facts, and the entities that no other document mentions."""
    store.delete_document(id)
