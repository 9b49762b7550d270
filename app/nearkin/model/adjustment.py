"""Moving each neighbour's value to the case, by the auxiliary model's difference between them.

It takes two steps, so that the search can hold values that suit every case. Each training row
has its own side removed, and after the vote the case's side is restored.
"""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.encoder import Encoder

_LARGEST_EXPONENT = 100.0


class Adjustment(NamedTuple):
    """Both steps take the points' logit axis."""

    per_axis: float  # What one unit of it adds to a value, or to its logarithm.
    by_ratio: bool
    low: float  # Of the training outcomes. No answer leaves their range.
    high: float

    @classmethod
    def of(cls, encoder: Encoder, reliance: float, outcomes: Floats) -> Self:
        span = float(outcomes.min()), float(outcomes.max())
        if encoder.learned is None or not (reliance and encoder.strength):
            return cls(0.0, False, *span)
        model = encoder.learned.auxiliary_model
        axis_per_logit = encoder.strength * float(encoder.learned.projection[0, 0])
        return cls(reliance * model.outcome_scale / axis_per_logit, model.is_logarithmic, *span)

    def removed(self, outcomes: Floats, axis: Floats) -> Floats:
        return outcomes / self._ratios(axis) if self.by_ratio else outcomes - self.per_axis * axis

    def restored(self, values: Floats, votes: Floats, axis: Floats) -> Floats:
        """`votes` are the means of such `values`, and decide how far all of them may move."""
        if not self.per_axis:
            return values
        if not self.by_ratio:
            shifts: Floats = (self.per_axis * axis).clip(self.low - votes, self.high - votes)
            return values + shifts
        answers: Floats = (votes * self._ratios(axis)).clip(self.low, self.high)
        shares: Floats = values / np.where(votes > 0, votes, 1)
        return shares * answers

    def _ratios(self, axis: Floats) -> Floats:
        ratios: Floats = np.exp((self.per_axis * axis).clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        return ratios
