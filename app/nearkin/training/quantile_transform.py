"""Fitting the quantile transform."""

from dataclasses import replace

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.quantile_transform import SLOPE, QuantileTransform

_SEGMENTS = 12
_RANK_SHARE = 0.5


def fit_quantile_transform(numbers: Floats) -> QuantileTransform:
    """Each axis becomes an even blend of its standard score and its standardised rank.

    The blend is standardised again, and a constant axis becomes 0.
    """
    numbers = np.ascontiguousarray(numbers)
    zeros = np.zeros(numbers.shape[1])
    segments = _rank_segments(numbers)
    to_rank = QuantileTransform(slope=zeros, offset=zeros, segments=segments)
    segments[:, SLOPE] *= _ratio(_RANK_SHARE, to_rank.transform(numbers).std(axis=0))

    varies = np.ptp(numbers, axis=0) > 0
    slope = _ratio(1 - _RANK_SHARE, numbers.std(axis=0) * varies)
    blend = replace(to_rank, slope=slope).transform(numbers)

    factor = _ratio(1, blend.std(axis=0))
    segments[:, SLOPE] *= factor
    offset = -blend.mean(axis=0) * factor
    return QuantileTransform(slope=slope * factor, offset=offset, segments=segments)


def _rank_segments(numbers: Floats) -> Floats:
    """Straight lines through the mid-ranks of evenly spaced quantiles."""
    ordered = np.sort(numbers, axis=0)
    places = np.linspace(0, len(ordered) - 1, _SEGMENTS + 1)
    knots = ordered[places.round().astype(int)]
    ranks = [(ordered < knot).sum(axis=0) + (ordered <= knot).sum(axis=0) for knot in knots]
    widths = np.diff(knots, axis=0)
    slopes = _ratio(np.diff(ranks, axis=0), widths)
    return np.stack([knots[:-1], widths, slopes], axis=1)


def _ratio(above: Floats | float, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    ratio: Floats = np.divide(above, below, out=np.zeros(below.shape), where=below > 1e-150)
    return ratio
