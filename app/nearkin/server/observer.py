"""What happens around every request: its id, its count, its log line, and any failure."""

import itertools
import os
import re
import time
from collections.abc import Awaitable

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearkin.server.errors import Refused, error_response
from nearkin.server.logs import REQUEST_ID, logger
from nearkin.server.telemetry import NO_ROUTE, Telemetry

HEADERS = "nearkin.headers"  # In the scope: by lower-case name, quicker to ask than `Headers`.

_GIVEN_ID = re.compile(rb"[\w.:-]{1,128}")
_CLIENT_LEFT = 499
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_FAILURE = "The server failed. Its log has the details under this request's id."


class RequestObserver:
    """Plain ASGI middleware, because BaseHTTPMiddleware costs more than a prediction."""

    def __init__(self, app: ASGIApp, telemetry: Telemetry, *, access_log: bool) -> None:
        self._app = app
        self._telemetry = telemetry
        self._access_log = access_log
        self._id_prefix = os.urandom(8).hex().encode()
        self._id_numbers = itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        scope[HEADERS] = headers = dict(scope["headers"])
        scope[REQUEST_ID] = request_id = self._request_id(headers.get(b"x-request-id"))
        status = 0

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                own_headers = message.get("headers", ())
                message["headers"] = [*own_headers, (b"x-request-id", request_id), _NO_SNIFFING]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception:
            # Caught here, the connection stays usable and the exception's message reaches no log.
            fields = {"request_id": request_id.decode()}
            logger.exception("A request failed", extra={"fields": fields})
            if not status:
                response = error_response(scope["path"], Refused(500, _FAILURE))
                await response(scope, receive, send_with_id)
        self._record(scope, status, time.perf_counter() - started, request_id)

    def _request_id(self, given: bytes | None) -> bytes:
        if given and _GIVEN_ID.fullmatch(given):
            return given
        return b"%b-%x" % (self._id_prefix, next(self._id_numbers))

    def _record(self, scope: Scope, status: int, seconds: float, request_id: bytes) -> None:
        # The route's pattern, never the path or the query, which may hold anything.
        route = getattr(scope.get("route"), "path", NO_ROUTE)
        self._telemetry.count_request(route, status, seconds)
        if self._access_log:
            fields = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 3),
                "request_id": request_id.decode(),
            }
            logger.info("Request", extra={"fields": fields})
