"""Serving under a proxy's path prefix, whether or not the proxy takes it off."""

import re

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_PATH = re.compile(r"(/[\w.~-]+)+", re.ASCII)


class PathPrefix:
    """The outermost middleware, so that all the others see a path without the prefix."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        path = scope.get("path", "")
        if path.startswith(f"{self._prefix}/"):
            scope["path"] = path.removeprefix(self._prefix)
        elif path == self._prefix and scope["method"] == "GET":
            # The page's links are relative. With no scheme here, the browser keeps its own.
            app = RedirectResponse(f"{self._prefix}/")
        await app(scope, receive, send)


def forwarded_prefix(request: Request) -> str:
    """What the proxy says that it took off. Never another host's address."""
    prefix = request.headers.get("x-forwarded-prefix", "").rstrip("/")
    return prefix if _PATH.fullmatch(prefix) else ""
