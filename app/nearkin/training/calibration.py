"""Calibrating prediction sets, intervals and the far-from-training warning on unseen rows."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.conformal import Calibration
from nearkin.model.predictor import Estimates, join

_FAR_QUANTILE = 0.995


def calibrate(parts: list[Estimates], outcomes: Floats, classes: int, coverage: float) -> Calibration:
    if not parts:
        return Calibration(coverage, [np.empty(0)] * max(classes, 1), typical_error=1.0)
    estimates = join(parts)
    far = float(np.quantile(estimates.remoteness, _FAR_QUANTILE)) * (1 + 2 / len(outcomes) ** 0.5)
    if classes:
        scores = [np.sort(estimates.evidence[outcomes == label, label]) for label in range(classes)]
        return Calibration(coverage, scores, far=far)
    errors = np.abs(estimates.votes[:, 0] - outcomes)
    least = 0.0 if outcomes.min() >= 0 else -np.inf
    typical = float(errors.mean()) or 1.0
    return Calibration(coverage, [np.sort(-errors / (estimates.evidence[:, 0] + typical))], typical, least, far)
