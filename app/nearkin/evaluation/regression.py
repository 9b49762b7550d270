"""Scoring predicted values."""

import numpy as np
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from nearkin.arrays import Floats, Ints
from nearkin.evaluation.intervals import ratio_interval
from nearkin.evaluation.scores import (
    Histogram,
    Histogram2d,
    IntervalCoverage,
    Predictions,
    RegressionScores,
)
from nearkin.groups import group_count

_BINS = 20


def score_values(
    predictions: Predictions, truth: Floats, groups: Ints, *, training_mean: float, coverage: float
) -> RegressionScores:
    predicted = predictions.votes[:, 0]
    null = np.full(len(truth), training_mean)
    residual_counts, residual_edges = np.histogram(truth - predicted, _BINS)
    squares = (truth - predicted) ** 2
    unexplained = ratio_interval(squares, (truth - truth.mean()) ** 2, groups)
    mean_square = ratio_interval(squares, np.ones(len(truth)), groups)
    return RegressionScores(
        rows=len(truth),
        groups=group_count(groups),
        r2=_r2(truth, predicted),
        r2_interval=unexplained and [1 - end for end in reversed(unexplained)],
        mae=mean_absolute_error(truth, predicted),
        rmse=root_mean_squared_error(truth, predicted),
        rmse_interval=mean_square and np.sqrt(mean_square).tolist(),
        null_r2=_r2(truth, null),
        null_mae=mean_absolute_error(truth, null),
        null_rmse=root_mean_squared_error(truth, null),
        coverage=_interval_coverage(predictions, truth, coverage),
        actual_by_predicted=_actual_by_predicted(truth, predicted),
        residuals=Histogram(edges=residual_edges.tolist(), counts=residual_counts.tolist()),
    )


def _r2(truth: Floats, predicted: Floats) -> float | None:
    return float(r2_score(truth, predicted)) if truth.var() else None


def _interval_coverage(predictions: Predictions, truth: Floats, target: float) -> IntervalCoverage:
    low, high = predictions.bounds.T
    width = float(np.mean(high - low))
    return IntervalCoverage(
        target=target,
        measured=float(np.mean((low <= truth) & (truth <= high))),
        mean_width=width if np.isfinite(width) else None,
    )


def _actual_by_predicted(truth: Floats, predicted: Floats) -> Histogram2d:
    edges = np.histogram_bin_edges(np.concatenate([truth, predicted]), _BINS)
    counts, _, _ = np.histogram2d(truth, predicted, [edges, edges])
    return Histogram2d(edges=edges.tolist(), counts=counts.astype(int).tolist())
