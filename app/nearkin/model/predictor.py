"""Encode, search, vote: the one path from values to an estimate."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.evaluation.scores import Predictions
from nearkin.jit import kernel
from nearkin.metric.encoder import Encoder
from nearkin.model.conformal import Calibration, conformity_scores, prediction_sets
from nearkin.model.voting import Weighting, vote
from nearkin.search.exact import Neighbours, search

BLOCK_ROWS = 1024  # Queries at a time, which bounds the working memory.
_OUTLIER_NEIGHBOURS = 10


class Estimates(NamedTuple):
    """Each array has a row for each record, and those of the other task have no columns."""

    votes: Floats  # A probability for each class, or one value.
    winners: Ints
    conformity: Floats  # For classification: how well each class fits.
    scatter: Floats  # For regression: the neighbours' mean absolute deviation from the vote.
    outlier_scores: Floats

    def bounded(self, calibration: Calibration, thresholds: Floats) -> Predictions:
        """With prediction sets or intervals."""
        if self.scatter.shape[1]:
            intervals = calibration.intervals(self.votes, self.scatter, thresholds)
            return Predictions(self.votes, self.winners, intervals)
        sets = prediction_sets(self.conformity, self.winners, thresholds)
        return Predictions(self.votes, self.winners, sets)


Columns = TypeVar("Columns", Estimates, Neighbours, Predictions)


class Predictor:
    """A kNN model over some training rows. `classes` is 0 for regression."""

    def __init__(
        self,
        encoder: Encoder,
        values: Floats,
        outcomes: Floats,
        *,
        classes: int,
        k: int,
        weighting: Weighting,
    ) -> None:
        self._encoder = encoder
        self._outcomes = outcomes
        self._classes = classes
        self._k = min(k, len(values))  # A fold may have fewer rows than the k that was asked for.
        self._ks = np.array([self._k])
        self._weighting = weighting
        self._unit = encoder.unit
        self._index = index = encoder.index(values, outcomes, classes)

        rows_per_point = np.diff(index.starts[:, 0])
        logit_axes = index.points[:, : encoder.logit_axes]
        self._logit_axes = np.empty((len(values), encoder.logit_axes))
        self._logit_axes[index.rows] = logit_axes.repeat(rows_per_point, axis=0)

    def estimate(self, values: Floats, jobs: int = 1) -> Estimates:
        if len(values) > BLOCK_ROWS:
            return _in_blocks(self.estimate, values, jobs)
        points, logits = self._encoder.encode(values)
        found = search(self._index, points, self._k)
        votes, winners = vote(found, self._outcomes, self._classes, self._ks, self._weighting)
        votes = votes[:, 0]
        conformity = scatter = np.empty((len(values), 0))
        if not self._classes:
            deviations = np.abs(self._outcomes[found.rows] - votes)
            scatter = deviations.sum(axis=1, keepdims=True) / self._k
        elif logits is not None:
            conformity = conformity_scores(votes, logits)
        outlier_scores = self._outlier_scores(points, found)
        return Estimates(votes, winners[:, 0], conformity, scatter, outlier_scores)

    def neighbours(self, values: Floats, k: int, jobs: int = 1) -> Neighbours:
        if len(values) > BLOCK_ROWS:
            return _in_blocks(lambda block: self.neighbours(block, k), values, jobs)
        points, _ = self._encoder.encode(values)
        return search(self._index, points, k)

    def neighbours_and_outlier_scores(self, values: Floats, k: int) -> tuple[Neighbours, Floats]:
        """`k` is at least the model's own."""
        points = self._encoder.points(values)
        found = search(self._index, points, k)
        return found, self._outlier_scores(points, found)

    def _outlier_scores(self, points: Floats, found: Neighbours) -> Floats:
        """How far each record is from the closest of its first neighbours, by its features alone.

        The logit axes are left out. They stretch the ends of each class, and hide an odd record.
        """
        places = min(self._k, _OUTLIER_NEIGHBOURS)
        return _least_feature_distance(
            points, self._logit_axes, found.rows, found.distances, places, self._unit
        )


@kernel(holds_gil=True)
def _least_feature_distance(
    points: Floats, logit_axes: Floats, rows: Ints, distances: Floats, places: int, unit: float
) -> Floats:
    least = np.full(len(points), np.inf)
    for query in range(len(points)):
        for place in range(places):
            distance = distances[query, place]
            for axis in range(logit_axes.shape[1]):
                distance -= abs(points[query, axis] - logit_axes[rows[query, place], axis])
            least[query] = min(least[query], distance / unit)
    return least


def concatenate(parts: Sequence[Columns]) -> Columns:
    """The rows of all parts, in order."""
    columns = zip(*parts, strict=True)
    return type(parts[0])(*map(np.concatenate, columns))


def _in_blocks(function: Callable[[Floats], Columns], values: Floats, jobs: int) -> Columns:
    blocks = np.split(values, range(BLOCK_ROWS, len(values), BLOCK_ROWS))
    with ThreadPoolExecutor(jobs) as pool:
        return concatenate(list(pool.map(function, blocks)))
