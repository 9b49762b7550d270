"""The app factory. It is an ordinary FastAPI app: add routers, dependencies and middleware here."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.routing import APIRoute

from nearkin import __version__
from nearkin.server.api import inference, models, openapi, page_tables, pages, predictions, status
from nearkin.server.api.lean import LeanDispatch
from nearkin.server.errors import EXCEPTION_HANDLERS
from nearkin.server.observer import RequestObserver
from nearkin.server.prefix import PathPrefix
from nearkin.server.runtime.registry import Registry
from nearkin.server.security import AccessControl
from nearkin.server.service import Service
from nearkin.server.settings import Settings

_OTHER_ROUTES = models, inference, status, pages, page_tables, openapi


def create_app(settings: Settings, registry: Registry) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(registry.watch(service.tidy))
        yield
        watching.cancel()

    app = FastAPI(
        title="nearkin",
        version=__version__,
        lifespan=lifespan,
        exception_handlers=EXCEPTION_HANDLERS,
        redirect_slashes=False,  # Behind a TLS proxy, the record would be sent again in the clear.
        openapi_url=None,  # Ours follows the models that are being served.
        # FastAPI's own telemetry would record query strings and exception messages.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service = Service(settings, registry)

    lean_routers = predictions.router, inference.lean_router
    for router in *lean_routers, *(each.router for each in _OTHER_ROUTES):
        app.include_router(router)
    lean_routes = [cast(APIRoute, route) for router in lean_routers for route in router.routes]
    service.telemetry.expect_requests(route.path for route in lean_routes)

    # The last one added is the outermost.
    app.add_middleware(LeanDispatch, lean_routes)
    app.add_middleware(AccessControl, settings)
    app.add_middleware(RequestObserver, service.telemetry, access_log=settings.access_log)
    if settings.cors_origins:
        # Outside the key check, because a browser sends its preflight request without the key.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Request-ID", "X-Model", "X-Model-Version", "Retry-After"],
        )
    if settings.root_path:
        app.add_middleware(PathPrefix, settings.root_path)
    return app
