"""Features that give the answer away on their own."""

import numpy as np
from scipy.stats import rankdata

from nearkin.arrays import Floats
from nearkin.training.rows import Rows

_GIVES_AWAY = 0.95
_STANDS_OUT = 0.85  # Enough where no other feature explains half as much.
_FEWEST_CHANGES = 15  # With fewer to be expected, chance could separate the outcomes.
_MOST_ROWS = 5000


def find_leaks(rows: Rows) -> list[int]:
    """The positions of such features."""
    rows = rows.sample(_MOST_ROWS, seed=0)
    # Equal rows with equal outcomes come together in the canonical order, which would show in ties.
    rows = rows.take(np.random.default_rng(0).permutation(len(rows)))
    shares = np.array([_share_explained(column, rows) for column in rows.values.T])
    runner_up = np.sort(shares)[-2] if len(shares) > 1 else 1
    stands_out = (shares >= _STANDS_OUT) & (runner_up < shares / 2)
    return np.flatnonzero((shares >= _GIVES_AWAY) | stands_out).tolist()


def _share_explained(column: Floats, rows: Rows) -> float:
    """How much less the outcome changes from row to row once they are sorted by this feature.

    This is the idea of Chatterjee's ξ (2021). It sees any shape, categories, and gaps, which sort
    last. It estimates the share of the Brier score, or of the ranks' variance, that is explained.
    """
    order = np.argsort(column, kind="stable")
    apart = np.diff(rows.groups[order]) != 0  # A subject's own rows would vouch for each other.
    steps = int(apart.sum())
    if not rows.classes:
        ranks = rankdata(rows.outcomes)
        expected = 2 * ranks.var() * steps
        changes = (np.diff(ranks[order])[apart] ** 2).sum()
        return 1 - changes / expected if steps >= _FEWEST_CHANGES and expected else 0.0
    _, sizes = np.unique(rows.outcomes, return_counts=True)
    unavoidable = len(sizes) - 1
    # By the steps' own rows, since repeating a class's rows adds to its share but adds no steps.
    _, sizes = np.unique(rows.outcomes[order][1:][apart], return_counts=True)
    expected = steps * (1 - ((sizes / max(steps, 1)) ** 2).sum()) - unavoidable
    changes = np.count_nonzero(np.diff(rows.outcomes[order])[apart]) - unavoidable
    return 1 - changes / expected if expected >= _FEWEST_CHANGES else 0.0
