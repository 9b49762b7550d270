"""A weight for each feature: diagonal neighbourhood components analysis on Manhattan distance.

Every row takes a soft vote of all the others, and the weights move to make those votes right. A prior
holds them near equal, so a feature must earn its weight.
"""

import math

import numpy as np
from scipy.optimize import minimize

from nearkin.arrays import Floats, Singles
from nearkin.jit import kernel
from nearkin.training.rows import Rows

_PRIOR = 5.0  # The precision of each log weight around the common one, and of that around the start.
_ITERATIONS = 15
_FORGIVENESS = 0.02  # Keeps one hopeless row from steering the weights.
_MAX_VOTERS = 3000
_MAX_QUERIES = 1000
_MAX_TERMS = 1e8  # Queries x voters x axes, in one step.


def equal_weights(varies: Floats) -> Floats:
    """Where the search starts: the sum of many gaps then has about the same spread as that of a few."""
    return varies * (3 / math.sqrt(max(varies.sum(), 1)))


def learn_weights(rows: Rows, numbers: int, start: Floats) -> Floats:
    """`rows.values` are bent points, in random order. An axis that starts at 0 stays there."""
    used = np.flatnonzero(start)
    if not len(used) or len(np.unique(rows.groups)) < 3:
        return start
    side = int((_MAX_TERMS / len(used)) ** 0.5)
    rows = rows.take(np.arange(min(len(rows), _MAX_VOTERS, 2 * side)))
    queries = min(len(rows), _MAX_QUERIES, int(_MAX_TERMS / len(used) / len(rows)))
    axes = np.ascontiguousarray(rows.values[:, used].T, np.float32)
    caps = np.where(used < numbers, 1e30, 1).astype(np.float32)  # Different categories are 1 apart.
    # A row never votes for itself or for its own group. Its duplicates do.
    barred = np.where(rows.groups[:queries, None] == rows.groups, np.float32(1e4), np.float32(0))
    errors = _ClassErrors(rows, queries) if rows.classes else _ValueErrors(rows, queries)
    root, pace = math.sqrt(len(used)), 20 / queries
    precisions = np.array([_PRIOR / len(used), *[_PRIOR] * len(used)])

    def weights_at(logs: Floats) -> Floats:
        return start[used] * np.exp(logs[1:] + float(logs[0]) / root)

    def loss_and_slope(logs: Floats) -> tuple[float, Floats]:
        weights = weights_at(logs)
        shares = _distances(axes, weights.astype(np.float32), caps, barred)
        np.subtract(shares.min(axis=1, keepdims=True), shares, out=shares)
        np.exp(np.maximum(shares, -40, out=shares), out=shares)
        shares /= shares.sum(axis=1, keepdims=True)
        loss, by_distance = errors(shares)
        slope = _slope(axes, caps, by_distance) * weights
        prior = precisions * logs
        # Per query, because the optimiser's first step is as long as the slope, and would overshoot.
        return (loss + float(prior @ logs) / 2) * pace, (np.concatenate([[slope.sum() / root], slope]) + prior) * pace

    best = minimize(
        loss_and_slope,
        np.zeros(len(used) + 1),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-4 * root, 3 * root)] + [(-6, 6)] * len(used),
        options={"maxiter": _ITERATIONS, "ftol": 1e-4},
    )
    weights = np.zeros(len(start))
    weights[used] = weights_at(best.x)
    return weights


class _ClassErrors:
    """The log loss of the soft votes, and its slope along each distance."""

    def __init__(self, rows: Rows, queries: int) -> None:
        self._agree = (rows.outcomes[:queries, None] == rows.outcomes).astype(np.float32)

    def __call__(self, shares: Singles) -> tuple[float, Singles]:
        right = np.einsum("ij,ij->i", shares, self._agree)[:, None]
        shares *= self._agree - right
        shares /= right + np.float32(_FORGIVENESS)
        return -float(np.log(right.astype(np.float64) + _FORGIVENESS).sum()), shares


class _ValueErrors:
    """The same for averages, under Gaussian noise of unknown size."""

    def __init__(self, rows: Rows, queries: int) -> None:
        self._values = standardised(rows.outcomes).astype(np.float32)
        self._queries = queries

    def __call__(self, shares: Singles) -> tuple[float, Singles]:
        predicted = shares @ self._values
        misses = predicted - self._values[: self._queries]
        noise = float(np.mean(misses.astype(np.float64) ** 2)) + 1e-4
        shares *= predicted[:, None] - self._values
        shares *= misses[:, None] / np.float32(noise)
        return self._queries / 2 * float(np.log(noise)), shares


def standardised(values: Floats) -> Floats:
    return (values - float(values.mean())) / (float(values.std()) or 1)


@kernel(fastmath=True)
def _distances(axes: Singles, weights: Singles, caps: Singles, barred: Singles) -> Singles:
    distances = barred.copy()
    for query in range(len(distances)):
        sums = distances[query]
        for axis in range(len(axes)):
            voters, value, weight, cap = axes[axis], axes[axis, query], weights[axis], caps[axis]
            for voter in range(len(voters)):
                sums[voter] += weight * min(abs(value - voters[voter]), cap)
    return distances


@kernel(fastmath=True)
def _slope(axes: Singles, caps: Singles, by_distance: Singles) -> Floats:
    slope = np.zeros(len(axes))
    for query in range(len(by_distance)):
        factors = by_distance[query]
        for axis in range(len(axes)):
            voters, value, cap, total = axes[axis], axes[axis, query], caps[axis], np.float32(0)
            for voter in range(len(voters)):
                total += factors[voter] * min(abs(value - voters[voter]), cap)
            slope[axis] += total
    return slope
