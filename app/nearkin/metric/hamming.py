"""Hamming distance, which treats each number as a category."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel


@dataclass(frozen=True)
class Codebook:
    """The values that each numeric axis took in training."""

    values: Floats  # Sorted, axis after axis.
    starts: Ints

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        distinct = [np.unique(column[~np.isnan(column)]) for column in numbers.T]
        starts = np.cumsum([0, *map(len, distinct)])
        return cls(np.concatenate([np.empty(0), *distinct]), starts)

    def encode(self, points: Floats) -> None:
        """Replace each number by its code, in place. One that is new gets a code of its own."""
        _encode(points, self.values, self.starts)


@kernel()
def _encode(points: Floats, values: Floats, starts: Ints) -> None:
    for axis in range(len(starts) - 1):
        known = values[starts[axis] : starts[axis + 1]]
        for row in range(len(points)):
            code = np.searchsorted(known, points[row, axis])
            is_known = code < len(known) and known[code] == points[row, axis]
            points[row, axis] = code if is_known else len(known)
