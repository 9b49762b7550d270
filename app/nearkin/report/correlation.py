"""How strongly columns go together, over the rows where both were measured.

Numbers and two-way categories give Pearson's r. A column with more categories has no direction, so it gives the
correlation ratio against a number and Cramér's V against its own kind. Both equal |r| where r exists.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.fitted import Fitted


class Column(NamedTuple):
    name: str
    values: Floats
    unordered: bool


def feature_column(fitted: Fitted, at: int) -> Column:
    feature = fitted.features[at]
    return _column(feature.name, fitted.values[:, at], feature.categories or ())


def target_column(fitted: Fitted) -> Column:
    """Of two classes, the positive one counts as 1."""
    labels, outcomes = fitted.target.labels or (), fitted.outcomes
    if len(labels) == 2 and labels[0] == fitted.settings["positive"]:
        labels, outcomes = labels[::-1], 1 - outcomes
    return _column(fitted.target.name, outcomes, labels)


def strengths(fitted: Fitted) -> Floats:
    """By feature: how strongly it goes with the target, in either direction."""
    target = target_column(fitted)
    return np.abs([correlation(target, feature_column(fitted, at)) for at in range(len(fitted.features))])


def correlation_matrix(columns: list[Column]) -> Floats:
    matrix = np.empty((len(columns), len(columns)))
    for one, other in combinations_with_replacement(range(len(columns)), 2):
        matrix[one, other] = matrix[other, one] = correlation(columns[one], columns[other])
    return matrix


def correlation(one: Column, other: Column) -> float:
    """NaN where a column does not vary."""
    if other.unordered:
        one, other = other, one
    both = ~(np.isnan(one.values) | np.isnan(other.values))
    x, y = one.values[both], other.values[both]
    if not len(x) or x.min() == x.max() or y.min() == y.max():
        return np.nan
    if other.unordered:
        return _cramers_v(x, y)
    y = y - y.mean()
    if one.unordered:
        codes = x.astype(int)
        between = np.bincount(codes, y) ** 2 / np.maximum(np.bincount(codes), 1)
        return float(np.sqrt(between.sum() / (y * y).sum()))
    x = x - x.mean()
    return float((x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum()))


def _column(name: str, values: Floats, categories: tuple[str, ...]) -> Column:
    # Numbers are brought near 1, so that their squares neither overflow nor vanish.
    scale = 1 if categories else np.nanmax(np.abs(values), initial=0) or 1
    # A two-way column is named for the side that counts as 1, so that its sign can be read.
    return Column(f"{name} = {categories[1]}" if len(categories) == 2 else name, values / scale, len(categories) > 2)


def _cramers_v(x: Floats, y: Floats) -> float:
    rows, columns = x.astype(int), y.astype(int)
    by_row, by_column = np.bincount(rows), np.bincount(columns)
    cells, counts = np.unique(rows * len(by_column) + columns, return_counts=True)
    phi_squared = (counts**2 / (by_row[cells // len(by_column)] * by_column[cells % len(by_column)])).sum() - 1
    return float(np.sqrt(max(phi_squared, 0) / (min(np.count_nonzero(by_row), np.count_nonzero(by_column)) - 1)))
