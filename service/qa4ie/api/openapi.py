"""OpenAPI schemas and examples that FastAPI cannot infer, because the routes parse their own bodies."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import models_json_schema

from qa4ie.api.problems import PROBLEM_MEDIA_TYPE, Problem
from qa4ie.evaluation.schemas import EvaluateBody
from qa4ie.schemas.graph import GRAPH_BODIES
from qa4ie.schemas.validation import BatchBody, EntityTypeBody, ExtractBody, RelationBody

_REF_TEMPLATE = "#/components/schemas/{model}"
_CURIE = "Marie Curie was born in Warsaw on 7 November 1867."
_QUILLON = "Ada Brenner founded Quillon in 1999. The firm is based in Leeds."

EXTRACT_EXAMPLES = {
    "text alone": {"text": _CURIE},
    "chosen relations": {"text": _QUILLON, "relations": ["founded by", "P159"], "threshold": 0.5},
    "one subject": {"text": _QUILLON, "subjects": ["Quillon"], "id": "note-17", "metadata": {"source": "newsletter"}},
    "your own entities": {
        "text": _QUILLON,
        "entities": [{"type": "PER", "mentions": [[0, 11]]}, {"mentions": [[20, 27]]}],
    },
}
BATCH_EXAMPLES = {"two documents": {"documents": [{"text": _CURIE}, {"text": _QUILLON, "inverses": True}]}}
RELATION_EXAMPLES = {"an adviser": {"id": "adviser", "label": "adviser", "question": "Who advises {subject}?"}}
_LABELLED_DOCUMENT = {
    "text": _QUILLON,
    "entities": [{"type": "PER", "mentions": [[0, 11]]}, {"type": "ORG", "mentions": [[20, 27]]}],
    "triples": [{"subject": 1, "relation": "P112", "object": 0}],
    "exhaustive": ["P112"],
}
_OPEN_IE_TRIPLE = {
    "subject": {"name": "Quillon"},
    "relation": {"label": "was founded by"},
    "object": {"name": "Brenner"},
}
EVALUATE_EXAMPLES = {
    "the sample": {"setting": "raw_text", "dataset": "sample"},
    "your own documents": {"setting": "qa", "documents": [_LABELLED_DOCUMENT]},
    "Open IE": {
        "setting": "ie",
        "match": "overlap",
        "documents": [_LABELLED_DOCUMENT],
        "predictions": [{"triples": [_OPEN_IE_TRIPLE]}],
    },
}

PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "Invalid input. `detail` gives the cause and how to fix it.",
        "content": {PROBLEM_MEDIA_TYPE: {"schema": TypeAdapter(Problem).json_schema()}},
    }
}


def describe_json_request(model: type[BaseModel], examples: dict[str, Any]) -> dict[str, Any]:
    content = {
        "schema": {"$ref": _REF_TEMPLATE.format(model=model.__name__)},
        "examples": {name: {"summary": name, "value": value} for name, value in examples.items()},
    }
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def extend_openapi(app: FastAPI, *, has_api_key: bool) -> None:
    """Adds the request body schemas and the API key's input. The document is built on first use, not at start-up."""
    build_document = app.openapi

    @cache
    def build_extended_document() -> dict[str, Any]:
        document = build_document()
        document["components"]["schemas"] |= _build_request_schemas()
        if has_api_key:
            document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"key": []}]
        return document

    app.openapi = build_extended_document  # type: ignore[method-assign]


def _build_request_schemas() -> dict[str, Any]:
    bodies = ExtractBody, BatchBody, RelationBody, EvaluateBody, EntityTypeBody, *GRAPH_BODIES
    _, definitions = models_json_schema([(body, "validation") for body in bodies], ref_template=_REF_TEMPLATE)
    schemas: dict[str, Any] = definitions["$defs"]
    schemas["BatchBody"]["properties"]["documents"]["items"] = {"$ref": _REF_TEMPLATE.format(model="ExtractBody")}
    return schemas
