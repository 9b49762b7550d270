"""Fitting the imputer, the scaler and PCA."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.scaler import Scaler
from nearkin.training.rows import Rows

# Two standardised values differ by this much, as a root mean square. Two categories are as far apart.
_SCALED_MISMATCH = 2**0.5
_PCA_CELLS = 20_000_000


def fit_scaler(rows: Rows, scale: bool, pca: int | None) -> Scaler:
    order = rows.feature_order
    numeric, categorical = order[rows.levels[order] == 0], order[rows.levels[order] > 0]
    fill, centre, spread = np.array([_summary(*pair) for pair in zip(rows.values.T, rows.levels, strict=True)]).T
    varies = spread > 0
    if scale:
        factor = np.divide(1, spread, out=np.zeros(len(spread)), where=varies)
    else:
        factor, centre = varies.astype(np.float64), centre * bool(pca)

    def scaler(components: Floats) -> Scaler:
        mismatch = varies[categorical] * (_SCALED_MISMATCH if scale else 1.0)
        return Scaler(numeric, categorical, fill.copy(), centre[numeric], factor[numeric], components, mismatch)

    plain = scaler(np.empty((0, len(numeric))))
    if not pca:
        return plain
    from sklearn.decomposition import PCA

    points = plain.transform(rows.sample(_PCA_CELLS // len(order), 0).values)[:, : len(numeric)]
    components = np.zeros((pca, len(numeric)))
    # A small fold may span fewer directions than were asked for. The rest would be rounding noise.
    if points.any():
        fitted = PCA(min(pca, *points.shape), random_state=0).fit(points)
        real = fitted.components_[fitted.explained_variance_ratio_ > 1e-20]
        components[: len(real)] = real
    return scaler(components)


def _summary(column: Floats, levels: int) -> tuple[float, float, float]:
    """The stand-in for a missing value, then the mean and the standard deviation with it in place."""
    missing = np.isnan(column)
    measured = column[~missing]
    if not len(measured):
        return 0.0, 0.0, 0.0
    low, high = float(measured.min()), float(measured.max())
    if low == high:
        return low, low, 0.0
    if levels:
        return float(np.bincount(measured.astype(int)).argmax()), 0.0, 1.0
    # In units of a power of two near the largest value, so that squares neither overflow nor vanish.
    unit = 2.0 ** max(np.frexp(max(-low, high))[1].item() - 1, -1000)
    measured /= unit
    median = float(np.median(measured))
    filled = np.concatenate([measured, np.full(len(column) - len(measured), median)])
    return median * unit, float(filled.mean()) * unit, max(float(filled.std()) * unit, 1e-300)
