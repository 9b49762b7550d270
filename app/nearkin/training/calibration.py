"""Calibrating prediction sets, intervals and the outlier warning on rows that were held out."""

import math

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.conformal import Calibration
from nearkin.model.predictor import Estimates, concatenate

_OUTLIER_QUANTILE = 0.995


def calibrate(parts: list[Estimates], truth: Floats, classes: int, coverage: float) -> Calibration:
    if not parts:
        no_scores = [np.empty(0)] * max(classes, 1)
        return Calibration(coverage=coverage, scores=no_scores, typical_error=1.0)
    estimates = concatenate(parts)
    if classes:
        own_scores = [estimates.conformity[truth == label, label] for label in range(classes)]
        return Calibration(coverage=coverage, scores=list(map(np.sort, own_scores)))
    errors = np.abs(estimates.votes[:, 0] - truth)
    typical_error = float(errors.mean()) or 1.0
    normalised = errors / (estimates.scatter[:, 0] + typical_error)
    return Calibration(
        coverage=coverage,
        scores=[np.sort(-normalised)],
        typical_error=typical_error,
        lowest_outcome=0.0 if truth.min() >= 0 else -np.inf,
    )


def outlier_threshold(parts: list[Estimates]) -> float:
    if not parts:
        return math.inf
    scores = concatenate(parts).outlier_scores
    margin = 1 + 2 / math.sqrt(len(scores))  # Few rows show little of the tail.
    return float(np.quantile(scores, _OUTLIER_QUANTILE)) * margin
