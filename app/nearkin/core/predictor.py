"""Encode, search, vote: the one path from values to an estimate."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.conformal import conformity
from nearkin.core.encoding import Encoder
from nearkin.core.search import Neighbours, search
from nearkin.core.voting import Weighting, vote

BLOCK = 1024  # Queries at a time, which bounds the working memory.


class Estimates(NamedTuple):
    votes: Floats  # (record, class), or (record, 1) for regression.
    winners: Ints
    # What conformal prediction calibrates: how well each class fits, or how far the neighbours' values scatter.
    evidence: Floats
    nearest: Floats  # The distance to the nearest training row.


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
        self._index = encoder.index(values, outcomes, classes)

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
        return Estimates(votes, winners[:, 0], evidence, found.distances[:, 0].copy())


def join(parts: list[Columns]) -> Columns:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def _in_blocks(function: Callable[[Floats], Columns], values: Floats, jobs: int) -> Columns:
    with ThreadPoolExecutor(jobs) as pool:
        return join(list(pool.map(function, np.split(values, range(BLOCK, len(values), BLOCK)))))
