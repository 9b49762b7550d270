"""The first step of every distance: scale and, if asked, project by PCA."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel

_FARTHEST = 1e100  # Squares of larger values would overflow.


@dataclass(frozen=True, kw_only=True)
class Scaler:
    """Maps a number x to (x - centre) * factor. Category codes pass through."""

    numeric: Ints  # Positions of the numeric features, in axis order.
    categorical: Ints  # The same for the categorical ones.
    centre: Floats  # By numeric feature.
    factor: Floats  # By numeric feature. 0 for a constant one, which then has no effect.
    components: Floats  # (principal component, numeric feature). No rows without PCA.
    mismatch: Floats  # By categorical feature: how far apart two different categories are.

    @property
    def numeric_axes(self) -> int:
        return len(self.components) or len(self.numeric)

    def transform(self, values: Floats) -> Floats:
        """Records without gaps as points: scaled numbers, then the category codes."""
        values = np.ascontiguousarray(values)  # Another layout would be compiled for too.
        return _scale(
            values, self.numeric, self.categorical, self.centre, self.factor, self.components
        )


@kernel(holds_gil=True)
def _scale(
    values: Floats,
    numeric: Ints,
    categorical: Ints,
    centre: Floats,
    factor: Floats,
    components: Floats,
) -> Floats:
    numeric_axes = len(components) or len(numeric)
    points = np.zeros((len(values), numeric_axes + len(categorical)))
    for row in range(len(values)):
        for axis in range(len(numeric)):
            value = values[row, numeric[axis]]
            scaled = (value - centre[axis]) * factor[axis] if factor[axis] else 0.0
            scaled = min(max(scaled, -_FARTHEST), _FARTHEST)
            if not len(components):
                points[row, axis] = scaled
            for component in range(len(components)):
                points[row, component] += scaled * components[component, axis]
        for axis in range(len(categorical)):
            points[row, numeric_axes + axis] = values[row, categorical[axis]]
    return points
