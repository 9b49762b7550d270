"""Fitting a model again on other records, with the settings that it chose."""

from dataclasses import replace

from nearkin.model.fitted import Fitted
from nearkin.parallel import Workers
from nearkin.schema.dataset import Dataset
from nearkin.training.config import TrainingConfig
from nearkin.training.progress import Progress
from nearkin.training.train import train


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
