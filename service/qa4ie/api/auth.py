"""Access control: a bearer token if QA4IE_API_KEY is set, otherwise loopback hosts and same-origin requests."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from qa4ie.api.problems import build_problem_response
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.core.settings import Settings

# These paths expose no user data.
_PUBLIC_PATHS = ("/", "/docs", "/openapi.json", "/health", "/ready", "/favicon.ico")
_PUBLIC_PREFIXES = ("/page/", "/docs/")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class AuthMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._api_key = settings.api_key.get_secret_value().encode() if settings.api_key else None
        self._allowed_hosts = settings.allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        error = self._check_access(scope) if scope["type"] == "http" else None
        await (build_problem_response(error) if error else self._app)(scope, receive, send)

    def _check_access(self, scope: Scope) -> InputError | None:
        headers = Headers(scope=scope)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        is_public = scope["method"] in ("GET", "HEAD") and (path in _PUBLIC_PATHS or path.startswith(_PUBLIC_PREFIXES))
        if self._api_key:
            scheme, _, token = headers.get("authorization", "").encode("latin-1").partition(b" ")
            if is_public or (scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._api_key)):
                return None
            return InputError(
                ErrorCode.UNAUTHORIZED, "Send the service's QA4IE_API_KEY as `Authorization: Bearer KEY`."
            )
        # The Host check prevents DNS rebinding, which would make another site's page same-origin.
        host = _parse_hostname(f"//{headers.get('host', '')}")
        if not (is_loopback(host) or host in self._allowed_hosts):
            detail = "The Host header is not a loopback host. Add it to QA4IE_ALLOWED_HOSTS, or set QA4IE_API_KEY."
            return InputError(ErrorCode.CROSS_SITE_REQUEST, detail)
        if not is_public and self._is_cross_site(headers):
            detail = "Cross-site requests are not allowed. Use the service's own page, or set QA4IE_API_KEY."
            return InputError(ErrorCode.CROSS_SITE_REQUEST, detail)
        return None

    def _is_cross_site(self, headers: Headers) -> bool:
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return True
        origin = headers.get("origin")
        if (
            origin is None
            or origin.partition("://")[2] == headers["host"]
            or _parse_hostname(origin) in self._allowed_hosts
        ):
            return False
        # Behind a proxy on this machine, Host may be the service's address and Origin the proxy's.
        return not (headers.get("sec-fetch-site") == "same-origin" and is_loopback(_parse_hostname(origin)))


def _parse_hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
