"""Estimating a record's gaps from its measured values, and how much the gaps take away.

Each number is one standardised *column*, and each category but the commonest is a 0-or-1 column.
The columns z follow a factor model, z = W h + noise, with h ~ N(0, I) and independent noise of
variance ψ. Given the measured columns o (Tipping and Bishop, 1999),

    A = I + Wₒᵀ ψₒ⁻¹ Wₒ,    E[h] = A⁻¹ Wₒᵀ ψₒ⁻¹ zₒ,    Var[h] = A⁻¹.

A gap m gets its conditional mean, Wₘ E[h]. A linear function gᵀz keeps the variance
gₘᵀ (Wₘ A⁻¹ Wₘᵀ + ψₘ) gₘ. So any pattern of gaps costs one small solve, and nothing is cached.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import VECTORISED_SUMS, helper, kernel

CODE, LOW, HIGH, MEAN, SCALE, NOISE = range(6)  # CODE is NaN in the column of a number.


class Imputed(NamedTuple):
    """Each array has a row for each record."""

    values: Floats  # Without gaps. A category is the likeliest one.
    shifts: Floats  # By logit: what those stand-ins get wrong, on average.
    lost_variance: Floats  # Of the logits, summed over them.


@dataclass(frozen=True, kw_only=True)
class Imputer:
    """The factor model, and a linear sketch of the auxiliary model's logits in its columns."""

    fill: Floats  # By feature: the commonest category, or the median.
    starts: Ints  # By feature, and one more: its first column. A constant has none.
    columns: Floats  # (column, CODE then LOW, HIGH, MEAN, SCALE and NOISE)
    loadings: Floats  # (column, factor)
    slopes: Floats  # (column, logit)
    directions: Floats  # (a few principal components of the slopes, column)
    curvature: Floats  # By feature: the variance that its gap loses beyond the linear part.
    total_variance: float  # Of the logits.
    # By logit: what stand-ins miss, for each unit of variance lost. The model is not linear, so
    # its logits at the mean are not their mean.
    bias: Floats

    def impute(self, values: Floats) -> Imputed:
        """NaN marks a gap."""
        shifts = np.zeros((len(values), self.slopes.shape[1]))
        imputed = Imputed(values.copy(), shifts, lost_variance=np.zeros(len(values)))
        model = self.starts, self.columns, self.loadings, self.slopes, self.directions
        _impute(
            imputed.values, imputed.shifts, imputed.lost_variance, self.fill, self.curvature, *model
        )
        imputed.shifts[:] += imputed.lost_variance[:, None] * self.bias
        return imputed

    def flattening(self, lost_variance: Floats) -> Floats:
        """Log odds that are uncertain by a variance v act like sure ones over √(1 + πv/8).

        This is the probit approximation (MacKay, 1992). It moves the point among training rows
        that are as doubtful as the record is, so that their vote is too.
        """
        classes = len(self.bias)
        if classes < 2:
            return np.ones(len(lost_variance))
        of_log_odds = 2 * np.minimum(lost_variance, self.total_variance) / (classes - 1)
        divisors: Floats = np.sqrt(1 + np.pi / 8 * of_log_odds)
        return divisors


