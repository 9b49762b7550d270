"""The web page, the API's page, and what they fetch.

The pages and their files are open to all, so everything about a model is under /models/{name}/, behind the key.
The report's code is imported on first use, to keep it out of the server's start.
"""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Generic, TypeVar
from urllib.parse import quote
from weakref import WeakKeyDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from nearkin.errors import RecordError
from nearkin.model.model import Model
from nearkin.server.api.lean import Route
from nearkin.server.responses import Refused, json_response
from nearkin.server.security import HAS_KEY
from nearkin.server.service import Service
from nearkin.web.assets import assets

if TYPE_CHECKING:
    from nearkin.report.projection import Projection

Made = TypeVar("Made")

_PRIVATE = {"Cache-Control": "no-store"}
_PAGE_HEADERS = _PRIVATE | {
    # plotly and Swagger UI write inline styles, and draw with data: images.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}
# Stated here because a system's own table may call a script text/plain, and browsers then refuse it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class PageRoutes:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._files = StaticFiles()
        self._reports = _PerModel(_report_body)
        self._maps = _PerModel(_projection)

    def routes(self) -> list[Route]:
        return [
            Route("/", self.page),
            Route("/docs", self.docs),
            Route("/favicon.ico", self.static),
            Route("/static/{file}", self.static),
            Route("/models/{name}/report", self.report_file),
            Route("/models/{name}/report/body", self.report_body),
            Route("/models/{name}/map", self.map),
            Route("/models/{name}/map/place", self.place, methods=["POST"]),
        ]

    async def page(self, request: Request) -> Response:
        locked, most = not request.scope[HAS_KEY], self._service.settings.max_neighbors
        return await run_in_threadpool(_page, "page.html", locked=locked, max_neighbors=most)

    async def docs(self, _: Request) -> Response:
        return await run_in_threadpool(_page, "docs.html")

    async def static(self, request: Request) -> Response:
        path = assets().get(request.path_params.get("file", "icon.svg"))
        if path is None or path.suffix not in _MEDIA_TYPES:
            raise Refused(404, "There is no such file.", ("path", "file"))
        response = self._files.file_response(path, path.stat(), request.scope)
        # Browsers ask again each time and mostly get a 304, so an upgrade never mixes old files with new.
        response.headers.update({"Cache-Control": "no-cache", "Content-Type": _MEDIA_TYPES[path.suffix]})
        return response

    async def report_file(self, request: Request) -> Response:
        model = self._service.model(request)
        return await run_in_threadpool(_download, model.name, await self._reports.get(model))

    async def report_body(self, request: Request) -> Response:
        return HTMLResponse(await self._reports.get(self._service.model(request)), headers=_PAGE_HEADERS)

    async def map(self, request: Request) -> Response:
        response = json_response((await self._maps.get(self._service.model(request))).document)
        response.headers.update(_PRIVATE)
        return response

    async def place(self, request: Request) -> Response:
        model = self._service.model(request)
        work = partial(self._place, model, await self._maps.get(model))
        return await self._service.intake.run(request, work, quick=False)

    def _place(self, model: Model, projection: "Projection", body: bytes) -> Response:
        records = model.parser.json_records(body, 1 + self._service.most_neighbours(model))
        if records.problems:
            raise RecordError(next(iter(records.problems.values())))
        return json_response({"points": projection.place(records.values).tolist()})


class _PerModel(Generic[Made]):
    """Makes something once for each loaded model, on a thread, and forgets it with the model."""

    def __init__(self, make: Callable[[Model], Made]) -> None:
        self._make = make
        self._made: WeakKeyDictionary[Model, Made] = WeakKeyDictionary()
        self._lock = Lock()

    async def get(self, model: Model) -> Made:
        return self._made.get(model) or await run_in_threadpool(self._make_once, model)

    def _make_once(self, model: Model) -> Made:
        with self._lock:
            if model not in self._made:
                self._made[model] = self._make(model)
            return self._made[model]


def _page(template: str, **context: object) -> Response:
    from nearkin.report.render import render

    return HTMLResponse(render(template, **context), headers=_PAGE_HEADERS)


def _download(name: str, body: str) -> Response:
    from nearkin.report.render import report_file

    headers = _PRIVATE | {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}-report.html"}
    return HTMLResponse(report_file(name, body), headers=headers)


def _report_body(model: Model) -> str:
    from nearkin.report.render import report_body

    return report_body(model)


def _projection(model: Model) -> "Projection":
    from nearkin.report.projection import Projection

    return Projection(model)
