from fastapi import Response
from pydantic_core import to_json


def build_json_response(content: object, status_code: int = 200) -> Response:
    """Serializes `content` without validating it against the route's `response_model`, which is slower."""
    return Response(to_json(content), status_code, media_type="application/json")
