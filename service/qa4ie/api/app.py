from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import FastAPI

from qa4ie.api.auth import AuthMiddleware
from qa4ie.api.body_budget import BodyBudgetMiddleware
from qa4ie.api.middleware import RequestContextMiddleware
from qa4ie.api.openapi import extend_openapi
from qa4ie.api.problems import register_error_handlers
from qa4ie.api.routes import (
    corrections,
    documents,
    entities,
    entity_types,
    evaluate,
    export,
    extract,
    facts,
    health,
    kb,
    ontology,
    page,
    relations,
)
from qa4ie.api.worker import Worker
from qa4ie.core.settings import Settings
from qa4ie.evaluation.job_store import EvaluationJobStore
from qa4ie.evaluation.jobs import EvaluationJobRunner
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.store.store import Store


def create_app(pipeline: Pipeline, settings: Settings | None = None) -> FastAPI:
    """Creates the HTTP application and opens its store.

    Args:
        pipeline: The loaded extraction pipeline.
        settings: The service settings. Defaults to the QA4IE_* environment variables.

    Returns:
        An ASGI application. Its lifespan starts the workers and closes the store.

    Raises:
        SetupError: The database cannot be opened.
    """
    settings = settings or Settings()
    store = Store(settings, pipeline.ontology)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        evaluations = EvaluationJobStore(store.database, settings.evaluation_hours)
        with (
            closing(store),
            closing(Worker(pipeline, store, settings.queue_tokens)) as app.state.worker,
            closing(EvaluationJobRunner(evaluations, app.state.worker.yield_to_shorter_jobs)) as app.state.jobs,
        ):
            yield

    app = FastAPI(
        title="qa4ie",
        summary="Turns English documents into linked facts, each with a confidence and its evidence.",
        version=version("qa4ie"),
        lifespan=lifespan,
        docs_url=None,  # routes/page.py serves /docs without a CDN
        redoc_url=None,
        redirect_slashes=False,  # behind a proxy, the redirect would have the wrong host
    )
    app.state.pipeline, app.state.store, app.state.settings = pipeline, store, settings
    for route_module in (
        extract,
        relations,
        facts,
        entities,
        corrections,
        documents,
        export,
        ontology,
        entity_types,
        kb,
        evaluate,
        health,
        page,
    ):
        app.include_router(route_module.router)
    register_error_handlers(app)
    extend_openapi(app, has_api_key=settings.api_key is not None)
    app.add_middleware(BodyBudgetMiddleware)
    app.add_middleware(AuthMiddleware, settings)
    app.add_middleware(RequestContextMiddleware, settings.root_path)
    return app
