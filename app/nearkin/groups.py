"""Group numbers. Rows that share one are of one subject, and stay together in validation."""

import numpy as np

from nearkin.arrays import Ints


def from_zero(groups: Ints) -> Ints:
    """The same groups, numbered without holes."""
    return np.unique(groups, return_inverse=True)[1]


def group_count(groups: Ints) -> int:
    return len(np.unique(groups))


def if_repeated(groups: Ints | None) -> Ints | None:
    """None stands for groups of one row each."""
    return None if groups is None or group_count(groups) == len(groups) else groups
