"""The smooth part of the auxiliary model.

It is linear in the numbers, the categories, and the Nyström features of a point, which are its
kernel similarities to a few training points (Williams and Seeger, 2001).
"""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import VECTORISED_SUMS, helper, kernel

_TILE_ROWS = 8  # Their features stay in the fastest cache while the coefficients pass.


@dataclass(frozen=True, kw_only=True)
class SmoothModel:
    """Takes quantile-transformed points."""

    landmarks: Floats  # (axis, landmark)
    kernel_weights: Floats  # By axis: its weight in the squared distance to a landmark.
    numeric_coefficients: Floats  # (logit, numeric axis)
    landmark_coefficients: Floats  # (logit, landmark)
    category_coefficients: Floats  # (category, logit), for the categories of all features.
    category_starts: Ints  # By category axis: its first row in `category_coefficients`.
    intercepts: Floats  # By logit.

    def logits(self, points: Floats) -> Floats:
        """(point, logit)"""
        return _logits(
            points,
            self.landmarks,
            self.kernel_weights,
            self.numeric_coefficients,
            self.landmark_coefficients,
            self.category_coefficients,
            self.category_starts,
            self.intercepts,
        )


@kernel(fastmath=VECTORISED_SUMS)
def nystrom_features(
    points: Floats, numeric_axes: int, landmarks: Floats, kernel_weights: Floats
) -> Floats:
    """(point, landmark): the rational quadratic kernel, (1 + d² / 4)⁻⁴.

    It is close to the Gaussian exp(-d²), and needs no exponential.
    """
    features = np.zeros((len(points), landmarks.shape[1]))
    for row in range(len(points)):
        # Four axes at a time, which spares three in four of the loads and stores of the sums.
        whole = numeric_axes - numeric_axes % 4
        for first in range(0, whole, 4):
            values = _four(points[row], first)
            weights = _four(kernel_weights, first)
            for landmark in range(landmarks.shape[1]):
                total = features[row, landmark]
                for at in range(4):
                    delta = values[at] - landmarks[np.uint64(first + at), landmark]
                    total += weights[at] * delta * delta
                features[row, landmark] = total
        for axis in range(whole, len(landmarks)):
            value = points[row, axis]
            weight = kernel_weights[axis]
            if axis < numeric_axes:
                for landmark in range(landmarks.shape[1]):
                    delta = value - landmarks[axis, landmark]
                    features[row, landmark] += weight * delta * delta
            else:
                for landmark in range(landmarks.shape[1]):
                    features[row, landmark] += weight * (value != landmarks[axis, landmark])
        for landmark in range(landmarks.shape[1]):
            root = 1 / (1 + features[row, landmark] / 4)
            features[row, landmark] = (root * root) * (root * root)
    return features


@helper
def _four(array: Floats, first: int) -> tuple[float, ...]:
    return array[first], array[first + 1], array[first + 2], array[first + 3]


@kernel(fastmath=VECTORISED_SUMS)
def _logits(
    points: Floats,
    landmarks: Floats,
    kernel_weights: Floats,
    numeric_coefficients: Floats,
    landmark_coefficients: Floats,
    category_coefficients: Floats,
    category_starts: Ints,
    intercepts: Floats,
) -> Floats:
    numeric_axes = numeric_coefficients.shape[1]
    features = nystrom_features(points, numeric_axes, landmarks, kernel_weights)
    logits = np.empty((len(points), len(intercepts)))
    for start in range(0, len(points), _TILE_ROWS):
        for logit in range(len(intercepts)):
            for row in range(start, min(start + _TILE_ROWS, len(points))):
                total = intercepts[logit]
                for axis in range(numeric_axes):
                    total += points[row, axis] * numeric_coefficients[logit, axis]
                for landmark in range(features.shape[1]):
                    total += features[row, landmark] * landmark_coefficients[logit, landmark]
                for axis in range(len(category_starts)):
                    code = int(points[row, numeric_axes + axis])
                    total += category_coefficients[category_starts[axis] + code, logit]
                logits[row, logit] = total
    return logits
