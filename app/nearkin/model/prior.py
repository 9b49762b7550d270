"""The auxiliary model's probabilities, the *prior*, and their share beside the vote."""

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel
from nearkin.search.exact import TIE_TOLERANCE

_EVEN_SHARE = 1e-4  # Of the prior. No table shows a class to be impossible.


def prior_share(reliance: float) -> float:
    """`reliance` is from 0 to 1, so that the records hold at least half."""
    return reliance / 2


@kernel(holds_gil=True)
def prior_probabilities(logits: Floats) -> Floats:
    """(record, class): the softmax, with a small share spread evenly."""
    classes = logits.shape[1]
    priors = np.empty(logits.shape)
    for row in range(len(logits)):
        largest = -np.inf
        for label in range(classes):
            largest = max(largest, logits[row, label])
        total = 0.0
        for label in range(classes):
            priors[row, label] = np.exp(logits[row, label] - largest)
            total += priors[row, label]
        for label in range(classes):
            priors[row, label] *= (1 - _EVEN_SHARE) / total
            priors[row, label] += _EVEN_SHARE / classes
    return priors


@kernel(holds_gil=True)
def with_prior(votes: Floats, winners: Ints, priors: Floats, share: float) -> tuple[Floats, Ints]:
    """From and to what `vote` gives. Among level classes, the vote's own winner stays."""
    mixed = np.empty(votes.shape)
    new_winners = np.empty(winners.shape, np.int64)
    for row in range(len(votes)):
        for at in range(votes.shape[1]):
            for label in range(votes.shape[2]):
                of_vote = (1 - share) * votes[row, at, label]
                mixed[row, at, label] = of_vote + share * priors[row, label]
            best = winners[row, at]
            to_beat = mixed[row, at, best] + TIE_TOLERANCE
            for label in range(votes.shape[2]):
                if mixed[row, at, label] > to_beat:
                    best = label
                    to_beat = mixed[row, at, label] + TIE_TOLERANCE
            new_winners[row, at] = best
    return mixed, new_winners