@kernel(fastmath=VECTORISED_SUMS)
def _impute(
    values: Floats,
    shifts: Floats,
    lost_variance: Floats,
    fill: Floats,
    curvature: Floats,
    starts: Ints,
    columns: Floats,
    loadings: Floats,
    slopes: Floats,
    directions: Floats,
) -> None:
    factors = loadings.shape[1]
    precision = np.empty((factors, factors))
    latent = np.empty(factors)
    spare = np.empty(factors)
    means = np.empty(len(columns))
    gaps = np.empty(len(fill), np.int64)
    for row in range(len(values)):
        record = values[row]
        count = 0
        for feature in range(len(fill)):
            gaps[count] = feature
            count += np.isnan(record[feature])
        if not count:
            continue
        _condition(record, starts, columns, loadings, precision, latent)
        _cholesky(precision)
        _solve_lower(precision, latent)
        _solve_upper(precision, latent)
        for feature in gaps[:count]:
            first = starts[feature]
            stop = starts[feature + 1]
            for column in range(first, stop):
                mean = _dot(loadings[column], latent) * columns[column, SCALE]
                mean += columns[column, MEAN]
                means[column] = min(max(mean, columns[column, LOW]), columns[column, HIGH])
            if first == stop:
                record[feature] = fill[feature]
            elif np.isnan(columns[first, CODE]):
                record[feature] = means[first]
            else:
                likeliest = _likeliest(means, first, stop)
                record[feature] = fill[feature] if likeliest < 0 else columns[likeliest, CODE]
                for column in range(first, stop):
                    excess = (means[column] - (column == likeliest)) / columns[column, SCALE]
                    for logit in range(slopes.shape[1]):
                        shifts[row, logit] += excess * slopes[column, logit]
            lost_variance[row] += curvature[feature]
        for direction in directions:
            lost_variance[row] += _variance(
                direction, gaps[:count], starts, columns, loadings, precision, spare
            )


@helper
def _condition(
    record: Floats,
    starts: Ints,
    columns: Floats,
    loadings: Floats,
    precision: Floats,
    latent: Floats,
) -> None:
    """Write A into `precision`, and Wₒᵀ ψₒ⁻¹ zₒ into `latent`."""
    factors = len(latent)
    for one in range(factors):
        latent[one] = 0
        for other in range(factors):
            precision[one, other] = one == other
    for feature in range(len(record)):
        value = record[feature]
        if np.isnan(value):
            continue
        for column in range(starts[feature], starts[feature + 1]):
            if np.isnan(columns[column, CODE]):
                entry = min(max(value, columns[column, LOW]), columns[column, HIGH])
            else:
                entry = 1.0 if value == columns[column, CODE] else 0.0
            standard = (entry - columns[column, MEAN]) / columns[column, SCALE]
            inverse_noise = 1 / columns[column, NOISE]
            for one in range(factors):
                weighted = loadings[column, one] * inverse_noise
                latent[one] += weighted * standard
                for other in range(factors):
                    precision[one, other] += weighted * loadings[column, other]


@helper
def _variance(
    direction: Floats,
    gaps: Ints,
    starts: Ints,
    columns: Floats,
    loadings: Floats,
    lower: Floats,
    spare: Floats,
) -> float:
    """Of a linear function, given the measured columns. `lower` is A's Cholesky factor."""
    variance = 0.0
    for factor in range(len(spare)):
        spare[factor] = 0
    for feature in gaps:
        for column in range(starts[feature], starts[feature + 1]):
            slope = direction[column]
            variance += slope * slope * columns[column, NOISE]
            for factor in range(len(spare)):
                spare[factor] += slope * loadings[column, factor]
    _solve_lower(lower, spare)
    return variance + _dot(spare, spare)


@helper
def _likeliest(shares: Floats, first: int, stop: int) -> int:
    """A column, or -1 for the commonest category, which has what the others leave."""
    best = -1
    best_share = 1.0
    for column in range(first, stop):
        best_share -= shares[column]
    for column in range(first, stop):
        if shares[column] > best_share:
            best = column
            best_share = shares[column]
    return best


# LAPACK would cost more to call than these take, and would make serving import SciPy.
@helper
def _cholesky(matrix: Floats) -> None:
    """In place, into the lower triangle, with the diagonal inverted."""
    for row in range(len(matrix)):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= matrix[row, inner] * matrix[column, inner]
            if column < row:
                matrix[row, column] = rest * matrix[column, column]
            else:
                matrix[row, row] = 1 / np.sqrt(rest)


@helper
def _solve_lower(lower: Floats, vector: Floats) -> None:
    for row in range(len(vector)):
        rest = vector[row]
        for column in range(row):
            rest -= lower[row, column] * vector[column]
        vector[row] = rest * lower[row, row]


@helper
def _solve_upper(lower: Floats, vector: Floats) -> None:
    for row in range(len(vector) - 1, -1, -1):
        vector[row] *= lower[row, row]
        for column in range(row):
            vector[column] -= lower[row, column] * vector[row]


@helper
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total
