"""The lean route, for predictions alone. Every other route is an ordinary FastAPI one."""

from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

encode = msgspec.json.Encoder().encode


class LeanRoute(APIRoute):
    """Calls an async `endpoint(request)` and nothing else, so no dependency runs. Middleware does.

    A record's type comes from whichever model is being served, so FastAPI's typed parameters
    cannot describe it, and resolving them costs more than a prediction.
    """

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            await super().handle(scope, receive, send)
            return
        response = await self.endpoint(Request(scope, receive))
        await response(scope, receive, send)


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
