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
    """Each group counts once, since a subject's own values would otherwise identify its outcome."""
    _, first_rows = np.unique(rows.groups, return_index=True)
    rows = rows.take(first_rows).sample(_MOST_ROWS, seed=0)
    shares = np.array([_share_explained(column, rows) for column in rows.values.T])
    runner_up = np.sort(shares)[-2] if len(shares) > 1 else 1
    stands_out = (shares >= _STANDS_OUT) & (runner_up < shares / 2)
    return np.flatnonzero((shares >= _GIVES_AWAY) | stands_out).tolist()


def _share_explained(column: Floats, rows: Rows) -> float:
    """How much less the outcome changes from row to row once they are sorted by this feature.

    This is the idea of Chatterjee's ξ (2021). It sees any shape, categories, and gaps, which sort
    last. It estimates the share of the Brier score, or of the ranks' variance, that is explained.
    """
    order = np.argsort(column, kind="stable")  # Tied rows stay in the order of their hashes.
    steps = len(rows) - 1
    if not rows.classes:
        ranks = rankdata(rows.outcomes)
        expected = 2 * ranks.var() * steps
        changes = (np.diff(ranks[order]) ** 2).sum()
        return 1 - changes / expected if steps >= _FEWEST_CHANGES and expected else 0.0
    _, sizes = np.unique(rows.outcomes, return_counts=True)
    unavoidable = len(sizes) - 1
    expected = steps * (1 - ((sizes / len(rows)) ** 2).sum()) - unavoidable
    changes = np.count_nonzero(np.diff(rows.outcomes[order])) - unavoidable
    return 1 - changes / expected if expected >= _FEWEST_CHANGES else 0.0
