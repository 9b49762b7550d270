"""The routes that answer records. operations.py describes their bodies, model by model."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from msgspec.structs import replace

from nearkin.errors import RecordError, SettingsError
from nearkin.model.cohort import Cohort
from nearkin.model.model import Model
from nearkin.model.options import NeighbourOptions
from nearkin.model.replies import RefusedRow
from nearkin.server.api.batch import answer_batch
from nearkin.server.api.batch_input import BatchRequest
from nearkin.server.api.dependencies import service_and_model
from nearkin.server.api.lean import StructResponse
from nearkin.server.api.media import body_type, reply_type
from nearkin.server.api.options import query_options
from nearkin.server.audit import audit_entries
from nearkin.server.errors import Refused
from nearkin.server.observer import HEADERS
from nearkin.server.request_options import BatchOptions, ServedOptions
from nearkin.server.runtime.micro_batcher import MicroBatcher
from nearkin.server.service import Service, is_quick

_QUICK_NEIGHBOUR_CELLS = 5000

router = APIRouter()


@router.post("/models/{name}/predict")
@router.post("/predict")
async def predict(request: Request) -> Response:
    """Predict for one record."""
    service, model = service_and_model(request)
    options = query_options(request, ServedOptions)
    return await _answer_one(request, service, service.predictions, model, options, is_quick(model))


@router.post("/models/{name}/neighbors")
@router.post("/neighbors")
async def neighbors(request: Request) -> Response:
    """List the nearest training records."""
    service, model = service_and_model(request)
    asked = query_options(request, NeighbourOptions)
    most = service.most_neighbours(model)
    k = asked.k or min(model.fitted.rule.k, most)
    if k > most:
        raise Refused(422, f"k may be at most {most:,}.", loc=("query", "k"))
    options = replace(asked, k=k)
    try:
        cohort = Cohort.of(options, model.fitted.dataset)
    except SettingsError as error:
        raise Refused(422, str(error), loc=("query",)) from None
    is_short = k * len(model.features) <= _QUICK_NEIGHBOUR_CELLS
    quick = is_quick(model) and is_short and cohort is None
    return await _answer_one(request, service, service.neighbourhoods, model, options, quick)


@router.post("/models/{name}/explain")
@router.post("/explain")
async def explain(request: Request) -> Response:
    """Predict for one record, with each feature's contribution and what is worth measuring."""
    service, model = service_and_model(request)
    options = query_options(request, ServedOptions)
    return await _answer_one(request, service, service.explanations, model, options, quick=False)


@router.post("/models/{name}/predict/batch")
@router.post("/predict/batch")
async def predict_batch(request: Request) -> Response:
    """Predict for many records, as JSON, CSV, xlsx or Parquet."""
    service, model = service_and_model(request)
    headers = request.scope[HEADERS]
    batch = BatchRequest(
        scope=request.scope,
        model=model,
        options=query_options(request, BatchOptions),
        body_type=body_type(headers.get(b"content-type", b"")),
        reply_type=reply_type(headers.get(b"accept", b"")),
    )
    return await service.admission.run(request, partial(answer_batch, service, batch))


async def _answer_one(
    request: Request,
    service: Service,
    batcher: MicroBatcher[Any, Any],
    model: Model,
    options: ServedOptions | NeighbourOptions,
    quick: bool,
) -> Response:
    """Quick work joins a micro-batch on the event loop. Other work goes to a thread, alone."""
    alone = partial(batcher.answer_alone, model, options)
    together = partial(batcher.submit, model, options) if quick else None
    reply = await service.admission.run(request, alone, if_small=together)
    if isinstance(reply, RefusedRow):
        raise RecordError(reply.error.detail)
    if service.audit:
        service.audit.write(request.scope, model, [audit_entries([reply])])
    reply.model = model.name
    reply.version = model.version
    return StructResponse(reply)
