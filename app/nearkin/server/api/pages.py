"""The web page, the API's page, and what they fetch.

The pages and their files are open to all. Everything about a model is under /models/{name}/, and
so behind the key. Templates are imported on first use, to keep them out of the server's start.
"""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Generic, TypeVar
from urllib.parse import quote
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from nearkin.errors import RecordError
from nearkin.model.model import Model
from nearkin.report.projection import Projection, ProjectionMap
from nearkin.server.api.dependencies import ServedModel, TheService, model_headers
from nearkin.server.errors import Refused
from nearkin.server.security import ACCESS
from nearkin.web.assets import assets

Made = TypeVar("Made")

_PRIVATE = {"Cache-Control": "no-store"}
_PAGE_HEADERS = _PRIVATE | {
    # plotly and Swagger UI write inline styles, and draw with data: images.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}
# Stated here because a system's own table may call a script text/plain, which browsers refuse.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Placement:
    """Where records lie on the map."""

    points: list[list[float]]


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


def _report_body(model: Model) -> str:
    from nearkin.report.render import report_body

    return report_body(model)


def _page(template: str, **context: object) -> Response:
    from nearkin.web.render import render_page

    # It holds no data, and a browser keeps no typed case for Back on a page that says no-store.
    headers = _PAGE_HEADERS | {"Cache-Control": "private, no-cache"}
    return HTMLResponse(render_page(template, **context), headers=headers)


_reports = _PerModel(_report_body)
_projections = _PerModel(Projection)


@router.get("/")
def page(request: Request, service: TheService) -> Response:
    locked = not request.scope[ACCESS]
    return _page("page.html", locked=locked, max_neighbors=service.settings.max_neighbors)


@router.get("/docs")
def docs() -> Response:
    return _page("docs.html")


@router.get("/static/{file}")
async def static(request: Request, file: str) -> Response:
    path = assets().get(file)
    if path is None or path.suffix not in _MEDIA_TYPES:
        raise Refused(404, "There is no such file.", loc=("path", "file"))
    response = StaticFiles().file_response(path, path.stat(), request.scope)
    # Browsers ask each time and mostly get a 304, so an upgrade never mixes old files with new.
    response.headers["Cache-Control"] = "no-cache"
    response.headers["Content-Type"] = _MEDIA_TYPES[path.suffix]
    return response


@router.get("/favicon.ico")
async def favicon(request: Request) -> Response:
    return await static(request, "icon.svg")


@router.get("/models/{name}/report")
async def report_download(model: ServedModel) -> Response:
    body = await _reports.get(model)
    from nearkin.report.render import report_file  # Making the body has imported it.

    html = await run_in_threadpool(report_file, model.name, body)
    disposition = f"attachment; filename*=UTF-8''{quote(model.name)}-report.html"
    headers = _PRIVATE | model_headers(model) | {"Content-Disposition": disposition}
    return HTMLResponse(html, headers=headers)


@router.get("/models/{name}/report/body")
async def report_fragment(model: ServedModel) -> Response:
    return HTMLResponse(await _reports.get(model), headers=_PAGE_HEADERS | model_headers(model))


@router.get("/models/{name}/map")
async def training_map(model: ServedModel, response: Response) -> ProjectionMap:
    response.headers.update(_PRIVATE | model_headers(model))
    return (await _projections.get(model)).map


@router.post("/models/{name}/map/place")
async def place(
    request: Request, response: Response, service: TheService, model: ServedModel
) -> Placement:
    response.headers.update(model_headers(model))
    projection = await _projections.get(model)

    def work(body: bytes) -> Placement:
        points = []
        for records in model.parser.parse_json_array(body, 1 + service.most_neighbours(model)):
            problems = records.problems or model.problems(records)
            # A training record may have no value at all.
            if refused := [each for each in problems.values() if each[0].type != "all_missing"]:
                raise RecordError(refused[0])
            points += projection.place(records.values).tolist()
        return Placement(points)

    return await service.admission.run(request, work)
