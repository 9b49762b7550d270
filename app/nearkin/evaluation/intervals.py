"""95% intervals on scores, in which the rows of one group do not count as independent.

Each score is, to first order, a mean of one term for each row. Its variance then comes from the
terms' sums by group (Liang and Zeger, 1986), and Student's t allows for having few groups.
"""

import math

import numpy as np
from scipy.stats import t

from nearkin.arrays import Flags, Floats, Ints
from nearkin.groups import from_zero, group_count

_Z_95 = 1.959964


def wilson_interval(share: float, trials: float) -> list[float]:
    """The score interval for a proportion (Wilson, 1927)."""
    padding = _Z_95**2 / trials
    middle = (share + padding / 2) / (1 + padding)
    variance = padding * share * (1 - share) + padding**2 / 4
    half = math.sqrt(variance) / (1 + padding)
    return [middle - half if share > 0 else 0.0, middle + half if share < 1 else 1.0]


def share_interval(hits: Flags, groups: Ints) -> list[float]:
    """Wilson's, on the number of independent rows that these are worth (Korn and Graubard)."""
    share = float(hits.mean())
    count = group_count(groups)
    if count == len(hits):
        return wilson_interval(share, count)
    worth = _worth(share, _margin((hits - share) / len(hits), groups), otherwise=count)
    return wilson_interval(share, min(worth, len(hits)))


def outranked(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of the others that are lower. A tie counts half."""
    others = np.sort(others)
    lower = others.searchsorted(scores, "left")
    no_higher = others.searchsorted(scores, "right")
    return (lower + no_higher) / (2 * len(others))


def auc_interval(scores: Floats, is_positive: Flags, groups: Ints) -> list[float]:
    """DeLong's variance by group (Obuchowski, 1997), in Wilson's form to stay within 0 and 1."""
    positives = int(is_positive.sum())
    negatives = len(scores) - positives
    placements = np.empty(len(scores))
    placements[is_positive] = outranked(scores[is_positive], scores[~is_positive])
    placements[~is_positive] = 1 - outranked(scores[~is_positive], scores[is_positive])
    area = float(placements[is_positive].mean())
    terms = (placements - area) / np.where(is_positive, positives, negatives)
    rarer = min(group_count(groups[side]) for side in (is_positive, ~is_positive))
    return wilson_interval(area, _worth(area, _margin(terms, groups), otherwise=rarer))


def ratio_interval(above: Floats, below: Floats, groups: Ints) -> list[float] | None:
    """For the ratio of two means that are not negative. It is symmetric in the logarithm."""
    if not below.any():
        return None
    if not above.any():
        return [0.0, 0.0]
    ratio = float(above.mean() / below.mean())
    margin = _margin(above / above.sum() - below / below.sum(), groups)
    return None if margin is None else [ratio / math.exp(margin), ratio * math.exp(margin)]


def _margin(terms: Floats, groups: Ints) -> float | None:
    """Half the width of the interval on the terms' sum. One group cannot tell."""
    group_of_row = from_zero(groups)
    sums = np.bincount(group_of_row, terms)
    count = len(sums)
    if count < 2:
        return None
    variance = (sums**2).sum() * count / (count - 1)
    return float(t.ppf(0.975, count - 1) * math.sqrt(variance))


def _worth(share: float, margin: float | None, otherwise: int) -> float:
    """The number of independent trials that would give this margin."""
    if margin is None or margin < 1e-12:
        return otherwise
    return share * (1 - share) * (_Z_95 / margin) ** 2
