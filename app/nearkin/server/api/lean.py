"""The kind of route that the app is made of."""

from starlette import routing
from starlette.requests import Request
from starlette.types import Receive, Scope, Send


class Route(routing.Route):
    """Calls an async `endpoint(request)` and nothing else.

    A body's type comes from whichever model is being served, so FastAPI's typed parameters cannot describe
    it, and resolving them costs more than a prediction.
    """

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self  # For the counters.
        if self.methods and scope["method"] in self.methods:
            response = await self.endpoint(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await super().handle(scope, receive, send)
