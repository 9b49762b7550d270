"""The cross-validation part of the /metrics document."""

from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.evaluation.validation import (
    AccuracyAtK,
    ClassificationCandidate,
    ClassificationCv,
    RegressionCandidate,
    RegressionCv,
    RmseAtK,
)
from nearkin.training.candidates import GridPoint
from nearkin.training.selection import Selection


def classification_cv(selection: Selection, roc_auc: float | None) -> ClassificationCv:
    accuracy = _per_row(selection, selection.hits)
    brier = _per_row(selection, selection.losses)

    def at(point: GridPoint) -> AccuracyAtK:
        return AccuracyAtK(
            k=selection.grid.choice(point).rule.k,
            accuracy=float(accuracy[point].mean()),
            brier=float(brier[point].mean()),
            std=float(accuracy[point].std()),
        )

    return ClassificationCv(
        score="accuracy",
        **_summary(selection, accuracy),
        by_k=list(map(at, _along_k(selection))),
        candidates=[
            ClassificationCandidate(**_settings(selection, point), **vars(at(point)))
            for point in _candidates(selection)
        ],
        roc_auc=roc_auc,
    )


def regression_cv(selection: Selection) -> RegressionCv:
    rmse = np.sqrt(_per_row(selection, selection.losses))

    def at(point: GridPoint) -> RmseAtK:
        k = selection.grid.choice(point).rule.k
        return RmseAtK(k=k, rmse=float(rmse[point].mean()), std=float(rmse[point].std()))

    return RegressionCv(
        score="rmse",
        **_summary(selection, rmse),
        by_k=list(map(at, _along_k(selection))),
        candidates=[
            RegressionCandidate(**_settings(selection, point), **vars(at(point)))
            for point in _candidates(selection)
        ],
    )


def _per_row(selection: Selection, sums: Floats) -> Floats:
    """As (metric, weighting, reliance, k, fold)."""
    means: Floats = np.moveaxis(sums, 0, -1) / selection.sizes
    return means


def _summary(selection: Selection, scores: Floats) -> dict[str, Any]:
    by_fold = scores[selection.best]
    return {
        "scores": by_fold.tolist(),
        "mean": float(by_fold.mean()),
        "std": float(by_fold.std()),
        "folds": len(selection.folds),
        "repeats": 1,
        "rows": int(selection.sizes.sum()),
    }


def _along_k(selection: Selection) -> list[GridPoint]:
    metric, weighting, reliance, _ = selection.best
    return [(metric, weighting, reliance, k) for k in range(len(selection.grid.ks))]


def _candidates(selection: Selection) -> list[GridPoint]:
    """Each metric and weighting at its best reliance and k, but the winner at the chosen ones."""
    losses = selection.losses.sum(axis=0)
    points = []
    for metric, weighting in np.ndindex(losses.shape[:2]):
        reliance, k = divmod(int(losses[metric, weighting].argmin()), losses.shape[3])
        is_winner = (metric, weighting) == selection.best[:2]
        points.append(selection.best if is_winner else (metric, weighting, reliance, k))
    return points


def _settings(selection: Selection, point: GridPoint) -> dict[str, Any]:
    choice = selection.grid.choice(point)
    return {
        "distance": choice.metric.distance,
        "strength": choice.metric.strength,
        "weights": choice.rule.weighting,
        "chosen": point == selection.best,
    }
