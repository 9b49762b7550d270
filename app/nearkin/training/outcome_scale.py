"""The scale on which the auxiliary model sees a regression's outcomes. All folds share it."""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Floats

_OUTLIER_SPANS = 3  # Beyond the middle 98% of the outcomes, in widths of that middle.
_ROUNDING = 1e-12


class OutcomeScale(NamedTuple):
    """The default leaves them as they are."""

    log_offset: float | None = None  # With one, the scale is that of log(outcome + offset).
    low: float = -np.inf
    high: float = np.inf
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, outcomes: Floats) -> Self:
        """Costs and counts differ by ratios. Adding to the small ones would take them below 0."""
        is_skewed = outcomes.min() >= 0 and _without_outliers(outcomes).std() > np.median(outcomes)
        offset = float(np.quantile(outcomes[outcomes > 0], 0.25)) if is_skewed else None
        values = _without_outliers(cls(offset).of(outcomes))
        low, high = float(values.min()), float(values.max())
        varies = high - low > _ROUNDING * max(high, -low)
        spread = float(values.std()) if varies else 0.0
        return cls(offset, low, high, float(values.mean()), spread or 1.0)

    def of(self, outcomes: Floats) -> Floats:
        if self.log_offset is not None:
            outcomes = np.log(outcomes + self.log_offset)
        clipped: Floats = outcomes.clip(self.low, self.high)
        return (clipped - self.centre) / self.spread


def _without_outliers(values: Floats) -> Floats:
    """One mistyped outcome would otherwise be all that the model tries to fit."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    margin = _OUTLIER_SPANS * (high - low)
    clipped: Floats = values.clip(low - margin, high + margin) if margin else values
    return clipped
