"""The learned metric: Manhattan distance over weighted features and the auxiliary logits."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats
from nearkin.jit import VECTORISED_SUMS, kernel
from nearkin.metric.auxiliary_model import AuxiliaryModel
from nearkin.metric.quantile_transform import QuantileTransform


@dataclass(frozen=True, kw_only=True)
class LearnedMetric:
    """What training learns from the outcomes, as a fixed transform of scaled points."""

    quantile_transform: QuantileTransform
    feature_weights: Floats  # By axis.
    auxiliary_model: AuxiliaryModel
    projection: Floats  # (logit, logit axis)

    def logits(self, scaled: Floats) -> Floats:
        return self.auxiliary_model.logits(self.quantile_transform.transform(scaled))

    def points(self, transformed: Floats, logits: Floats, strength: float) -> Floats:
        """A point has its logit axes first, which `strength` multiplies."""
        numeric_weights = self.feature_weights[: len(self.quantile_transform.slope)]
        return _join(transformed, numeric_weights, logits, self.projection, strength)


@kernel(holds_gil=True, fastmath=VECTORISED_SUMS)
def _join(
    transformed: Floats, weights: Floats, logits: Floats, projection: Floats, strength: float
) -> Floats:
    logit_axes = projection.shape[1] if strength else 0
    points = np.zeros((len(transformed), logit_axes + transformed.shape[1]))
    for row in range(len(transformed)):
        for logit in range(len(projection)):
            for axis in range(logit_axes):
                points[row, axis] += strength * logits[row, logit] * projection[logit, axis]
        for axis in range(transformed.shape[1]):
            weight = weights[axis] if axis < len(weights) else 1.0  # A code must stay whole.
            points[row, logit_axes + axis] = transformed[row, axis] * weight
    return points
