"""A weight for each feature: diagonal neighbourhood components analysis on Manhattan distance.

Every query row takes a soft vote of the others, each with a share proportional to exp(-distance),
and the weights move to make those votes right (Goldberger, Roweis, Hinton and Salakhutdinov,
2004). A Gaussian prior on their logarithms holds them near equal, so a feature must earn its own.
"""

import math

import numpy as np
from scipy.optimize import minimize

from nearkin.arrays import Floats, Ints, Singles
from nearkin.groups import group_count
from nearkin.jit import kernel
from nearkin.training.rows import Rows

_PRIOR_PRECISION = 5.0  # Of each log weight around the common one, and of that around the start.
_ITERATIONS = 15
_LIKELIHOOD_FLOOR = 0.02  # Keeps one hopeless row from steering the weights.
_MAX_VOTERS = 1200
_MAX_QUERIES = 700
_MAX_TERMS = 1e8  # Queries x voters x axes, in one step.
_BARRED = np.float32(1e4)  # A distance at which a row gets no share.


def equal_weights(varies: Floats) -> Floats:
    """Where the search starts. A sum of many differences then spreads as much as one of a few."""
    return varies * (3 / math.sqrt(max(varies.sum(), 1)))


def learn_weights(rows: Rows, numeric_axes: int, start: Floats) -> Floats:
    """`rows.values` are transformed points, in random order. An axis that starts at 0 stays so."""
    used = np.flatnonzero(start)
    if not len(used) or group_count(rows.groups) < 3:
        return start
    objective = _Objective(rows, used, numeric_axes, start[used])
    root = math.sqrt(len(used))
    best = minimize(
        objective,
        np.zeros(len(used) + 1),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-4 * root, 3 * root)] + [(-6, 6)] * len(used),
        options={"maxiter": _ITERATIONS, "ftol": 1e-4},
    )
    weights = np.zeros(len(start))
    weights[used] = objective.weights(best.x)
    return weights


class _Objective:
    """The loss and its gradient. The parameters are a common log weight, then each axis's own."""

    def __init__(self, rows: Rows, used: Ints, numeric_axes: int, start: Floats) -> None:
        side = int(math.sqrt(_MAX_TERMS / len(used)))
        voters = min(len(rows), _MAX_VOTERS, 2 * side)
        queries = min(voters, _MAX_QUERIES, int(_MAX_TERMS / len(used) / voters))
        rows = rows.take(np.arange(voters))
        self._start = start
        self._root = math.sqrt(len(used))
        self._axes = np.ascontiguousarray(rows.values[:, used].T, np.float32)
        self._caps = np.where(used < numeric_axes, 1e30, 1).astype(np.float32)  # Codes differ by 1.
        # A row never votes for itself or for its own group.
        same_group = rows.groups[:queries, None] == rows.groups
        self._barred = np.where(same_group, _BARRED, np.float32(0))
        self._loss = _LogLoss(rows, queries) if rows.classes else _GaussianLoss(rows, queries)
        self._precisions = np.full(len(used) + 1, _PRIOR_PRECISION)
        self._precisions[0] /= len(used)
        # The optimiser's first step is as long as the gradient, and a sum's would overshoot.
        self._step = 20 / queries

    def weights(self, logs: Floats) -> Floats:
        return self._start * np.exp(logs[1:] + float(logs[0]) / self._root)

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        weights = self.weights(logs)
        distances = _distances(self._axes, weights.astype(np.float32), self._caps, self._barred)
        loss, by_distance = self._loss(_softmin_in_place(distances))
        by_log = _gradient(self._axes, self._caps, by_distance) * weights
        gradient = np.concatenate([[by_log.sum() / self._root], by_log])
        prior_gradient = self._precisions * logs
        prior = float(prior_gradient @ logs) / 2
        return (loss + prior) * self._step, (gradient + prior_gradient) * self._step


class _LogLoss:
    """The log loss of the soft votes, and its gradient by each distance. It reuses `shares`."""

    def __init__(self, rows: Rows, queries: int) -> None:
        self._agrees = (rows.outcomes[:queries, None] == rows.outcomes).astype(np.float32)

    def __call__(self, shares: Singles) -> tuple[float, Singles]:
        right = np.einsum("ij,ij->i", shares, self._agrees)[:, None]
        shares *= self._agrees - right
        shares /= right + np.float32(_LIKELIHOOD_FLOOR)
        return -float(np.log(right.astype(np.float64) + _LIKELIHOOD_FLOOR).sum()), shares


class _GaussianLoss:
    """The same for averages, under Gaussian noise of unknown size."""

    def __init__(self, rows: Rows, queries: int) -> None:
        self._values = rows.outcomes.astype(np.float32)
        self._queries = queries

    def __call__(self, shares: Singles) -> tuple[float, Singles]:
        predicted = shares @ self._values
        errors = predicted - self._values[: self._queries]
        variance = float(np.mean(errors.astype(np.float64) ** 2)) + 1e-4
        shares *= predicted[:, None] - self._values
        shares *= errors[:, None] / np.float32(variance)
        return self._queries / 2 * float(np.log(variance)), shares


def _softmin_in_place(distances: Singles) -> Singles:
    shares: Singles = np.subtract(distances.min(axis=1, keepdims=True), distances, out=distances)
    np.maximum(shares, -40, out=shares)  # Subnormal numbers are slow.
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


@kernel(fastmath=True)
def _distances(axes: Singles, weights: Singles, caps: Singles, barred: Singles) -> Singles:
    distances = barred.copy()
    for query in range(len(distances)):
        sums = distances[query]
        for axis in range(len(axes)):
            voters = axes[axis]
            value = axes[axis, query]
            weight = weights[axis]
            cap = caps[axis]
            for voter in range(len(voters)):
                sums[voter] += weight * min(abs(value - voters[voter]), cap)
    return distances


@kernel(fastmath=True)
def _gradient(axes: Singles, caps: Singles, by_distance: Singles) -> Floats:
    """By each weight."""
    gradient = np.zeros(len(axes))
    for query in range(len(by_distance)):
        factors = by_distance[query]
        for axis in range(len(axes)):
            voters = axes[axis]
            value = axes[axis, query]
            cap = caps[axis]
            total = np.float32(0)
            for voter in range(len(voters)):
                total += factors[voter] * min(abs(value - voters[voter]), cap)
            gradient[axis] += total
    return gradient
