"""The lean way to a prediction route. Every other route goes FastAPI's ordinary way."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from nearkin.server.errors import ERRORS, error_response

encode = msgspec.json.Encoder().encode


class LeanDispatch:
    """The innermost middleware. For a POST to one of `routes`, it calls `endpoint(request)` itself.

    So every other middleware runs, but no dependency or exception handler. A record's type comes
    from whichever model is being served, so FastAPI's typed parameters cannot describe it, and
    routing and resolving them cost more than a prediction.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[APIRoute]) -> None:
        self._app = app
        self._routes = routes
        self._find = lru_cache(256)(self._match)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope.get("method") == "POST" and self._find(scope["path"])
        if not found:
            await self._app(scope, receive, send)
            return
        scope["route"], scope["path_params"] = found
        try:
            response = await scope["route"].endpoint(Request(scope, receive))
        except ERRORS as error:
            response = error_response(scope["path"], error)
        await response(scope, receive, send)

    def _match(self, path: str) -> tuple[APIRoute, dict[str, str]] | None:
        for route in self._routes:
            if found := route.path_regex.fullmatch(path):
                return route, found.groupdict()
        return None


class StructResponse(Response):
    """A msgspec struct as JSON, without the general work on headers, which a prediction notices."""

    def __init__(self, content: Any) -> None:
        self.status_code = 200
        self.background = None
        self.body = encode(content)
        self.raw_headers = [
            (b"content-length", b"%d" % len(self.body)),
            (b"content-type", b"application/json"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body})
