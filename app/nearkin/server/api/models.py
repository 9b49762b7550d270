"""The routes that describe the models being served."""

from dataclasses import dataclass

from fastapi import APIRouter, Request

from nearkin.evaluation.drift import Drift
from nearkin.model.card import ModelCard, ModelSummary, model_card, model_summary
from nearkin.model.metrics import Metrics, metrics_document
from nearkin.server.access import Access
from nearkin.server.api.dependencies import ServedModel, TheService
from nearkin.server.security import ACCESS

router = APIRouter()


@dataclass(frozen=True, kw_only=True)
class ModelList:
    """`default` names the model behind /predict. The predict key may not show records."""

    models: list[ModelSummary]
    default: str | None
    may_show_records: bool


@router.get("/models")
async def models(request: Request, service: TheService) -> ModelList:
    """List the models."""
    registry = service.registry
    default = registry.default
    summaries = list(map(model_summary, registry.models.values()))
    return ModelList(
        models=summaries,
        default=default.name if default else None,
        may_show_records=request.scope[ACCESS] is Access.FULL,
    )


@router.get("/models/{name}")
def card(request: Request, model: ServedModel) -> ModelCard:
    """The model card, with its features."""
    return model_card(model, may_show_records=request.scope[ACCESS] is Access.FULL)


@router.get("/models/{name}/metrics")
@router.get("/metrics")
async def metrics(model: ServedModel) -> Metrics:
    """Cross-validation and hold-out scores."""
    return metrics_document(model.fitted, model.name, model.version)


@router.get("/models/{name}/drift")
@router.get("/drift")
def drift(service: TheService, model: ServedModel) -> Drift:
    """Recent records and their predictions, against the training data."""
    return service.drift.drift(model)
