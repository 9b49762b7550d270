"""What the trees split on: numbers, and target statistics in place of categories, in bins."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.groups import from_zero
from nearkin.metric.trees import tree_inputs
from nearkin.training.boosting.tree import BINS, Bins

_PRIOR_ROWS = 10  # A category's statistic is as if it also had this many average rows.
_PARTS = 5
_CROSS_FITTED_ABOVE = 8  # Categories. An order of fewer gives away little of any one row.
_QUANTILE_BINS = 3 * BINS // 4  # The others are evenly spaced, for the tails.


class Inputs(NamedTuple):
    """The training rows as the booster sees them."""

    statistics: Floats
    category_starts: Ints
    bins: Bins  # (input, row)
    lower_edges: Floats  # (input, bin): a value above this is in that bin or a higher one.


def fit_inputs(points: Floats, levels: Ints, targets: Floats, groups: Ints) -> Inputs:
    """`targets` is (row, output), and `levels` is by category axis."""
    numeric_axes = points.shape[1] - len(levels)
    starts = np.cumsum(levels) - levels
    categories = points[:, numeric_axes:].astype(np.int64) + starts
    centred = targets - targets.mean(axis=0)
    statistics = _statistics(categories, centred, int(levels.sum()))
    values = tree_inputs(points, statistics, starts)

    # A row's own outcome would tell in the statistic of a small category, and the trees would
    # trust it too much. So each part of the rows takes its statistics from the others.
    is_large = np.repeat(levels > _CROSS_FITTED_ABOVE, targets.shape[1])
    cross_fitted = numeric_axes + np.flatnonzero(is_large)
    part_of_row = from_zero(groups) % _PARTS
    for part in range(_PARTS if len(cross_fitted) else 0):
        inside = part_of_row == part
        of_others = _statistics(categories[~inside], centred[~inside], len(statistics))
        replaced = tree_inputs(points[inside], of_others, starts)
        values[np.ix_(inside, cross_fitted)] = replaced[:, cross_fitted]

    lower_edges = np.array(list(map(_lower_edges, values.T)))
    bins = np.array(list(map(np.searchsorted, lower_edges, values.T))) - 1
    return Inputs(statistics, starts, bins.astype(np.uint8), lower_edges)


def _statistics(categories: Ints, centred: Floats, count: int) -> Floats:
    """(category, output): the mean of its rows' targets, shrunk towards that of all rows."""
    flat = categories.ravel()
    sums = [np.bincount(flat, column.repeat(categories.shape[1]), count) for column in centred.T]
    sizes = np.bincount(flat, minlength=count)
    return np.column_stack(sums) / (sizes[:, None] + _PRIOR_ROWS)


def _lower_edges(column: Floats) -> Floats:
    """Each lies midway between two values. A few edges are repeated until they fill the bins."""
    ordered = np.sort(column)
    distinct = np.unique(ordered)
    edges = (distinct[:-1] + distinct[1:]) / 2
    if len(distinct) > BINS:
        quantiles = ordered[np.arange(_QUANTILE_BINS) * len(ordered) // _QUANTILE_BINS]
        evenly = np.linspace(ordered[0], ordered[-1], BINS - 1 - _QUANTILE_BINS)
        above = edges.searchsorted(np.concatenate([quantiles, evenly]))
        edges = edges[np.unique(above.clip(max=len(edges) - 1))]
    if not len(edges):
        edges = np.array([np.inf])
    repeated = edges[np.arange(BINS - 1) * len(edges) // (BINS - 1)]
    return np.concatenate([[-np.inf], repeated, [np.inf]])
