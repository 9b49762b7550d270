"""Conformal prediction sets and intervals, calibrated on rows that the model had not seen.

Sets are class-conditional, or Mondrian (Vovk, 2012). Intervals are normalised by how far the
neighbours' values scatter (Papadopoulos, Vovk and Gammerman, 2011).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.jit import kernel

_VOTE_FLOOR = 0.1  # Lets the logits rank the classes that got no vote at all.
_ROUNDING = 1e-12  # A score that ties with a threshold must pass it on any processor.


@dataclass(frozen=True, kw_only=True)
class GapCalibration:
    """The scores of held-out rows whose values were hidden. `gaps/trials.py` makes them."""

    edges: Floats  # Between the levels of information lost.
    features: Ints  # Those with a pool of their own.
    scores: list[Floats]  # By class: (each level and then each feature, score), sorted.

    def thresholds(self, coverage: float, gaps: Flags, information_lost: Floats) -> Floats:
        """(record, class): the lowest threshold of all the pools that bear on a record.

        Those are the pools of its missing features, and the levels up to the one above its own.
        So losing more never raises a threshold.
        """
        by_pool = np.column_stack([quantile(scores, 1 - coverage) for scores in self.scores])
        levels = len(self.edges) + 1
        by_level = np.minimum.accumulate(by_pool[:levels])
        level = np.searchsorted(self.edges, information_lost)
        thresholds: Floats = by_level[np.minimum(level + 1, levels - 1)]
        for feature, own in zip(self.features, by_pool[levels:], strict=True):
            np.minimum(thresholds, own, out=thresholds, where=gaps[:, feature, None])
        return thresholds


class OperatingPoint(NamedTuple):
    """Of two classes, the `positive` one is predicted from this probability on."""

    positive: int
    threshold: float

    def winners(self, votes: Floats) -> Ints:
        return np.where(votes[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The conformity scores of held-out rows."""

    coverage: float  # The default.
    # Sorted, worst first. For each class, the scores of its own rows. For regression, one array
    # of minus the normalised errors.
    scores: list[Floats]
    typical_error: float = 0.0  # For regression: steadies the scale where neighbours agree.
    lowest_outcome: float = -np.inf  # For regression: 0 if no outcome was negative.
    gaps: GapCalibration | None = None  # None if no row could be held out.
    operating_point: OperatingPoint | None = None  # Without one, the likeliest class is predicted.

    @property
    def threshold(self) -> float | None:
        return self.operating_point.threshold if self.operating_point else None

    def score(self, fit: Floats, scatter: Floats) -> Floats:
        """From what `Estimates.fit` gives."""
        return fit / (scatter + self.typical_error) if self.typical_error else fit

    def thresholds(self, coverage: float) -> Floats:
        """The least score to accept, by class. Minus infinity where too few rows tell."""
        return np.array([quantile(scores, 1 - coverage) for scores in self.scores])

    def intervals(self, predicted: Floats, scatter: Floats, thresholds: Floats) -> Floats:
        """(record, low then high), from two columns, and one threshold or a column of them."""
        margin = -thresholds * (scatter + self.typical_error)
        low = np.maximum(predicted - margin, self.lowest_outcome)
        return np.concatenate([low, predicted + margin], axis=1)


def thinned(scores: Floats, size: int) -> Floats:
    """The expected order statistics of `size` free draws, for scores worth only so many."""
    if not size:
        return np.empty(0)
    ranks = np.arange(1, size + 1) * (len(scores) + 1) / (size + 1)
    own_ranks = np.arange(1, len(scores) + 1)
    expected: Floats = np.interp(ranks, own_ranks, np.sort(scores))
    return expected - _ROUNDING


def quantile(scores: Floats, share: float) -> Floats:
    """Along the last axis. A new score falls below the r-th of n with probability r / (n + 1)."""
    count = scores.shape[-1]
    rank = round(share * (count + 1), 9)
    if rank < 1 or not count:
        return np.full(scores.shape[:-1], -np.inf)
    below = scores[..., min(int(rank), count) - 1]
    above = scores[..., min(int(rank), count - 1)]
    quantile: Floats = below + (above - below) * (rank % 1)
    return quantile


@kernel(holds_gil=True)
def conformity_scores(votes: Floats, logits: Floats) -> Floats:
    """How well each class fits: the square root of its share of (vote + 0.1) * exp(logit).

    Votes alone are too coarse, since most are exactly 0 or 1. The worst shares crowd towards 0,
    and the root spaces them evenly enough to interpolate between.
    """
    scores = np.empty(votes.shape)
    for row in range(len(votes)):
        largest = -np.inf
        for label in range(votes.shape[1]):
            largest = max(largest, logits[row, label])
        total = 0.0
        for label in range(votes.shape[1]):
            odds = np.exp(logits[row, label] - largest)
            scores[row, label] = (votes[row, label] + _VOTE_FLOOR) * odds
            total += scores[row, label]
        for label in range(votes.shape[1]):
            scores[row, label] = np.sqrt(scores[row, label] / total)
    return scores


@kernel(holds_gil=True)
def prediction_sets(scores: Floats, winners: Ints, thresholds: Floats) -> Flags:
    """(record, class): whether it cannot be ruled out. The prediction never is."""
    sets = np.empty(scores.shape, np.bool_)
    for row in range(len(scores)):
        for label in range(len(thresholds)):
            sets[row, label] = label == winners[row] or scores[row, label] >= thresholds[label]
    return sets
