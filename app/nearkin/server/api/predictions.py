"""nearkin's own routes. `openapi.py` describes them, since their types come from each model."""

from collections.abc import Hashable
from functools import partial

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from nearkin.errors import RecordError
from nearkin.model.card import model_card, model_summary
from nearkin.model.model import Model
from nearkin.model.replies import RefusedRow
from nearkin.server.api.batch import answer_batch
from nearkin.server.api.lean import Route
from nearkin.server.api.options import NeighbourOptions, PredictOptions, query_options
from nearkin.server.responses import Refused, json_response
from nearkin.server.runtime.micro_batcher import Gatherer
from nearkin.server.service import Service, is_quick

_PREDICT_DEFAULTS, _NEIGHBOUR_DEFAULTS = PredictOptions(), NeighbourOptions()
_QUICK_NEIGHBOUR_CELLS = 5000
_TABLE_TYPES = ("text/csv", "application/csv", "text/tab-separated-values")


class NativeRoutes:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._predictions = Gatherer(lambda *arguments: service.answer(*arguments).results())
        self._neighbourhoods = Gatherer(lambda model, records, options: service.neighbours(model, records, *options))

    def routes(self) -> list[Route]:
        for_each_model = [
            ("/predict", self.predict, "POST"),
            ("/neighbors", self.neighbors, "POST"),
            ("/predict/batch", self.predict_batch, "POST"),
            ("/metrics", self.metrics, "GET"),
        ]
        return [
            *(
                Route(prefix + path, endpoint, methods=[method])
                for path, endpoint, method in for_each_model
                for prefix in ("", "/models/{name}")
            ),
            Route("/health", self.health),
            Route("/models", self.models),
            Route("/models/{name}", self.card),
            Route("/metrics/prometheus", self.prometheus),
        ]

    async def predict(self, request: Request) -> Response:
        model = self._service.model(request)
        return await self._answer_one(request, self._predictions, model, _predict_options(request), is_quick(model))

    async def predict_batch(self, request: Request) -> Response:
        reads_csv = request.headers.get("content-type", "").lower().startswith(_TABLE_TYPES)
        writes_csv = "text/csv" in request.headers.get("accept", "").lower()
        model, options = self._service.model(request), _predict_options(request)
        work = partial(answer_batch, self._service, model, options, reads_csv, writes_csv)
        return await self._service.intake.run(request, work, quick=False)

    async def neighbors(self, request: Request) -> Response:
        model, options = self._service.model(request), _NEIGHBOUR_DEFAULTS
        if request.scope["query_string"]:
            options = query_options(NeighbourOptions, request.query_params)
        most = self._service.most_neighbours(model)
        k = options.k or min(model.fitted.k, most)
        if k > most:
            raise Refused(422, f"k may be at most {most:,}.", ("query", "k"))
        quick = is_quick(model) and k * len(model.features) <= _QUICK_NEIGHBOUR_CELLS
        return await self._answer_one(request, self._neighbourhoods, model, (k, options.extrapolate), quick)

    async def metrics(self, request: Request) -> Response:
        return json_response(self._service.model(request).metrics)

    async def health(self, _: Request) -> Response:
        self._service.check_ready()
        return json_response({"status": "ok"})

    async def models(self, _: Request) -> Response:
        registry = self._service.registry
        listed = [model_summary(model) for model in registry.models.values()]
        return json_response({"models": listed, "default": registry.default.name if registry.default else None})

    async def card(self, request: Request) -> Response:
        return json_response(await run_in_threadpool(model_card, self._service.model(request)))

    async def prometheus(self, _: Request) -> Response:
        return Response(await run_in_threadpool(self._service.telemetry.exposition), media_type=CONTENT_TYPE_LATEST)

    async def _answer_one(
        self, request: Request, gatherer: Gatherer, model: Model, options: Hashable, quick: bool
    ) -> Response:
        read, run = model.parser.json_record, self._service.intake.run
        if quick:
            result = await gatherer.answer(model, await run(request, read, quick), options)
        else:
            (result,) = await run(request, lambda body: gatherer.work(model, read(body), options), quick)
        if isinstance(result, RefusedRow):
            raise RecordError(result.error.detail)
        result.model, result.version = model.name, model.version
        return json_response(result)


def _predict_options(request: Request) -> PredictOptions:
    return query_options(PredictOptions, request.query_params) if request.scope["query_string"] else _PREDICT_DEFAULTS
