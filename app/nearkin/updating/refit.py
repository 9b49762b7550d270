"""Fitting a model again on other records, with the settings that it chose."""

from contextlib import suppress
from dataclasses import replace

from nearkin.errors import ThresholdError
from nearkin.model.fitted import Fitted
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
    settings = earlier.settings
    with suppress(ThresholdError):
        return refit(earlier, dataset, workers, progress)

    def refit_for(sensitivity: float | None, outcome: str) -> Fitted:
        lowered = replace(settings, sensitivity=sensitivity, cost=None)
        fitted = refit(replace(earlier, settings=lowered), dataset, workers, progress)
        lost = "The rows that are left cannot give the earlier threshold"
        return fitted.with_note(f"{lost}, so the model now {outcome}.")

    for sensitivity in _LOWER_SENSITIVITIES:
        if sensitivity < (settings.sensitivity or 0):
            with suppress(ThresholdError):
                return refit_for(sensitivity, f"aims at a sensitivity of {sensitivity:g}")
    return refit_for(None, "has no threshold")
