"""Prediction sets and intervals, calibrated on rows that the model had not seen."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.jit import kernel

_VOTE_FLOOR = 0.1  # Lets the leanings rank the classes that got no vote at all.


@dataclass(frozen=True)
class Calibration:
    coverage: float  # The default.
    # Sorted, worst first. By class, the conformity of its own rows; for regression, minus the scaled errors.
    scores: list[Floats]
    typical_error: float = 0.0  # For regression: steadies the scale where neighbours happen to agree.
    least: float = float("-inf")  # For regression: 0 if no outcome was negative, so that no interval is.
    far: float = float("inf")  # Hardly any unseen row was more remote than this.

    def thresholds(self, coverage: float) -> Floats:
        """The least score to accept, by class. It is minus infinity where there are too few rows to tell."""
        return np.array([_quantile(scores, 1 - coverage) for scores in self.scores])

    def bounds(
        self, votes: Floats, winners: Ints, evidence: Floats, thresholds: Floats, has_labels: bool
    ) -> Flags | Floats:
        """Which labels are in each prediction set, or the two ends of each interval."""
        if has_labels:
            return _prediction_sets(evidence, winners, thresholds)
        half = -thresholds[0] * (evidence + self.typical_error)
        return np.concatenate([np.maximum(votes - half, self.least), votes + half], axis=1)


def _quantile(scores: Floats, share: float) -> float:
    # A new score falls below the r-th of n with probability r / (n + 1).
    rank = round(share * (len(scores) + 1), 9)
    if rank < 1 or not len(scores):
        return -np.inf
    below, above = scores[min(int(rank), len(scores)) - 1], scores[min(int(rank), len(scores) - 1)]
    return float(below + (above - below) * (rank % 1))


@kernel(holds_gil=True)
def conformity(votes: Floats, leanings: Floats) -> Floats:
    """How well each class fits, from 0 to 1. Votes alone are too coarse: most are exactly 0 or 1.

    The worst scores crowd towards 0. Taking the root spaces them evenly enough to interpolate between.
    """
    scores = np.empty(votes.shape)
    for row in range(len(votes)):
        top, total = -np.inf, 0.0
        for label in range(votes.shape[1]):
            top = max(top, leanings[row, label])
        for label in range(votes.shape[1]):
            scores[row, label] = (votes[row, label] + _VOTE_FLOOR) * np.exp(leanings[row, label] - top)
            total += scores[row, label]
        for label in range(votes.shape[1]):
            scores[row, label] = np.sqrt(scores[row, label] / total)
    return scores


@kernel(holds_gil=True)
def _prediction_sets(scores: Floats, winners: Ints, thresholds: Floats) -> Flags:
    sets = np.empty(scores.shape, np.bool_)
    for row in range(len(scores)):
        for label in range(len(thresholds)):
            sets[row, label] = label == winners[row] or scores[row, label] >= thresholds[label]
    return sets
