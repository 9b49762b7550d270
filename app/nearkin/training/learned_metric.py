"""Fitting the guide: the bends, the feature weights, and the smooth model that gives the leanings."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from nearkin.arrays import Floats, Ints
from nearkin.metric.learned import Guide, bend, closeness
from nearkin.metric.scaler import Scaler
from nearkin.training.feature_weights import equal_weights, learn_weights, standardised
from nearkin.training.rows import Rows

_SEGMENTS = 12
_RANK_SHARE = 0.5
_MAX_ROWS = 20_000
_MAX_CELLS = 10_000_000
_LANDMARKS = (64, 256)  # For small tables, and for large ones.
_MAX_EXTRA_AXES = 32
# Prior standard deviations of the coefficients.
_NUMBER_PRIOR, _LEVEL_PRIOR, _LANDMARK_PRIOR = 0.35, 0.5, 1.5


def fit_guide(rows: Rows, scaler: Scaler, weigh_features: bool, seed: int) -> Guide:
    rows = rows.sample(min(_MAX_ROWS, _MAX_CELLS // max(rows.values.shape[1], rows.classes)), seed)
    rows = rows.take(np.random.default_rng(seed).permutation(len(rows)))
    scaled, numbers = scaler.transform(rows.values), scaler.numbers
    line, bends = _fit_bends(scaled[:, :numbers])
    bent = bend(scaled, line, bends)
    weights = equal_weights((np.ptp(bent, axis=0) > 0).astype(np.float64))
    if weigh_features:
        weights = learn_weights(replace(rows, values=bent), numbers, weights)

    levels = rows.levels[scaler.categorical]
    level_starts = np.cumsum(levels) - levels
    landmarks = np.ascontiguousarray(bent[: np.clip(len(rows) // 16, *_LANDMARKS)].T)
    reach = _reach(bent, numbers, weights)
    # Whitening makes the ridge on the landmarks a penalty on roughness.
    sizes, directions = np.linalg.eigh(closeness(np.ascontiguousarray(landmarks.T), numbers, landmarks, reach))
    whiten = directions[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]) * _LANDMARK_PRIOR
    dense = np.hstack([bent[:, :numbers] * _NUMBER_PRIOR, closeness(bent, numbers, landmarks, reach) @ whiten])
    one_hot = _one_hot(bent[:, numbers:].astype(np.int64) + level_starts, int(levels.sum()))

    on_dense, on_levels, intercept, leanings = _fit_smooth_model(dense, one_hot, rows)
    return Guide(
        line=line,
        bends=bends,
        weights=weights,
        landmarks=landmarks,
        reach=reach,
        on_numbers=np.ascontiguousarray(on_dense[:numbers].T) * _NUMBER_PRIOR,
        on_landmarks=np.ascontiguousarray((whiten @ on_dense[numbers:]).T),
        on_levels=np.vstack([on_levels * _LEVEL_PRIOR, intercept]),
        level_starts=level_starts,
        mixing=_mixing(leanings, rows),
    )


def _fit_bends(numbers: Floats) -> tuple[Floats, Floats]:
    """Each axis becomes a blend of its standard score and its standardised rank."""
    ordered = np.sort(numbers, axis=0)
    knots = ordered[np.linspace(0, len(ordered) - 1, _SEGMENTS + 1).round().astype(int)]
    ranks = np.array([(ordered < knot).sum(axis=0) + (ordered <= knot).sum(axis=0) for knot in knots])
    widths = np.diff(knots, axis=0)
    bends = np.stack([knots[:-1], widths, _ratio(np.diff(ranks, axis=0), widths)], axis=1)
    line = np.zeros((2, numbers.shape[1]))
    numbers = np.ascontiguousarray(numbers)
    bends[:, 2] *= _ratio(_RANK_SHARE, bend(numbers, line, bends).std(axis=0))
    line[0] = _ratio(1 - _RANK_SHARE, numbers.std(axis=0) * (widths.sum(axis=0) > 0))
    blend = bend(numbers, line, bends)
    factor = _ratio(1, blend.std(axis=0))
    bends[:, 2] *= factor
    return np.array([line[0], -blend.mean(axis=0)]) * factor, bends


def _ratio(above: Floats | float, below: Floats) -> Floats:
    ratio: Floats = np.divide(above, below, out=np.zeros(below.shape), where=below > 1e-150)
    return ratio


def _reach(bent: Floats, numbers: int, weights: Floats) -> Floats:
    """Axis weights under which two random points are at a squared distance of 1, on average."""
    reach = weights.copy()
    reach[numbers:] *= 4  # Like two values of a balanced yes-or-no number.
    differ = [1 - ((np.bincount(codes.astype(int)) / len(bent)) ** 2).sum() for codes in bent.T[numbers:]]
    return reach / (float(reach @ np.concatenate([np.full(numbers, 2.0), differ])) or 1)


def _one_hot(columns: Ints, width: int) -> sparse.csr_array:
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return sparse.csr_array((np.full(columns.size, _LEVEL_PRIOR), columns.ravel(), starts), (len(columns), width))


def _fit_smooth_model(dense: Floats, one_hot: sparse.csr_array, rows: Rows) -> tuple[Floats, Floats, Floats, Floats]:
    """Ridge-penalised logistic or linear regression: both sets of coefficients, intercept and fitted values."""
    wanted = rows.outcomes[:, None] == np.arange(rows.classes) if rows.classes else standardised(rows.outcomes)[:, None]
    means = dense.mean(axis=0)
    design = np.hstack([dense - means, np.ones((len(dense), 1))])
    by_level, split = one_hot.T.tocsr(), design.shape[1]
    penalty = np.ones((split + one_hot.shape[1], 1))
    penalty[split - 1] = 0.01
    # Steps in units of each coefficient's curvature converge several times sooner.
    squares = np.concatenate([(design**2).sum(axis=0), by_level.sum(axis=1) * _LEVEL_PRIOR])[:, None]
    unit = (squares * (0.05 if rows.classes else 1) + 1) ** -0.5

    def predict(coefficients: Floats) -> Floats:
        fitted: Floats = design @ coefficients[:split]
        return fitted + one_hot @ coefficients[split:] if one_hot.nnz else fitted

    def loss_and_slope(steps: Floats) -> tuple[float, Floats]:
        coefficients = steps.reshape(len(unit), -1) * unit
        fitted = predict(coefficients)
        if rows.classes:
            fitted -= fitted.max(axis=1, keepdims=True)
            odds = np.exp(fitted)
            totals = odds.sum(axis=1, keepdims=True)
            loss, misses = np.log(totals).sum() - (fitted * wanted).sum(), odds / totals - wanted
        else:
            misses = fitted - wanted
            loss = (misses**2).sum() / 2
        slope = penalty * coefficients
        loss += (slope * coefficients).sum() / 2
        slope[:split] += design.T @ misses
        if one_hot.nnz:
            slope[split:] += by_level @ misses
        return loss, (slope * unit).ravel()

    start = np.zeros(len(unit) * wanted.shape[1])
    best = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6})
    coefficients = best.x.reshape(len(unit), -1) * unit
    on_dense = coefficients[: split - 1]
    return on_dense, coefficients[split:], coefficients[split - 1] - means @ on_dense, predict(coefficients)


def _mixing(leanings: Floats, rows: Rows) -> Floats:
    """From leanings to extra axes, in units of evidence: logits, or standard deviations of the noise."""
    if not rows.classes:
        return np.array([[1 / max(float((leanings[:, 0] - standardised(rows.outcomes)).std()), 0.05)]])
    if rows.classes == 2:
        return np.array([[-1.0], [1.0]])
    mixing = np.eye(rows.classes)
    if rows.classes > _MAX_EXTRA_AXES:
        mixing = np.ascontiguousarray(np.linalg.eigh(np.cov(leanings.T))[1][:, -_MAX_EXTRA_AXES:])
    return mixing * math.sqrt(2 / mixing.shape[1])
