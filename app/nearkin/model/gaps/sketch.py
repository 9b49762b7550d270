"""Sketching the logits in the imputer's columns, so that it can tell what a gap takes away."""

from dataclasses import replace

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.model.gaps.factor_model import principal_axes, sample_rows, standard_columns

_DIRECTIONS = 3
# Curvature is measured for the heaviest features. Each takes a pass over every feature.
_CURVED_FEATURES, _CURVATURE_WORK = 32, 6400
_CURVATURE_ROWS = 128


def with_sketch(
    imputer: Imputer,
    values: Floats,
    outcomes: Floats,
    *,
    classes: int,
    scaler: Scaler,
    learned: LearnedMetric | None,
) -> Imputer:
    """Without an auxiliary model, the outcomes stand in for its logits."""
    rows = sample_rows(values)
    values = imputer.impute(values[rows]).values
    if learned is not None:
        logits = learned.logits(scaler.transform(values))
    elif classes:
        logits = np.eye(classes)[outcomes[rows].astype(int)]
    else:
        logits = outcomes[rows, None] / (np.abs(outcomes).max() or 1)
    centred = logits - logits.mean(axis=0)
    slopes = _ridge(standard_columns(imputer, values), centred)
    imputer = replace(
        imputer,
        slopes=slopes,
        directions=_directions(slopes),
        total_variance=float(centred.var(axis=0).sum()) or 1.0,
        bias=np.zeros(slopes.shape[1]),
    )
    if learned is None:
        return imputer
    imputer = replace(imputer, curvature=_curvature(imputer, values, scaler, learned))
    usual = logits.mean(axis=0)
    if classes:
        usual = np.log(np.bincount(outcomes.astype(int), minlength=classes) + 0.5)
        usual -= usual.mean()
    return replace(imputer, bias=_bias(imputer, usual, scaler, learned))


def _bias(imputer: Imputer, usual: Floats, scaler: Scaler, learned: LearnedMetric) -> Floats:
    """With it, a record that is all gaps gets the `usual` logits."""
    blank = imputer.impute(np.full((1, len(imputer.fill)), np.nan))
    logits = learned.logits(scaler.transform(blank.values)) + blank.shifts
    wanted = usual * imputer.flattening(blank.lost_variance)
    lost = float(blank.lost_variance[0])
    bias: Floats = (wanted - logits[0]) / lost if lost > 1e-12 else np.zeros(len(usual))
    return bias


def _ridge(inputs: Floats, outputs: Floats) -> Floats:
    """(input, output), by whichever of the two equal forms has the smaller matrix."""
    rows, width = inputs.shape
    if width <= rows:
        slopes = np.linalg.solve(inputs.T @ inputs + np.eye(width), inputs.T @ outputs)
    else:
        slopes = inputs.T @ np.linalg.solve(inputs @ inputs.T + np.eye(rows), outputs)
    return np.ascontiguousarray(slopes, np.float64)


def _directions(slopes: Floats) -> Floats:
    """A few functions whose variances add up to about the sum of all the logits'."""
    directions = principal_axes(slopes.T, min(_DIRECTIONS, max(1, slopes.shape[1] - 1))).T
    kept = (directions**2).sum()
    scale = np.sqrt((slopes**2).sum() / kept) if kept else 1
    return np.ascontiguousarray(directions * scale)


def _curvature(imputer: Imputer, values: Floats, scaler: Scaler, learned: LearnedMetric) -> Floats:
    """By feature: how far its gap really moves the logits, less what the slopes foresee."""
    values = values[:: max(1, len(values) // _CURVATURE_ROWS)]
    logits = learned.logits(scaler.transform(values))
    curvature = np.zeros(values.shape[1])
    for feature in _heaviest(scaler, learned):
        gapped = values.copy()
        gapped[:, feature] = np.nan
        imputed = imputer.impute(gapped)
        moves = learned.logits(scaler.transform(imputed.values)) + imputed.shifts - logits
        measured = (moves**2).sum(axis=1).mean()
        curvature[feature] = max(0, measured - imputed.lost_variance.mean())
    return curvature


def _heaviest(scaler: Scaler, learned: LearnedMetric) -> Ints:
    features = np.concatenate([scaler.numeric, scaler.categorical])
    if not len(scaler.components):  # After PCA the weights are no longer by feature.
        features = features[np.argsort(-learned.feature_weights, kind="stable")]
    return features[: min(_CURVED_FEATURES, 1 + _CURVATURE_WORK // max(1, len(features)))]
