"""What is learned from the outcomes, as a fixed transform of scaled points.

Each number is bent towards its rank, which tames skew, and each feature has a weight. A small smooth model
then gives every point a *leaning*: a logit per class, or a value for regression. The learned distance is
Manhattan over the weighted features plus the leanings. Prediction sets use the leanings under any distance.
"""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import kernel

_SUMS = {"reassoc", "contract"}  # Lets loops vectorise. Each row is still computed alone, in one fixed order.


@dataclass(frozen=True)
class Guide:
    line: Floats  # (slope then offset, number)
    bends: Floats  # (segment, start then width then slope, number)
    weights: Floats  # By axis.
    landmarks: Floats  # (axis, landmark): bent training points.
    reach: Floats  # By axis: its weight in the squared distance to a landmark.
    on_numbers: Floats  # (leaning, number)
    on_landmarks: Floats  # (leaning, landmark)
    on_levels: Floats  # (level, leaning), for the categories of all features. The last row is the intercept.
    level_starts: Ints  # By category axis: its first row in `on_levels`.
    mixing: Floats  # (leaning, extra axis)

    def transform(self, scaled: Floats, strength: float) -> tuple[Floats, Floats]:
        """Points of the learned distance, and leanings. `strength` is the weight of the leanings in the points."""
        return _transform(
            scaled,
            self.line,
            self.bends,
            self.weights,
            self.landmarks,
            self.reach,
            self.on_numbers,
            self.on_landmarks,
            self.on_levels,
            self.level_starts,
            self.mixing,
            strength,
        )


@kernel(fastmath=_SUMS)
def bend(scaled: Floats, line: Floats, bends: Floats) -> Floats:
    bent, numbers = np.empty(scaled.shape), line.shape[1]
    for row in range(len(scaled)):
        for axis in range(numbers):
            bent[row, axis] = scaled[row, axis] * line[0, axis] + line[1, axis]
        for segment in range(len(bends)):
            for axis in range(numbers):
                along = min(max(scaled[row, axis] - bends[segment, 0, axis], 0.0), bends[segment, 1, axis])
                bent[row, axis] += along * bends[segment, 2, axis]
        for axis in range(numbers, scaled.shape[1]):
            bent[row, axis] = scaled[row, axis]
    return bent


@kernel(fastmath=_SUMS)
def closeness(bent: Floats, numbers: int, landmarks: Floats, reach: Floats) -> Floats:
    """(point, landmark), from 1 down to 0. The curve is close to a Gaussian and needs no exponential."""
    result = np.zeros((len(bent), landmarks.shape[1]))
    for row in range(len(bent)):
        for axis in range(len(landmarks)):
            value, weight = bent[row, axis], reach[axis]
            if axis < numbers:
                for mark in range(landmarks.shape[1]):
                    gap = value - landmarks[axis, mark]
                    result[row, mark] += weight * gap * gap
            else:
                for mark in range(landmarks.shape[1]):
                    result[row, mark] += weight * (value != landmarks[axis, mark])
        for mark in range(landmarks.shape[1]):
            root = 1 / (1 + result[row, mark] / 4)
            result[row, mark] = (root * root) * (root * root)
    return result


@kernel(fastmath=_SUMS)
def _transform(
    scaled: Floats,
    line: Floats,
    bends: Floats,
    weights: Floats,
    landmarks: Floats,
    reach: Floats,
    on_numbers: Floats,
    on_landmarks: Floats,
    on_levels: Floats,
    level_starts: Ints,
    mixing: Floats,
    strength: float,
) -> tuple[Floats, Floats]:
    numbers, extra = line.shape[1], mixing.shape[1] if strength else 0
    bent = bend(scaled, line, bends)
    close = closeness(bent, numbers, landmarks, reach)
    points = np.zeros((len(bent), extra + bent.shape[1]))
    leanings = np.empty((len(bent), len(mixing)))
    for row in range(len(bent)):
        for leaning in range(len(mixing)):
            total = on_levels[len(on_levels) - 1, leaning]
            for axis in range(numbers):
                total += bent[row, axis] * on_numbers[leaning, axis]
            for mark in range(close.shape[1]):
                total += close[row, mark] * on_landmarks[leaning, mark]
            for axis in range(len(level_starts)):
                if bent[row, numbers + axis] >= 0:  # An unseen category leans nowhere.
                    total += on_levels[level_starts[axis] + int(bent[row, numbers + axis]), leaning]
            leanings[row, leaning] = total
            for axis in range(extra):
                points[row, axis] += strength * total * mixing[leaning, axis]
        for axis in range(bent.shape[1]):
            points[row, extra + axis] = bent[row, axis] * (weights[axis] if axis < numbers else 1.0)
    return points, leanings
