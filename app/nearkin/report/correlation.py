"""How strongly columns go together, over the rows where both were measured.

Numbers and two-way categories give Pearson's r. A column with more categories has no direction, so
it gives the correlation ratio against a number, and Cramér's V against its own kind. Both equal
|r| where r exists.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.schema.dataset import Dataset


class Variable(NamedTuple):
    """A feature or the target, as one side of a correlation."""

    name: str
    values: Floats
    unordered: bool


def feature_variable(dataset: Dataset, at: int) -> Variable:
    feature = dataset.features[at]
    unordered = feature.categories if feature.kind.levels else None
    return _variable(feature.name, dataset.values[:, at], unordered or ())


def target_variable(dataset: Dataset, positive: str | None) -> Variable:
    """Of two classes, the positive one counts as 1."""
    labels = dataset.target.labels or ()
    if len(labels) == 2 and labels[0] == positive:
        return _variable(dataset.target.name, 1 - dataset.outcomes, labels[::-1])
    return _variable(dataset.target.name, dataset.outcomes, labels)


def strengths(dataset: Dataset, target: Variable) -> Floats:
    """By feature: how strongly it goes with the target, in either direction."""
    features = (feature_variable(dataset, at) for at in range(len(dataset.features)))
    return np.abs([correlation(target, feature) for feature in features])


def correlation_matrix(variables: list[Variable]) -> Floats:
    matrix = np.empty((len(variables), len(variables)))
    for one, other in combinations_with_replacement(range(len(variables)), 2):
        matrix[one, other] = matrix[other, one] = correlation(variables[one], variables[other])
    return matrix


def correlation(one: Variable, other: Variable) -> float:
    """NaN where either does not vary."""
    if other.unordered:
        one, other = other, one
    both = ~(np.isnan(one.values) | np.isnan(other.values))
    x = one.values[both]
    y = other.values[both]
    if not len(x) or x.min() == x.max() or y.min() == y.max():
        return np.nan
    if other.unordered:
        return _cramers_v(x.astype(np.int64), y.astype(np.int64))
    if one.unordered:
        return _correlation_ratio(x.astype(np.int64), y)
    return _pearson(x, y)


def _variable(name: str, values: Floats, categories: tuple[str, ...]) -> Variable:
    if len(categories) == 2:
        # Named for the side that counts as 1, so that its sign can be read.
        return Variable(f"{name} = {categories[1]}", values, unordered=False)
    if categories:
        return Variable(name, values, unordered=len(categories) > 2)
    # Brought near 1, so that squares neither overflow nor vanish.
    largest = np.nanmax(np.abs(values), initial=0)
    return Variable(name, values / (largest or 1), unordered=False)


def _pearson(x: Floats, y: Floats) -> float:
    x = x - x.mean()
    y = y - y.mean()
    spread = np.sqrt((x * x).sum() * (y * y).sum())
    return float((x * y).sum() / spread)


def _correlation_ratio(codes: Ints, numbers: Floats) -> float:
    """The root of the share of the numbers' variance that lies between the categories."""
    centred = numbers - numbers.mean()
    sizes = np.maximum(np.bincount(codes), 1)
    between = (np.bincount(codes, centred) ** 2 / sizes).sum()
    return float(np.sqrt(between / (centred * centred).sum()))


def _cramers_v(rows: Ints, columns: Ints) -> float:
    """From the filled cells alone, since the whole table could have a million."""
    row_totals = np.bincount(rows)
    column_totals = np.bincount(columns)
    cells, counts = np.unique(rows * len(column_totals) + columns, return_counts=True)
    row, column = np.divmod(cells, len(column_totals))
    phi_squared = (counts**2 / (row_totals[row] * column_totals[column])).sum() - 1
    fewer_sides = min(np.count_nonzero(row_totals), np.count_nonzero(column_totals))
    return float(np.sqrt(max(phi_squared, 0) / (fewer_sides - 1)))
