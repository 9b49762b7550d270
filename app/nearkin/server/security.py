"""Who may ask: the checks on the Host name and the API key."""

import hmac
import re
from collections.abc import Awaitable
from functools import lru_cache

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

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else error_response(scope["path"], refusal)
        return app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refused | None:
        path = scope["path"]
        headers = dict(scope["headers"])
        checks_host = self._hosts and path not in PROBES
        if checks_host and _host_name(headers.get(b"host", b"")) not in self._hosts:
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


@lru_cache(16)
def _host_name(header: bytes) -> bytes | None:
    """Without its port."""
    host = _HOST.fullmatch(header.lower())
    return host["name"] if host else None


def _allowed_hosts(settings: Settings) -> set[bytes]:
    """Empty for any. Without a key, only this keeps DNS rebinding from a local server."""
    is_open_locally = settings.is_loopback and settings.api_key is None
    if "*" in settings.allowed_hosts or not (settings.allowed_hosts or is_open_locally):
        return set()
    names = (*_LOCAL_HOSTS, settings.host, *settings.allowed_hosts)
    return {name.lower().encode() for name in names}


def _has_key(headers: Headers, key: bytes) -> bool:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    bearer = token.strip() if scheme.lower() == b"bearer" else b""
    offered = bearer, headers.get(b"x-api-key", b"")
    return any(given and hmac.compare_digest(given, key) for given in offered)
