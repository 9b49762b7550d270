"""Calibrating prediction sets, intervals and the outlier warning on rows that were held out."""

import math
from dataclasses import replace

import numpy as np

from nearkin.arrays import Floats
from nearkin.groups import group_count
from nearkin.model.conformal import Calibration, thinned
from nearkin.model.predictor import Estimates
from nearkin.training.rows import Rows

_OUTLIER_QUANTILE = 0.995
_MOSTLY_COMPLETE = 0.9
_FEWEST_COMPLETE = 20  # Rows of a class, to say anything about complete records apart.


def uncalibrated(rows: Rows, coverage: float) -> Calibration:
    """It rules nothing out."""
    no_scores = [np.empty(0)] * max(rows.classes, 1)
    if rows.classes:
        return Calibration(coverage=coverage, scores=no_scores)
    lowest = 0.0 if rows.outcomes.min() >= 0 else -np.inf
    return Calibration(coverage=coverage, scores=no_scores, typical_error=1, lowest_outcome=lowest)


def calibrate(
    calibration: Calibration, rows: Rows, held_out: Estimates, own: Estimates | None = None
) -> Calibration:
    """Add scores to an `uncalibrated` one. Each class gets as many as it has groups.

    `own` are the saved model's estimates for the same rows. Where many records are equal, the
    folds scatter their one score about a threshold, and the saved model's may fall just below it.
    So no score is taken higher than the saved model's of that rank. Elsewhere its own rows flatter
    it, and this changes nothing.
    """
    fit, scatter = held_out.fit(rows.outcomes)
    if not rows.classes and len(rows):
        calibration = replace(calibration, typical_error=float(-fit.mean()) or 1.0)
    scores = calibration.score(fit, scatter)
    own_scores = scores if own is None else calibration.score(*own.fit(rows.outcomes))
    is_complete = ~np.isnan(rows.values).any(axis=1)
    class_of_row = rows.class_of_row

    by_class = []
    for each in range(max(rows.classes, 1)):
        members = class_of_row == each
        # A few rows with gaps must not widen the sets of all others. Gaps widen their own.
        if (members & is_complete).sum() >= _MOSTLY_COMPLETE * members.sum():
            members &= is_complete
        pools = [scores[members], own_scores[members]]
        # Where gaps are evidence, the complete records of a class can be its hardest.
        if (members & is_complete).sum() >= _FEWEST_COMPLETE:
            pools.append(scores[members & is_complete])
        size = group_count(rows.groups[members])
        by_class.append(np.min([thinned(pool, size) for pool in pools], axis=0))
    return replace(calibration, scores=by_class)


def outlier_threshold(scores: Floats) -> float:
    margin = 1 + 2 / math.sqrt(len(scores))  # Few rows show little of the tail.
    return float(np.quantile(scores, _OUTLIER_QUANTILE)) * margin
