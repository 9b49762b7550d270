"""Records as points, so that the chosen distance is a plain sum over their axes."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel
from nearkin.metric.learned import Guide
from nearkin.metric.scaler import Scaler
from nearkin.search.index import Index, build_index

Distance = Literal["euclidean", "manhattan", "hamming", "learned"]
DISTANCES: tuple[Distance, ...] = get_args(Distance)

_BLOCK = 4096
_NO_LEANINGS = np.empty((0, 0))


@dataclass(frozen=True)
class Levels:
    """The values that each number took in training. Hamming distance treats them as categories."""

    values: Floats  # Sorted, axis after axis.
    starts: Ints

    @classmethod
    def of(cls, numbers: Floats) -> "Levels":
        distinct = [np.unique(column) for column in numbers.T]
        return cls(np.concatenate([np.empty(0), *distinct]), np.cumsum([0, *map(len, distinct)]))


@dataclass(frozen=True)
class Encoder:
    scaler: Scaler
    distance: Distance
    strength: float = 0.0  # Of the leanings in the learned distance.
    guide: Guide | None = None
    levels: Levels | None = None  # For Hamming distance.

    def encode(self, values: Floats) -> tuple[Floats, Floats]:
        """Points and leanings. There are no leanings without a guide."""
        points, leanings = self.scaler.transform(values), _NO_LEANINGS
        if self.guide is not None:
            learned, leanings = self.guide.transform(points, self.strength)
            if self.distance == "learned":
                return learned, leanings
        if self.levels is not None:
            _replace_by_codes(points, self.levels.values, self.levels.starts)
        return points, leanings

    def index(self, values: Floats, outcomes: Floats, classes: int) -> Index:
        return build_index(self._points(values), mismatch=self.mismatch, squared=self.distance == "euclidean", outcomes=outcomes, classes=classes)

    def _points(self, values: Floats) -> Floats:
        points = np.empty((len(values), self.leaning_axes + self.scaler.numbers + len(self.scaler.categorical)))
        for start in range(0, len(values), _BLOCK):  # The guide's working memory is many times that of the points.
            points[start : start + _BLOCK] = self.encode(values[start : start + _BLOCK])[0]
        return points

    @property
    def leaning_axes(self) -> int:
        """How many of a point's first axes come from the leanings."""
        return self.guide.mixing.shape[1] if self.guide is not None and self.strength else 0

    @property
    def mismatch(self) -> Floats:
        if self.distance == "hamming":
            return np.concatenate([np.ones(self.scaler.numbers), np.sign(self.scaler.mismatch)])
        if self.distance == "learned" and self.guide is not None:
            return self.guide.weights[self.scaler.numbers :]
        return self.scaler.mismatch


@kernel()
def _replace_by_codes(points: Floats, values: Floats, starts: Ints) -> None:
    for axis in range(len(starts) - 1):
        known = values[starts[axis] : starts[axis + 1]]
        for row in range(len(points)):
            code = np.searchsorted(known, points[row, axis])
            points[row, axis] = code if code < len(known) and known[code] == points[row, axis] else -1
