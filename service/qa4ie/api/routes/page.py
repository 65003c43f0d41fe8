"""The web page and /docs. Both load local files by relative URL, so they work under any path prefix."""

import base64
import hashlib
import re
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse

router = APIRouter(include_in_schema=False)

_STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
_STATIC_FILES = {
    file.relative_to(_STATIC_DIRECTORY).as_posix(): file for file in _STATIC_DIRECTORY.rglob("*") if file.is_file()
}
_SWAGGER_UI_FILES = {
    name: Path(str(files("fastapi_offline") / "static" / name)) for name in ("swagger-ui-bundle.js", "swagger-ui.css")
}
# Explicit, because the system's MIME table may map .js to text/plain, which browsers do not execute.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
}


def _build_security_policy() -> str:
    """Browsers load an import map only inline, so the policy allows that one inline script by its hash."""
    html = _STATIC_FILES["index.html"].read_text(encoding="utf-8")
    (import_map,) = re.findall(r'<script type="importmap">(.*?)</script>', html, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    return (
        f"default-src 'self'; script-src 'self' 'sha256-{digest}'; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    )


_HEADERS = {
    "Content-Security-Policy": _build_security_policy(),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@router.get("/")
async def get_page(request: Request) -> Response:
    return _serve_file(request, _STATIC_FILES, "index.html")


@router.get("/page/{name:path}")
async def get_page_file(request: Request, name: str) -> Response:
    return _serve_file(request, _STATIC_FILES, name)


@router.get("/docs")
async def get_docs() -> Response:
    return get_swagger_ui_html(
        title="qa4ie API",
        openapi_url="openapi.json",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="page/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/docs/{name}")
async def get_docs_file(request: Request, name: str) -> Response:
    return _serve_file(request, _SWAGGER_UI_FILES, name)


def _serve_file(request: Request, paths: dict[str, Path], name: str) -> Response:
    if name not in paths:
        raise HTTPException(404)
    path = paths[name]
    response = FileResponse(path, headers=_HEADERS, media_type=_MEDIA_TYPES.get(path.suffix), stat_result=path.stat())
    if request.headers.get("if-none-match") == (etag := response.headers["etag"]):
        return Response(status_code=304, headers=_HEADERS | {"ETag": etag})
    return response
