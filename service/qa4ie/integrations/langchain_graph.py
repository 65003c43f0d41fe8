"""The fields that LangChain's graph stores read, for when no package that defines these classes is installed."""

from typing import Any

from langchain_core.documents import Document
from pydantic import BaseModel


class Node(BaseModel):
    id: str
    type: str
    properties: dict[str, Any]


class Relationship(BaseModel):
    source: Node
    target: Node
    type: str
    properties: dict[str, Any]


class GraphDocument(BaseModel):
    nodes: list[Node]
    relationships: list[Relationship]
    source: Document
