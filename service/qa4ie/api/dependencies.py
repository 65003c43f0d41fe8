"""FastAPI dependencies and parameter types that routes share."""

from typing import Annotated

from fastapi import Depends, Query, Request
from starlette.convertors import PathConvertor, register_url_convertor

from qa4ie.core import limits
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.store.store import Store


class _TextConvertor(PathConvertor):
    """`{name:text}` in a route. Starlette's `path` drops a trailing newline, which changes a document id."""

    regex = "(?s:.*)"


register_url_convertor("text", _TextConvertor())


async def _get_store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _get_pipeline(request: Request) -> Pipeline:
    pipeline: Pipeline = request.app.state.pipeline
    return pipeline


StoreDependency = Annotated[Store, Depends(_get_store)]
PipelineDependency = Annotated[Pipeline, Depends(_get_pipeline)]
Threshold = Annotated[
    float | None, Query(ge=0, le=1, description="The minimum confidence. Defaults to the model's threshold.")
]
Limit = Annotated[int, Query(ge=1, le=limits.MAX_PAGE_ITEMS, description="The maximum number of items per page.")]
