"""What the booster minimises. It works on *outputs*, as (output, row), which give the logits."""

from typing import Protocol

import numpy as np
from scipy.special import expit

from nearkin.arrays import Floats, Singles


class Loss(Protocol):
    """Its targets are (row, output)."""

    ridge: float
    to_logits: Floats  # (output, logit)

    def targets(self, outcomes: Floats) -> Floats: ...

    def means(self, outputs: Singles) -> Singles:
        """What the outputs expect of the targets."""

    def curvatures(self, means: Singles) -> Singles | float:
        """By row."""


class SquaredError:
    """Of standardised values."""

    ridge = 2.0
    to_logits = np.eye(1)

    def targets(self, outcomes: Floats) -> Floats:
        return outcomes[:, None]

    def means(self, outputs: Singles) -> Singles:
        return outputs

    def curvatures(self, means: Singles) -> float:
        return 1.0


class Logistic:
    """The one output is the log odds of the class that `first` names."""

    ridge = 1.0

    def __init__(self, first: int) -> None:
        self._first = first
        self.to_logits = np.where(np.arange(2) == first, 0.5, -0.5)[None]

    def targets(self, outcomes: Floats) -> Floats:
        return np.array(outcomes[:, None] == self._first, np.float64)

    def means(self, outputs: Singles) -> Singles:
        logistic: Singles = expit(outputs)
        return logistic

    def curvatures(self, means: Singles) -> Singles:
        curvatures: Singles = means[0] * (1 - means[0])
        return curvatures


class Softmax:
    """The outputs are the logits, in the `order` given. All classes share one curvature."""

    ridge = 1.0

    def __init__(self, order: list[int]) -> None:
        self._order = order
        self.to_logits = np.eye(len(order))[order]

    def targets(self, outcomes: Floats) -> Floats:
        return np.array(outcomes[:, None] == self._order, np.float64)

    def means(self, outputs: Singles) -> Singles:
        odds: Singles = np.exp(outputs - outputs.max(axis=0))
        odds /= odds.sum(axis=0)
        return odds

    def curvatures(self, means: Singles) -> Singles:
        curvatures: Singles = (means * (1 - means)).sum(axis=0) / 2
        return curvatures


def loss_for(outcomes: Floats, classes: int) -> Loss:
    """Classes go by their first appearance, so that the spelling of labels changes no tree."""
    if not classes:
        return SquaredError()
    order = list(dict.fromkeys([*outcomes.astype(int).tolist(), *range(classes)]))
    return Logistic(order[0]) if classes == 2 else Softmax(order)
