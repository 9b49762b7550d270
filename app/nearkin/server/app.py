"""The app factory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from nearkin.server.api.inference import InferenceRoutes
from nearkin.server.api.lean import Route
from nearkin.server.api.openapi import build_document
from nearkin.server.api.pages import PageRoutes
from nearkin.server.api.predictions import NativeRoutes
from nearkin.server.responses import json_response
from nearkin.server.runtime.admission import Intake
from nearkin.server.runtime.registry import Registry
from nearkin.server.security import HAS_KEY, Guard
from nearkin.server.service import Service
from nearkin.server.settings import Settings
from nearkin.server.telemetry import Telemetry


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Only our own. The guard shapes every error, so FastAPI's five default layers would just cost time."""
        app: ASGIApp = self.router
        for middleware, arguments, options in reversed(self.user_middleware):
            app = middleware(app, *arguments, **options)
        return app


def create_app(settings: Settings, registry: Registry) -> FastAPI:
    service = Service(settings, registry, Telemetry(), Intake(settings))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(registry.watch())
        yield
        watching.cancel()

    async def openapi(request: Request) -> Response:
        return json_response(await asyncio.to_thread(build_document, service, request.scope[HAS_KEY]))

    app = _App(
        openapi_url=None,
        lifespan=lifespan,
        # FastAPI's own telemetry would record query strings and exception messages.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.router.routes += [
        *NativeRoutes(service).routes(),
        *InferenceRoutes(service).routes(),
        *PageRoutes(service).routes(),
        Route("/openapi.json", openapi),
    ]
    app.add_middleware(Guard, settings, service.telemetry)
    if settings.cors_origins:
        # Outside the guard, because a browser sends its preflight request without the key.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Request-ID", "X-Model", "X-Model-Version", "Retry-After"],
        )
    return app
