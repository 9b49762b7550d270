"""The routes that describe the models being served."""

from dataclasses import dataclass

from fastapi import APIRouter

from nearkin.model.card import ModelCard, ModelSummary, model_card, model_summary
from nearkin.model.metrics import Metrics, metrics_document
from nearkin.server.api.dependencies import ServedModel, TheService

router = APIRouter()


@dataclass(frozen=True, kw_only=True)
class ModelList:
    """`default` names the model behind /predict."""

    models: list[ModelSummary]
    default: str | None


@router.get("/models")
async def models(service: TheService) -> ModelList:
    """List the models."""
    registry = service.registry
    default = registry.default
    summaries = list(map(model_summary, registry.models.values()))
    return ModelList(models=summaries, default=default.name if default else None)


@router.get("/models/{name}")
def card(model: ServedModel) -> ModelCard:
    """The model card, with its features."""
    return model_card(model)


@router.get("/models/{name}/metrics")
@router.get("/metrics")
async def metrics(model: ServedModel) -> Metrics:
    """Cross-validation and hold-out scores."""
    return metrics_document(model.fitted, model.name, model.version)
