"""GET /kb/search: knowledge base candidates for a name."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from qa4ie_linker import Linker

router = APIRouter(prefix="/kb", tags=["knowledge base"])


class SearchCandidate(BaseModel):
    key: str = Field(examples=["wikidata:Q7186"])
    kb_id: str = Field(examples=["Q7186"])
    kb_label: str = Field(examples=["Marie Curie"])
    kb_source: str = Field(examples=["wikidata"])
    same_as: str | None
    description: str
    type: str | None
    matched_name: str = Field(description="The label or alias that matched the name.")
    match: str = Field(description="The match type.", examples=["exact", "misspelling", "part_of_name"])
    score: float = Field(description="The link confidence for the name without document context.")
    linked: bool = Field(description="Whether the name would be linked to this entry without context.")


class SearchResponse(BaseModel):
    candidates: list[SearchCandidate]
    version: str = Field(description="The knowledge base's version.")


@router.get("/search")
def search_knowledge_base(
    request: Request,
    q: Annotated[str, Query(min_length=1, max_length=300, description="A name.", examples=["Marie Curie"])],
    entity_type: Annotated[
        Literal["PER", "ORG", "LOC", "MISC", "VALUE"] | None,
        Query(alias="type", description="The entity type. Defaults to that of the most popular candidate."),
    ] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> SearchResponse:
    """Returns the candidates for a name, in descending order of score."""
    linker: Linker = request.app.state.pipeline.linker
    knowledge_base = linker.snapshot()
    candidates = [
        SearchCandidate(
            key=f"{match.link.source}:{match.link.id}",
            kb_id=match.link.id,
            kb_label=match.link.label,
            kb_source=match.link.source,
            same_as=match.link.same_as,
            description=match.description,
            type=match.type,
            matched_name=match.matched_name,
            match=match.match_type,
            score=match.link.confidence,
            linked=match.selected,
        )
        for match in knowledge_base.search(q, entity_type)[:limit]
    ]
    return SearchResponse(candidates=candidates, version=knowledge_base.version)
