"""Who may ask: the checks on the Host name and the keys."""

import hmac
import ipaddress
import re
from collections.abc import Awaitable
from functools import lru_cache, partial

from starlette.types import ASGIApp, Receive, Scope, Send

from nearkin.server.access import PROBES, Access, access_needed
from nearkin.server.errors import Refused, error_response
from nearkin.server.observer import HEADERS
from nearkin.server.settings import Settings

ACCESS = "nearkin.access"  # In the scope: what this request may see.

_HOST = re.compile(rb"(?P<name>.*?)\.?(?::\d*)?")

Headers = dict[bytes, bytes]


class AccessControl:
    """Middleware, so that it also closes a new route, and a path that has none."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        secrets = {Access.FULL: settings.api_key, Access.PREDICT: settings.predict_key}
        self._keys = {
            access: secret.get_secret_value().strip().encode()
            for access, secret in secrets.items()
            if secret is not None
        }
        self._hosts = _allowed_hosts(settings)
        self._answers_to = lru_cache(16)(partial(_is_allowed, self._hosts))

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else error_response(scope["path"], refusal)
        return app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refused | None:
        path = scope["path"]
        headers = scope[HEADERS]
        if self._hosts and not self._answers_to(headers.get(b"host", b"")) and path not in PROBES:
            message = (
                "This server does not answer to that Host name. Add it to NEARKIN_ALLOWED_HOSTS."
            )
            return Refused(400, message, loc=("header", "host"))
        scope[ACCESS] = access = self._access(headers) if self._keys else Access.FULL
        if access is Access.FULL or access >= access_needed(scope["method"], path):
            return None
        if access is Access.PREDICT:
            message = "This key may only predict, explain, and read schemas and scores."
            return Refused(403, message, loc=("header", "authorization"))
        return Refused(
            401,
            "Send the API key as `Authorization: Bearer KEY` or `X-API-Key: KEY`.",
            loc=("header", "authorization"),
            headers={"WWW-Authenticate": "Bearer"},
        )

    def _access(self, headers: Headers) -> Access:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        bearer = token.strip() if scheme.lower() == b"bearer" else b""
        offered = bearer, headers.get(b"x-api-key", b"")
        for access, key in self._keys.items():
            if any(given and hmac.compare_digest(given, key) for given in offered):
                return access
        return Access.NONE


def _is_allowed(names: set[bytes], header: bytes) -> bool:
    """An address always is, as when Prometheus scrapes a replica. Only a name can be rebound."""
    host = _HOST.fullmatch(header.lower())
    name = host["name"] if host else b""
    try:
        ipaddress.ip_address(name.strip(b"[]").decode())
    except ValueError:
        return name in names
    return True


def _allowed_hosts(settings: Settings) -> set[bytes]:
    """Empty for any. Without a key, only this keeps DNS rebinding from a local server."""
    is_open_locally = settings.is_loopback and not settings.has_keys
    if "*" in settings.allowed_hosts or not (settings.allowed_hosts or is_open_locally):
        return set()
    names = ("localhost", settings.host, *settings.allowed_hosts)
    return {name.lower().encode() for name in names}
