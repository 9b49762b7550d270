"""Learning each feature's plausible range from the training data."""

import math
from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.feature import Feature
from nearkin.schema.ranges import Ranges

_TAILS = 2.0  # A value may pass the most extreme one seen by this many times its distance from the median.
_NEAR_ZERO = 0.1  # Of the median. Values that come this near to zero may reach it.


def fit_ranges(features: Sequence[Feature], values: Floats) -> Ranges:
    seen, plausible = np.empty((2, len(features), 2))
    for at, (feature, column) in enumerate(zip(features, values.T, strict=True)):
        measured = column[~np.isnan(column)]
        seen[at] = measured.min(), measured.max()
        if feature.categories is not None or seen[at, 0] == seen[at, 1]:
            plausible[at] = -np.inf, np.inf  # Whatever its value, it cannot mislead the search.
        else:
            plausible[at] = _rounded_down(_floor(measured)), -_rounded_down(_floor(-measured))
        plausible[at] = feature.declared or plausible[at]
    return Ranges(seen, plausible + 0.0)


def _floor(values: Floats) -> float:
    """The lowest plausible value."""
    low, median, high = float(values.min()), float(np.median(values)), float(values.max())
    doubt = 1 + 10 / len(values)  # Few rows show little of the tails.
    floor = low - _TAILS * doubt * max(median - low, (high - low) / 4)
    if high <= 0 and median < 0:
        # Sizes spread by ratios, so a long tail may go on for longer than its width suggests.
        return min(floor, low * min(math.sqrt(low / median), 10))
    if low < 0:
        return floor
    if low <= _NEAR_ZERO * median or (low == 1 and not (values % 1).any()):
        return max(floor, 0.0)  # No value was negative, so a negative one has the wrong sign.
    # Towards zero, sizes shrink by ratios: this is what catches a value in a unit 10 or 100 times larger.
    return max(floor, low * min((low / median) ** doubt, 0.5**doubt))


def _rounded_down(value: float) -> float:
    """To four significant digits, so that the range in a message is the range that is applied."""
    if not 1e-300 < abs(value) < 1e300:
        return value
    step = 10.0 ** (math.floor(math.log10(abs(value))) - 3)
    return float(f"{math.floor(value / step) * step:.6g}")
