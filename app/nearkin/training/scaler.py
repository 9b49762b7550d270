"""Fitting the scaler and PCA.

These are our own because scikit-learn's overflow on extreme units, and treat a column with a tiny
spread as constant.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from nearkin.arrays import Floats
from nearkin.metric.scaler import Scaler
from nearkin.training.rows import Rows

# Two standardised values differ by this much, as a root mean square. So do two categories.
_SCALED_MISMATCH = 2**0.5
_PCA_CELLS = 20_000_000


class _Summary(NamedTuple):
    fill: float
    mean: float  # With `fill` in each gap, as is the spread.
    spread: float


def fit_scaler(rows: Rows, *, scale: bool, pca: int | None) -> tuple[Scaler, Floats]:
    """Also gives each feature's median, or its commonest category."""
    order = rows.feature_order
    numeric = order[rows.levels[order] == 0]
    categorical = order[rows.levels[order] > 0]
    fill, mean, spread = np.array(list(map(_summarise, rows.values.T, rows.levels))).T
    varies = spread > 0
    if scale:
        factor = np.divide(1, spread, out=np.zeros(len(spread)), where=varies)
    else:
        factor = varies.astype(np.float64)
    centre = mean if scale or pca else np.zeros(len(mean))
    scaler = Scaler(
        numeric=numeric,
        categorical=categorical,
        centre=centre[numeric],
        factor=factor[numeric],
        components=np.empty((0, len(numeric))),
        mismatch=varies[categorical] * (_SCALED_MISMATCH if scale else 1.0),
    )
    if not pca:
        return scaler, fill.copy()
    sample = rows.sample(_PCA_CELLS // len(order), seed=0)
    filled = np.where(np.isnan(sample.values), fill, sample.values)
    points = scaler.transform(filled)[:, : len(numeric)]
    return replace(scaler, components=_principal_components(points, pca)), fill.copy()


def _summarise(column: Floats, levels: int) -> _Summary:
    measured = column[~np.isnan(column)]
    if not len(measured):
        return _Summary(0.0, 0.0, 0.0)
    low = float(measured.min())
    high = float(measured.max())
    if low == high:
        return _Summary(low, low, 0.0)
    if levels:
        return _Summary(float(np.bincount(measured.astype(int)).argmax()), 0.0, 1.0)
    # In units of a power of two near the largest value, squares neither overflow nor vanish.
    _, exponent = np.frexp(max(-low, high))
    unit = 2.0 ** max(int(exponent) - 1, -1000)
    measured /= unit
    median = float(np.median(measured))
    filled = np.concatenate([measured, np.full(len(column) - len(measured), median)])
    spread = max(float(filled.std()) * unit, 1e-300)
    return _Summary(median * unit, float(filled.mean()) * unit, spread)


def _principal_components(points: Floats, count: int) -> Floats:
    """A small fold may span fewer directions than were asked for. The rest stay zero."""
    components = np.zeros((count, points.shape[1]))
    if points.any():
        fitted = PCA(min(count, *points.shape), random_state=0).fit(points)
        spanned = fitted.components_[fitted.explained_variance_ratio_ > 1e-20]
        components[: len(spanned)] = spanned
    return components
