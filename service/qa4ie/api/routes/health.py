"""Liveness and readiness probes, metrics and service information."""

import platform
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.core import limits
from qa4ie.pipeline.result import MIN_STORED_CONFIDENCE

router = APIRouter(tags=["operations"])


@router.get("/health")
async def check_health() -> dict[str, str]:
    """Liveness probe."""
    return {"status": "alive"}


@router.get("/ready", responses={503: {"description": "The model is still warming up, or the database is down."}})
def check_readiness(request: Request, store: StoreDependency) -> dict[str, str]:
    """Readiness probe: the model is warmed up and the database is reachable."""
    if not request.app.state.worker.is_warm():
        raise HTTPException(503, "The model is not warm yet. Try again in a second.", {"Retry-After": "1"})
    store.database.check_connection()
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def get_metrics() -> Response:
    """Returns the metrics in Prometheus's text format."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@router.get("/info")
def get_info(request: Request, store: StoreDependency, pipeline: PipelineDependency) -> dict[str, Any]:
    """Returns the versions, device and limits in use."""
    software = {"qa4ie": version("qa4ie"), "torch": version("torch"), "python": platform.python_version()}
    redis = store.ontology_cache.redis
    return {
        "versions": {**software, **pipeline.get_versions(store.ontology_cache.get_current())},
        "device": pipeline.reader.device.type,
        "threshold": pipeline.reader.threshold,
        "store": {
            "database": store.database.dialect,
            "keeps_text": store.stores_text,
            "lowest_confidence": MIN_STORED_CONFIDENCE,
        },
        "redis": redis and ("up" if redis.is_available else "down"),
        "limits": limits.get_limits() | {"queue_tokens": request.app.state.settings.queue_tokens},
    }
