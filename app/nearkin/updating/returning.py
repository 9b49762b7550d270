"""Keeping a returning subject's rows in one fold, though the model does not know who is who.

An added subject joins the training subject that it is clearly likest. A wrong match only makes
validation a little stricter. No answer and no erasure depends on one.
"""

import numpy as np
from scipy.spatial import KDTree

from nearkin.arrays import Floats, Ints
from nearkin.groups import from_zero

_LEAST_SPREAD = 0.001  # Of a feature's whole spread, for one that never changes within a subject.
_CLEARLY_NEARER = 0.8  # Than the next training subject: Lowe's ratio test (2004).
_MOST_FEATURES = 12  # The steadiest tell subjects apart, and more would make the search slow.


def with_returning_joined(values: Floats, old_groups: Ints, new_groups: Ints) -> Ints:
    """The groups of the old rows and then of the new ones, which is how `values` has them."""
    old = from_zero(old_groups)
    new = from_zero(new_groups)
    old_count = int(old.max()) + 1
    groups = np.concatenate([old, new + old_count])
    if old_count < 2:
        return groups
    subjects = _subject_points(values, groups)
    distances, nearest = KDTree(subjects[:old_count]).query(subjects[old_count:], k=2)
    is_clear = distances[:, 0] < _CLEARLY_NEARER * distances[:, 1]
    nearest_first = np.flatnonzero(is_clear)[np.argsort(distances[is_clear, 0], kind="stable")]
    matches, first = np.unique(nearest[nearest_first, 0], return_index=True)  # One for each.
    joined: Ints = np.arange(len(subjects))
    joined[old_count + nearest_first[first]] = matches
    return joined.take(groups)


def _subject_points(values: Floats, groups: Ints) -> Floats:
    """Each subject's mean ranks, in units of how much they vary within a subject."""
    sizes = np.bincount(groups)
    repeats = len(groups) - len(sizes)
    axes = []
    for column in values.T:
        ranks = np.sort(column).searchsorted(column) / len(column)
        means = np.bincount(groups, ranks) / sizes
        if spread := ranks.std():
            within = np.sqrt(((ranks - means[groups]) ** 2).sum() / repeats) if repeats else spread
            axes.append(means / max(within, _LEAST_SPREAD * spread))
    axes.sort(key=lambda axis: -axis.std())
    return np.column_stack(axes[:_MOST_FEATURES] or [np.zeros(len(sizes))])
