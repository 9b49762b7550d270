"""Fitting a model again on other records, with the settings that it chose."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from nearkin.errors import ThresholdError
from nearkin.model.fitted import Fitted, TrainingSettings
from nearkin.parallel import Workers
from nearkin.schema.dataset import Dataset
from nearkin.training.config import TrainingConfig
from nearkin.training.progress import Progress
from nearkin.training.train import train

_LOWER_SENSITIVITIES = 0.98, 0.95, 0.9, 0.8, 0.5


def refit(earlier: Fitted, dataset: Dataset, workers: Workers, progress: Progress) -> Fitted:
    settings = earlier.settings
    rule = earlier.rule
    config = TrainingConfig(
        ks=(min(rule.k, len(dataset)),),
        distances=(earlier.encoder.distance,),
        weightings=(rule.weighting,),
        strengths=(earlier.encoder.strength,),
        reliances=(rule.reliance,) if rule.reliance else (),  # Format 1 had none to choose.
        scale=settings.scale,
        pca=settings.pca,
        seed=settings.seed,
        coverage=earlier.calibration.coverage,
        positive=settings.positive if settings.positive in (dataset.target.labels or ()) else None,
        sensitivity=settings.sensitivity,
        cost=settings.cost,
    )
    # The earlier notes were about the earlier rows.
    dataset = replace(dataset, provenance=replace(dataset.provenance, notes=()))
    return train(dataset, config, workers, progress)


def refit_after_erasure(
    earlier: Fitted, dataset: Dataset, workers: Workers, progress: Progress
) -> Fitted:
    """An erasure is owed, so a threshold that can no longer be set gives way."""
    for sensitivity, cost in _aims(earlier.settings):
        settings = replace(earlier.settings, sensitivity=sensitivity, cost=cost)
        with suppress(ThresholdError):
            fitted = refit(replace(earlier, settings=settings), dataset, workers, progress)
            break
    if settings == earlier.settings:
        return fitted
    now = f"aims at a sensitivity of {sensitivity:g}" if sensitivity else "has no threshold"
    note = f"The rows that are left cannot give the earlier threshold, so the model now {now}."
    provenance = fitted.dataset.provenance
    provenance = replace(provenance, notes=(*provenance.notes, note))
    return replace(fitted, dataset=replace(fitted.dataset, provenance=provenance))


def _aims(settings: TrainingSettings) -> Iterator[tuple[float | None, float | None]]:
    """Sensitivity and cost, from the model's own down to none, which always can be met."""
    yield settings.sensitivity, settings.cost
    for sensitivity in _LOWER_SENSITIVITIES:
        if sensitivity < (settings.sensitivity or 0):
            yield sensitivity, None
    yield None, None
