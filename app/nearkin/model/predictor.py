"""Encode, search, vote: the one path from values to an estimate."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.jit import kernel
from nearkin.metric.encoder import NO_CODE, Encoder
from nearkin.model.adjustment import Adjustment
from nearkin.model.conformal import conformity_scores
from nearkin.model.prior import prior_probabilities, prior_share, with_prior
from nearkin.model.voting import VotingRule, vote, vote_shares
from nearkin.search.exact import TIE_TOLERANCE, Neighbours, search, search_among

BLOCK_ROWS = 1024  # Queries at a time, which bounds the working memory.
_OUTLIER_NEIGHBOURS = 10


class Estimates(NamedTuple):
    """Each array has a row for each record, and those of the other task have no columns."""

    votes: Floats  # A probability for each class, or one value.
    winners: Ints
    conformity: Floats  # For classification: how well each class fits.
    scatter: Floats  # For regression: the neighbours' mean absolute deviation from the vote.
    outlier_scores: Floats
    information_lost: Floats

    @property
    def is_regression(self) -> bool:
        return bool(self.scatter.shape[1])

    def fit(self, truth: Floats) -> tuple[Floats, Floats]:
        """The conformity of the true class, or minus the error. And the scatter, or else 0."""
        if self.is_regression:
            errors = np.abs(self.votes[:, 0] - truth)
            return -errors, self.scatter[:, 0]
        of_truth = self.conformity[np.arange(len(truth)), truth.astype(int)]
        return of_truth, np.zeros(len(truth))


class Account(NamedTuple):
    """How the answers to some records follow from the training rows that are listed for each."""

    found: Neighbours
    shares: Floats  # (record, listed row): of the vote.
    priors: Floats | None  # (record, class), for classification.
    adjusted: Floats | None  # (record, listed row), for regression.
    outlier_scores: Floats


Columns = TypeVar("Columns", bound=tuple[Any, ...])  # A named tuple of arrays of one length.


class Predictor:
    """A kNN model over training rows, less any that are `held` out. Regression has 0 `classes`."""

    def __init__(
        self,
        encoder: Encoder,
        values: Floats,
        outcomes: Floats,
        classes: int,
        rule: VotingRule,
        held: Ints | None = None,
    ) -> None:
        if held is not None:
            outcomes = np.delete(outcomes, held)
        self._encoder = encoder
        self._classes = classes
        self._k = min(rule.k, len(outcomes))  # A fold may have fewer rows than were asked for.
        self._ks = np.array([self._k])
        self._weighting = rule.weighting
        self._unit = encoder.unit
        self.prior_share = prior_share(rule.reliance) if classes else 0.0
        self._adjustment = Adjustment.of(encoder, 0 if classes else rule.reliance, outcomes)

        points = encoder.training_points(values, held)
        self._logit_axes = points[:, : encoder.logit_axes].copy()
        self._outcomes = self._adjustment.removed(outcomes, points[:, 0])
        self._index = encoder.index(points, self._outcomes, classes)

    def estimate(
        self, values: Floats, jobs: int = 1, *, accidental: bool | Flags = False
    ) -> Estimates:
        """`accidental` is as the encoder takes it. By cell, it is for one block of rows at most."""
        if len(values) > BLOCK_ROWS:
            return _in_blocks(partial(self.estimate, accidental=accidental), values, jobs)
        points, logits, information_lost = self._encoder.encode(values, accidental=accidental)
        found = search(self._index, points, self._k)
        votes, winners = self._vote(found)
        conformity = scatter = np.empty((len(values), 0))
        if not self._classes:
            adjusted = self._adjusted(found, votes, points)
            votes = self._adjustment.restored(votes, votes, points[:, :1, None])
            scatter = np.abs(adjusted - votes[:, 0]).sum(axis=1, keepdims=True) / self._k
        elif logits is not None:
            conformity = conformity_scores(votes[:, 0], logits)
            if self.prior_share:
                priors = prior_probabilities(logits)
                votes, winners = with_prior(votes, winners, priors, self.prior_share)
        outlier_scores = self._outlier_scores(points, found)
        return Estimates(
            votes[:, 0], winners[:, 0], conformity, scatter, outlier_scores, information_lost
        )

    def as_accidental(self, values: Floats, estimates: Estimates) -> Estimates:
        """The same estimates, made again for the records that have a telling gap."""
        rows = np.isnan(values[:, self._encoder.telling_gaps]).any(axis=1)
        if not rows.any():
            return estimates
        merged = concatenate([estimates])  # A copy.
        for whole, part in zip(merged, self.estimate(values[rows], accidental=True), strict=True):
            whole[rows] = part
        return merged

    def neighbours(self, values: Floats, k: int, jobs: int = 1) -> Neighbours:
        if len(values) > BLOCK_ROWS:
            return _in_blocks(lambda block: self.neighbours(block, k), values, jobs)
        return search(self._index, self._encoder.encode(values).points, k)

    def account(self, values: Floats, k: int) -> Account:
        """For the k nearest rows, or as many as vote if that is more."""
        points, logits, _ = self._encoder.encode(values)
        found = search(self._index, points, max(k, self._k))
        priors = adjusted = None
        if not self._classes:
            votes, _ = self._vote(found)
            adjusted = self._adjusted(found, votes, points)
        elif logits is not None:
            priors = prior_probabilities(logits)
        shares = vote_shares(found, self._k, self._weighting)
        return Account(found, shares, priors, adjusted, self._outlier_scores(points, found))

    def account_among(self, record: Floats, k: int, rows: Ints) -> Account:
        """The same for one record, listing only some `rows`, of which there is at least one."""
        voters = self.account(record[None], self._k)
        points = self._encoder.encode(record[None]).points
        found = search_among(self._index, rows, points, min(k, len(rows)))
        # A share goes by distance alone, so one that ties with a voter has that voter's.
        distances = voters.found.distances[0]
        place = distances.searchsorted(found.distances[0] * (1 - TIE_TOLERANCE))
        shares = np.append(voters.shares[0], 0)[place][None]
        adjusted = None
        if not self._classes:
            adjusted = self._adjusted(found, self._vote(voters.found)[0], points)
        return voters._replace(found=found, shares=shares, adjusted=adjusted)

    def _vote(self, found: Neighbours) -> tuple[Floats, Ints]:
        return vote(found, self._outcomes, self._classes, self._ks, self._weighting)

    def _adjusted(self, found: Neighbours, votes: Floats, points: Floats) -> Floats:
        return self._adjustment.restored(self._outcomes[found.rows], votes[:, 0], points[:, :1])

    def _outlier_scores(self, points: Floats, found: Neighbours) -> Floats:
        """How far each record is from the closest of its first neighbours, by its features alone.

        The logit axes are left out. They stretch the ends of each class, and hide an odd record.
        So is what a gap adds to every distance.
        """
        return _least_feature_distance(
            points,
            self._logit_axes,
            found.rows,
            found.distances,
            self._index.mismatch_costs,
            self._index.squared,
            self._unit,
            min(self._k, _OUTLIER_NEIGHBOURS),
        )


@kernel(holds_gil=True)
def _least_feature_distance(
    points: Floats,
    logit_axes: Floats,
    rows: Ints,
    distances: Floats,
    mismatch_costs: Floats,
    squared: bool,
    unit: float,
    places: int,
) -> Floats:
    least = np.full(len(points), np.inf)
    first_code = points.shape[1] - len(mismatch_costs)
    for query in range(len(points)):
        of_gaps = 0.0
        for axis in range(len(mismatch_costs)):
            of_gaps += mismatch_costs[axis] * (points[query, first_code + axis] == NO_CODE)
        for place in range(places):
            distance = distances[query, place]
            if of_gaps:
                distance = np.sqrt(max(distance**2 - of_gaps, 0)) if squared else distance - of_gaps
            for axis in range(logit_axes.shape[1]):
                distance -= abs(points[query, axis] - logit_axes[rows[query, place], axis])
            least[query] = min(least[query], distance / unit)
    return least


def concatenate(parts: Sequence[Columns]) -> Columns:
    """The rows of all parts, in order."""
    columns = zip(*parts, strict=True)
    return type(parts[0])(*map(np.concatenate, columns))


def take(columns: Columns, rows: Flags | Ints) -> Columns:
    return type(columns)(*(column[rows] for column in columns))


def _in_blocks(function: Callable[[Floats], Columns], values: Floats, jobs: int) -> Columns:
    blocks = np.split(values, range(BLOCK_ROWS, len(values), BLOCK_ROWS))
    with ThreadPoolExecutor(jobs) as pool:
        return concatenate(list(pool.map(function, blocks)))
