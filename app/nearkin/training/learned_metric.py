"""Fitting the learned metric: its quantile transform, feature weights and auxiliary model."""

import math
from dataclasses import replace

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.training.auxiliary_model import fit_auxiliary_model
from nearkin.training.feature_weights import equal_weights, learn_weights, standardised
from nearkin.training.quantile_transform import fit_quantile_transform
from nearkin.training.rows import Rows

_MAX_ROWS = 20_000
_MAX_CELLS = 10_000_000
_MAX_LOGIT_AXES = 32
_LEAST_NOISE = 0.05  # In standard deviations of the outcome.


def fit_learned_metric(
    rows: Rows, imputer: Imputer, scaler: Scaler, *, weigh_features: bool, seed: int
) -> LearnedMetric:
    width = max(rows.values.shape[1], rows.classes)
    rows = rows.sample(min(_MAX_ROWS, _MAX_CELLS // width), seed)
    rows = rows.take(np.random.default_rng(seed).permutation(len(rows)))
    numeric_axes = scaler.numeric_axes
    scaled = scaler.transform(imputer.impute(rows.values).values)
    quantile_transform = fit_quantile_transform(scaled[:, :numeric_axes])
    rows = replace(rows, values=quantile_transform.transform(scaled))

    varies = np.ptp(rows.values, axis=0) > 0
    weights = equal_weights(varies.astype(np.float64))
    if weigh_features:
        weights = learn_weights(rows, numeric_axes, weights)
    levels = rows.levels[scaler.categorical]
    auxiliary_model = fit_auxiliary_model(rows, numeric_axes, levels, weights)

    if rows.classes == 2:
        projection = np.array([[-1.0], [1.0]])  # The log odds.
    elif 0 < rows.classes <= _MAX_LOGIT_AXES:
        projection = np.eye(rows.classes) * math.sqrt(2 / rows.classes)
    else:
        projection = _fitted_projection(auxiliary_model.logits(rows.values), rows)
    return LearnedMetric(
        quantile_transform=quantile_transform,
        feature_weights=weights,
        auxiliary_model=auxiliary_model,
        projection=projection,
    )


def _fitted_projection(logits: Floats, rows: Rows) -> Floats:
    """For regression, into units of the noise. For many classes, onto principal components."""
    if not rows.classes:
        noise = float((logits[:, 0] - standardised(rows.outcomes)).std())
        return np.array([[1 / max(noise, _LEAST_NOISE)]])
    _, eigenvectors = np.linalg.eigh(np.cov(logits.T))
    largest: Floats = np.ascontiguousarray(eigenvectors[:, -_MAX_LOGIT_AXES:])
    return largest * math.sqrt(2 / _MAX_LOGIT_AXES)
