"""Who may ask: the checks on the Host name and the API key."""

import hmac
import re

from starlette.types import ASGIApp, Receive, Scope, Send

from nearkin.server.errors import Refused, error_response
from nearkin.server.settings import Settings

HAS_KEY = "nearkin.has_key"  # In the scope: whether this request may see the models.
PROBES = frozenset({"/health", "/v2/health/live", "/v2/health/ready"})

# These reveal nothing without the key, and a browser needs them to ask for it.
_OPEN_PATHS = PROBES | {"/", "/docs", "/openapi.json", "/favicon.ico"}
_OPEN_PREFIX = "/static/"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_HOST = re.compile(rb"(?P<name>.*?)\.?(?::\d*)?")

Headers = dict[bytes, bytes]


class AccessControl:
    """Middleware that closes every path that is not listed as open, a new route's included."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        secret = settings.api_key
        self._key = None if secret is None else secret.get_secret_value().strip().encode()
        self._hosts = _allowed_hosts(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else error_response(scope["path"], refusal)
        await app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refused | None:
        path = scope["path"]
        headers = dict(scope["headers"])
        if path not in PROBES and not self._is_allowed_host(headers):
            message = (
                "This server does not answer to that Host name. Add it to NEARKIN_ALLOWED_HOSTS."
            )
            return Refused(400, message, loc=("header", "host"))
        scope[HAS_KEY] = self._key is None or _has_key(headers, self._key)
        if scope[HAS_KEY] or path in _OPEN_PATHS or path.startswith(_OPEN_PREFIX):
            return None
        return Refused(
            401,
            "Send the API key as `Authorization: Bearer KEY` or `X-API-Key: KEY`.",
            loc=("header", "authorization"),
            headers={"WWW-Authenticate": "Bearer"},
        )

    def _is_allowed_host(self, headers: Headers) -> bool:
        if self._hosts is None:
            return True
        host = _HOST.fullmatch(headers.get(b"host", b"").lower())
        return host is not None and host["name"] in self._hosts


def _allowed_hosts(settings: Settings) -> set[bytes] | None:
    """None means any. Without a key, only this keeps DNS rebinding from a local server."""
    is_open_locally = settings.is_loopback and settings.api_key is None
    if "*" in settings.allowed_hosts or not (settings.allowed_hosts or is_open_locally):
        return None
    names = (*_LOCAL_HOSTS, settings.host, *settings.allowed_hosts)
    return {name.lower().encode() for name in names}


def _has_key(headers: Headers, key: bytes) -> bool:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    bearer = token.strip() if scheme.lower() == b"bearer" else b""
    offered = bearer, headers.get(b"x-api-key", b"")
    return any(given and hmac.compare_digest(given, key) for given in offered)
