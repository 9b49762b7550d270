"""A piecewise-linear map that moves each number towards its rank, which tames skew."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats
from nearkin.jit import VECTORISED_SUMS, kernel

START, WIDTH, SLOPE = range(3)


@dataclass(frozen=True, kw_only=True)
class QuantileTransform:
    """f(x) = slope * x + offset + Σ segment slope * clip(x - start, 0, width)."""

    slope: Floats  # By numeric axis.
    offset: Floats
    segments: Floats  # (segment, START then WIDTH then SLOPE, numeric axis)

    def transform(self, points: Floats) -> Floats:
        """Category codes, which follow the numeric axes, pass through."""
        return _transform(points, self.slope, self.offset, self.segments)


@kernel(fastmath=VECTORISED_SUMS)
def _transform(points: Floats, slope: Floats, offset: Floats, segments: Floats) -> Floats:
    result = np.empty(points.shape)
    numeric_axes = len(slope)
    for row in range(len(points)):
        for axis in range(numeric_axes):
            result[row, axis] = points[row, axis] * slope[axis] + offset[axis]
        for segment in range(len(segments)):
            for axis in range(numeric_axes):
                past_start = max(points[row, axis] - segments[segment, START, axis], 0.0)
                along = min(past_start, segments[segment, WIDTH, axis])
                result[row, axis] += along * segments[segment, SLOPE, axis]
        for axis in range(numeric_axes, points.shape[1]):
            result[row, axis] = points[row, axis]
    return result
