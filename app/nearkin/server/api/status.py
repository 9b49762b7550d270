"""The routes that monitors call."""

from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nearkin.server.api.dependencies import TheService
from nearkin.server.drift_metrics import drift_gauges

router = APIRouter()


@dataclass(frozen=True)
class Health:
    """Given only while some model is being served."""

    status: str


@router.get("/health")
async def health(service: TheService) -> Health:
    """Whether models are being served."""
    service.check_ready()
    return Health("ok")


@router.get("/metrics/prometheus", response_class=PlainTextResponse)
def prometheus(service: TheService) -> PlainTextResponse:
    """Counters for Prometheus."""
    models = service.registry.models.values()
    text = service.telemetry.exposition(models, drift_gauges(map(service.drift.drift, models)))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)
