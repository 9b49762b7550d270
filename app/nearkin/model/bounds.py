"""From estimates to prediction sets or intervals, which widen as far as the record leaves doubt."""

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.evaluation.scores import Predictions
from nearkin.model.conformal import Calibration, prediction_sets
from nearkin.model.predictor import Estimates


def bounded(estimates: Estimates, calibration: Calibration, thresholds: Floats) -> Predictions:
    """As for records that are like the held-out ones."""
    votes, winners = estimates.votes, estimates.winners
    if estimates.is_regression:
        intervals = calibration.intervals(votes, estimates.scatter, thresholds)
        return Predictions(votes, winners, intervals)
    if calibration.operating_point:
        winners = calibration.operating_point.winners(votes)
    return Predictions(votes, winners, prediction_sets(estimates.conformity, winners, thresholds))


def widen_for_gaps(
    predictions: Predictions,
    calibration: Calibration,
    coverage: float,
    *,
    gaps: Flags,
    accidental: Estimates,
) -> None:
    """Take in all that a record's bounds would hold if its gaps were there by accident."""
    rows = np.flatnonzero(gaps.any(axis=1))
    if not len(rows) or calibration.gaps is None:
        return
    lost = accidental.information_lost[rows]
    thresholds = calibration.gaps.thresholds(coverage, gaps[rows], lost)
    bounds = predictions.bounds
    if accidental.is_regression:
        wider = calibration.intervals(accidental.votes[rows], accidental.scatter[rows], thresholds)
        bounds[rows, 0] = np.minimum(bounds[rows, 0], wider[:, 0])
        bounds[rows, 1] = np.maximum(bounds[rows, 1], wider[:, 1])
    else:
        bounds[rows] = np.logical_or(bounds[rows], accidental.conformity[rows] >= thresholds)


def rule_out_nothing(predictions: Predictions, calibration: Calibration, rows: Ints) -> None:
    """For records so far from the training data that no held-out row speaks for them."""
    has_sets = predictions.bounds.dtype == bool
    predictions.bounds[rows] = True if has_sets else (calibration.lowest_outcome, np.inf)
