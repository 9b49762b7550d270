"""Encode, search, vote: the one path from values to an estimate."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel
from nearkin.metric.encoder import Encoder
from nearkin.model.conformal import conformity
from nearkin.model.voting import Weighting, vote
from nearkin.search.exact import Neighbours, search

BLOCK = 1024  # Queries at a time, which bounds the working memory.
_FIRST_NEIGHBOURS = 10


class Estimates(NamedTuple):
    votes: Floats  # (record, class), or (record, 1) for regression.
    winners: Ints
    # What conformal prediction calibrates: how well each class fits, or how far the neighbours' values scatter.
    evidence: Floats
    remoteness: Floats


Columns = TypeVar("Columns", Estimates, Neighbours)


class Predictor:
    def __init__(
        self, encoder: Encoder, values: Floats, outcomes: Floats, classes: int, k: int, weighting: Weighting
    ) -> None:
        self.encoder = encoder
        self.outcomes = outcomes
        self.classes = classes
        self.k = min(k, len(values))  # A fold may have fewer rows than the k that was asked for.
        self.weighting = weighting
        self._ks = np.array([self.k])
        self._index = index = encoder.index(values, outcomes, classes)
        # Each fit learns weights of another size, and remoteness must compare across folds.
        weights = encoder.guide.weights if encoder.guide and encoder.distance == "learned" else np.ones(1)
        self._unit = float(weights.sum()) or 1.0
        self._leaning_axes = np.empty((len(values), encoder.leaning_axes))
        self._leaning_axes[index.rows] = index.points[:, : encoder.leaning_axes].repeat(np.diff(index.starts[:, 0]), 0)

    def neighbours(self, values: Floats, k: int, jobs: int = 1) -> Neighbours:
        if len(values) > BLOCK:
            return _in_blocks(lambda block: self.neighbours(block, k), values, jobs)
        return search(self._index, self.encoder.encode(values)[0], k)

    def estimate(self, values: Floats, jobs: int = 1) -> Estimates:
        if len(values) > BLOCK:
            return _in_blocks(self.estimate, values, jobs)
        points, leanings = self.encoder.encode(values)
        found = search(self._index, points, self.k)
        votes, winners = vote(found, self.outcomes, self.classes, self._ks, self.weighting)
        votes = votes[:, 0]
        if not self.classes:
            evidence = np.abs(self.outcomes[found.rows] - votes).sum(axis=1, keepdims=True) / self.k
        else:
            evidence = conformity(votes, leanings) if leanings.size else votes
        return Estimates(votes, winners[:, 0], evidence, self._remoteness(points, found))

    def remoteness(self, values: Floats, found: Neighbours) -> Floats:
        """How far each record is from the closest of its first neighbours, by its features alone.

        The leanings are left out: they stretch the ends of each class, and would hide an odd record.
        """
        return self._remoteness(self.encoder.encode(values)[0], found)

    def _remoteness(self, points: Floats, found: Neighbours) -> Floats:
        first = min(self.k, _FIRST_NEIGHBOURS)
        return _least_without(self._leaning_axes, points, found.rows, found.distances, first, self._unit)


@kernel(holds_gil=True)
def _least_without(axes: Floats, points: Floats, rows: Ints, distances: Floats, first: int, unit: float) -> Floats:
    least = np.full(len(points), np.inf)
    for query in range(len(points)):
        for place in range(first):
            distance = distances[query, place]
            for axis in range(axes.shape[1]):
                distance -= abs(points[query, axis] - axes[rows[query, place], axis])
            least[query] = min(least[query], distance / unit)
    return least


def join(parts: list[Columns]) -> Columns:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def _in_blocks(function: Callable[[Floats], Columns], values: Floats, jobs: int) -> Columns:
    with ThreadPoolExecutor(jobs) as pool:
        return join(list(pool.map(function, np.split(values, range(BLOCK, len(values), BLOCK)))))
