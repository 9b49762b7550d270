"""Boosted oblivious trees: every node at one depth asks the same question of a point.

So a tree is a few comparisons, whose answers are the bits of its leaf's number, and evaluating it
takes no branch (Prokhorenkova et al., 2018).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import helper, kernel

DEPTH = 6

_TILE_ROWS = 128
_OPPOSITES = np.array([1.0, -1.0])


@dataclass(frozen=True, kw_only=True)
class Trees:
    """Takes quantile-transformed points. Its inputs are their numbers, then target statistics."""

    statistics: Floats  # (category, statistic), for the categories of all features.
    category_starts: Ints  # By category axis: its first row in `statistics`.
    splits: Ints  # (tree, depth): which input.
    thresholds: Floats  # (tree, depth). An input above its threshold sets that bit.
    leaves: Floats  # (tree, leaf, logit)

    def logits(self, points: Floats) -> Floats:
        """(point, logit), summed over the trees."""
        inputs = tree_inputs(points, self.statistics, self.category_starts)
        if self._first_of_opposites is None:
            return sum_trees(inputs, self.splits, self.thresholds, self.leaves)
        first = sum_trees(inputs, self.splits, self.thresholds, self._first_of_opposites)
        both: Floats = first * _OPPOSITES
        return both

    @cached_property
    def _first_of_opposites(self) -> Floats | None:
        """Two classes have opposite logits, so half of the leaves need not be summed."""
        first = self.leaves[:, :, :1]
        return first.copy() if np.array_equal(first * _OPPOSITES, self.leaves) else None


@kernel(holds_gil=True)
def tree_inputs(points: Floats, statistics: Floats, category_starts: Ints) -> Floats:
    """(point, input): each category gives way to its statistics."""
    numeric_axes = points.shape[1] - len(category_starts)
    each = statistics.shape[1]
    inputs = np.empty((len(points), numeric_axes + len(category_starts) * each))
    for row in range(len(points)):
        for axis in range(numeric_axes):
            inputs[row, axis] = points[row, axis]
        for axis in range(len(category_starts)):
            category = category_starts[axis] + int(points[row, numeric_axes + axis])
            for at in range(each):
                inputs[row, numeric_axes + axis * each + at] = statistics[category, at]
    return inputs


@kernel()
def sum_trees(values: Floats, splits: Ints, thresholds: Floats, leaves: Floats) -> Floats:
    """`values` is what `tree_inputs` gives. A tile of rows goes through each tree side by side."""
    logits = np.empty((len(values), leaves.shape[2]))
    size = min(len(values), _TILE_ROWS)
    tile = np.empty((values.shape[1], size))
    reached = np.empty(size, np.uint64)
    sums = np.empty((leaves.shape[2], size))
    for start in range(0, len(values), _TILE_ROWS):
        rows = min(_TILE_ROWS, len(values) - start)
        for row in range(rows):
            for at in range(len(tile)):
                tile[at, row] = values[start + row, at]
        sums[:] = 0
        for tree in range(len(leaves)):
            split = _by_depth(splits[tree])
            threshold = _by_depth(thresholds[tree])
            for row in range(rows):
                leaf = 0
                for depth in range(DEPTH):
                    leaf |= (tile[np.uint64(split[depth]), row] > threshold[depth]) << depth
                reached[row] = leaf
            for logit in range(len(sums)):
                for row in range(rows):
                    sums[logit, row] += leaves[tree, reached[row], logit]
        for row in range(rows):
            for logit in range(len(sums)):
                logits[start + row, logit] = sums[logit, row]
    return logits


@helper
def _by_depth(array: Any) -> tuple[Any, ...]:
    """A tuple stays in registers, where an array would be read again for each row."""
    return array[0], array[1], array[2], array[3], array[4], array[5]
