"""What happens around every request: its id, the Host and key checks, errors, counters and the access log."""

import hmac
import itertools
import os
import re
import time

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearkin.errors import NearkinError
from nearkin.server.logs import logger
from nearkin.server.responses import Refused, error_response
from nearkin.server.settings import Settings
from nearkin.server.telemetry import Telemetry

HAS_KEY = "nearkin.has_key"  # In the scope: whether this request may see the models.
PROBES = frozenset({"/health", "/v2/health/live", "/v2/health/ready"})

# These reveal nothing without the key, and a browser needs them to ask for it.
_OPEN = PROBES | {"/", "/docs", "/openapi.json", "/favicon.ico"}
_OPEN_PREFIX = "/static/"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")
_HOST = re.compile(rb"(.*?)\.?(?::\d*)?")


class Guard:
    """Plain ASGI, because BaseHTTPMiddleware costs more than a prediction."""

    def __init__(self, app: ASGIApp, settings: Settings, telemetry: Telemetry) -> None:
        self._app = app
        self._telemetry = telemetry
        self._access_log = settings.access_log
        self._key = settings.api_key.get_secret_value().strip().encode() if settings.api_key else None
        self._ids = map((os.urandom(8).hex().encode() + b"-%x").__mod__, itertools.count())
        # Without a key, only the Host name keeps a web page from reaching a local server by DNS rebinding.
        checks_host = settings.allowed_hosts or (settings.is_loopback and self._key is None)
        names = (*_LOCAL_HOSTS, settings.host, *settings.allowed_hosts)
        self._hosts = {name.lower().encode() for name in names} if checks_host and "*" not in names else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _REQUEST_ID.fullmatch(request_id)):
            request_id = next(self._ids)

        def send_with_id(message: Message):  # type: ignore[no-untyped-def]
            nonlocal status
            if not status:
                status = message["status"]
                added = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *added]
            return send(message)

        try:
            try:
                self._admit(scope, headers)
                await self._app(scope, receive, send_with_id)
            except (NearkinError, HTTPException) as error:
                await error_response(scope["path"], error)(scope, receive, send_with_id)
        except ClientDisconnect:
            status = 499
        except Exception:
            # Caught here, the connection stays usable and the exception's message reaches no log.
            logger.exception("A request failed", extra={"fields": {"request_id": request_id.decode()}})
            if not status:
                failure = Refused(500, "The server failed. Its log has the details under this request's id.")
                await error_response(scope["path"], failure)(scope, receive, send_with_id)

        # The route's pattern, never the path or the query, which may hold anything.
        route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - started
        self._telemetry.count_request(route, status, seconds)
        if self._access_log:
            fields = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000, 3)}
            logger.info("Request", extra={"fields": fields | {"request_id": request_id.decode()}})

    def _admit(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        path = scope["path"]
        if self._hosts is not None and path not in PROBES:
            host = _HOST.fullmatch(headers.get(b"host", b"").lower())
            if not host or host[1] not in self._hosts:
                message = "This server does not answer to that Host name. Add it to NEARKIN_ALLOWED_HOSTS."
                raise Refused(400, message, ("header", "host"))
        scope[HAS_KEY] = self._key is None or self._has_key(self._key, headers)
        if scope[HAS_KEY] or path in _OPEN or path.startswith(_OPEN_PREFIX):
            return
        message = "Send the API key as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
        raise Refused(401, message, ("header", "authorization"), {"WWW-Authenticate": "Bearer"})

    @staticmethod
    def _has_key(key: bytes, headers: dict[bytes, bytes]) -> bool:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        offered = token.strip() if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b"")
        return any(given and hmac.compare_digest(given, key) for given in offered)
