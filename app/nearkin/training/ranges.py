"""Learning each feature's plausible range from the training data."""

import math
from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.schema.feature import Feature
from nearkin.schema.ranges import Ranges

_TAILS = 2.0  # A value may pass the extreme seen by this many times its distance from the median.
_NEAR_ZERO = 0.1  # Of the median. Values that come this near to zero may reach it.
_FEW_STRAYS = 0.15  # In a record. Up to here, limits need no stretching.
_STRETCH_PER_DOUBLING = 0.4
_SURELY_SEEN = 10  # Of so many expected values, none turns up once in 22,000 tables.
_DIGITS = 4  # Limits are rounded outwards, so that the range in a message is the one applied.


def fit_ranges(features: Sequence[Feature], values: Floats) -> Ranges:
    stretch = _stretch(*values.shape)
    seen, usual, plausible = np.empty((3, len(features), 2))
    for at, (feature, column) in enumerate(zip(features, values.T, strict=True)):
        measured = column[~np.isnan(column)]
        low, high = seen[at] = usual[at] = (
            (measured.min(), measured.max()) if len(measured) else (0, 0)
        )
        if feature.kind.declared_range:
            plausible[at] = feature.kind.declared_range
        elif feature.categories:
            usual[at] = 0, len(feature.categories) - 1
            plausible[at] = -np.inf, np.inf
        elif low == high:
            plausible[at] = -np.inf, np.inf  # Whatever its value, it cannot mislead the search.
        else:
            plausible[at] = _limits(measured, stretch)
            if stretch > 1:
                usual[at] = _limits(measured, (stretch - 1) / 2)
    return Ranges(seen=seen, usual=usual, plausible=plausible + 0.0)  # The sum turns -0 into 0.


def _stretch(rows: int, features: int) -> float:
    """The limits are for whole records, each of which has a chance to stray in every feature.

    A new value passes the extremes of n others with chance 2 / (n + 1). Tails fall off about
    exponentially, so limits must move out with the logarithm of the chances that a record has.
    """
    strays = 2 * features / (rows + 1)
    return 1 + _STRETCH_PER_DOUBLING * math.log2(max(1, strays / _FEW_STRAYS))


def _limits(values: Floats, stretch: float) -> tuple[float, float]:
    low = _rounded_down(_lowest_plausible(values, stretch))
    return low, -_rounded_down(_lowest_plausible(-values, stretch))


def _lowest_plausible(values: Floats, stretch: float) -> float:
    low = float(values.min())
    median = float(np.median(values))
    high = float(values.max())
    if _is_lower_code(values == low, values == high):
        return low
    doubt = stretch * (1 + 10 / len(values))  # Few rows show little of the tails.
    tail = max(median - low, (high - low) / 4)
    floor = low - _TAILS * doubt * tail
    if high <= 0 and median < 0:
        # Sizes spread by ratios, so a long tail may go on for longer than its width suggests.
        return min(floor, low * math.pow(min(math.sqrt(low / median), 10), stretch))
    if low < 0:
        return floor
    counts_from_one = low == 1 and not (values % 1).any()
    if low <= median * _NEAR_ZERO ** (1 / max(stretch, 1) ** 2) or counts_from_one:
        return max(floor, 0.0)  # No value was negative, so a negative one has the wrong sign.
    # Towards zero, sizes shrink by ratios. This catches a unit that is 10 or 100 times larger.
    return max(floor, low * math.pow(min(low / median, 0.5), doubt))


def _is_lower_code(is_low: Flags, is_high: Flags) -> bool:
    """Whether there are just two codes, such as 0 and 1, so that a third means another coding.

    They could be counts, but then by Poisson's law some would lie a step beyond.
    """
    at_low = int(is_low.sum())
    at_high = int(is_high.sum())
    expected_beyond = at_low**2 / (2 * at_high)
    return at_low + at_high == len(is_low) and min(at_low, at_high, expected_beyond) >= _SURELY_SEEN


def _rounded_down(value: float) -> float:
    if not 1e-300 < abs(value) < 1e300:
        return value
    step = 10.0 ** (math.floor(math.log10(abs(value))) + 1 - _DIGITS)
    return float(f"{math.floor(value / step) * step:.6g}")
