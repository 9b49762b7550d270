"""The first step of every distance: impute, scale and, if asked, project on principal components."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel

_FARTHEST = 1e100  # Squares of larger values would overflow.


@dataclass(frozen=True)
class Scaler:
    numeric: Ints  # Positions of the numeric features, in axis order.
    categorical: Ints
    fill: Floats  # By feature: the median, or the commonest category.
    centre: Floats  # By numeric axis.
    factor: Floats  # By numeric axis. 0 for a constant feature, which then has no effect.
    components: Floats  # (component, numeric axis). No rows without PCA.
    mismatch: Floats  # By category axis: the gap between two different categories.

    @property
    def numbers(self) -> int:
        return len(self.components) or len(self.numeric)

    def transform(self, values: Floats) -> Floats:
        """Records as points: `numbers` scaled numbers, then the category codes."""
        return _scale(values, self.numeric, self.categorical, self.fill, self.centre, self.factor, self.components)


@kernel(holds_gil=True)
def _scale(
    values: Floats,
    numeric: Ints,
    categorical: Ints,
    fill: Floats,
    centre: Floats,
    factor: Floats,
    components: Floats,
) -> Floats:
    numbers = len(components) or len(numeric)
    points = np.zeros((len(values), numbers + len(categorical)))
    for row in range(len(values)):
        for axis in range(len(numeric)):
            value = values[row, numeric[axis]]
            if np.isnan(value):
                value = fill[numeric[axis]]
            scaled = min(max((value - centre[axis]) * factor[axis], -_FARTHEST), _FARTHEST) if factor[axis] else 0.0
            if not len(components):
                points[row, axis] = scaled
            for component in range(len(components)):
                points[row, component] += scaled * components[component, axis]
        for axis in range(len(categorical)):
            value = values[row, categorical[axis]]
            points[row, numbers + axis] = fill[categorical[axis]] if np.isnan(value) else value
    return points
