"""The probability from which the positive class is predicted, set on held-out rows."""

import math

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from nearkin.arrays import Floats
from nearkin.errors import ThresholdError
from nearkin.groups import group_count
from nearkin.model.conformal import OperatingPoint, quantile, thinned
from nearkin.training.config import TrainingConfig
from nearkin.training.rows import Rows

_FEWEST_FOR_COST = 5  # Groups of each class.
_NEAR_ZERO = 1e-3


def fit_operating_point(
    config: TrainingConfig, positive: int, rows: Rows, held_out: Floats, own: Floats | None = None
) -> OperatingPoint | None:
    """`held_out` are the rows' probabilities, and `own` the saved model's. None if too few."""
    is_positive = rows.outcomes == positive
    sizes = [group_count(rows.groups[side]) for side in (is_positive, ~is_positive)]
    if config.cost is not None:
        if min(sizes) < _FEWEST_FOR_COST:
            return None
        return OperatingPoint(
            positive, _break_even(held_out[:, positive], is_positive, config.cost)
        )
    # As for prediction sets, the saved model's own probabilities keep tied records in.
    pools = [each[is_positive, positive] for each in (held_out, own) if each is not None]
    lowest_first = np.min([thinned(pool, sizes[0]) for pool in pools], axis=0)
    threshold = float(quantile(lowest_first, 1 - (config.sensitivity or 0)))
    return OperatingPoint(positive, max(threshold, 0.0)) if math.isfinite(threshold) else None


def too_few_rows(config: TrainingConfig) -> ThresholdError:
    if config.sensitivity is None:
        return ThresholdError(f"--cost needs {_FEWEST_FOR_COST} validated subjects of each class.")
    needed = math.ceil(round(1 / (1 - config.sensitivity), 9)) - 1
    return ThresholdError(
        f"A sensitivity of {config.sensitivity:g} needs {needed:,} validated subjects of the "
        "positive class. Add some, or ask for less."
    )


def _break_even(probabilities: Floats, is_positive: Floats, cost: float) -> float:
    """Where the true risk is 1 / (1 + cost), by Platt's recalibration of the probabilities."""
    odds = logit(probabilities * (1 - 2 * _NEAR_ZERO) + _NEAR_ZERO)
    fitted = LogisticRegression().fit(odds[:, None], is_positive)
    slope = max(float(fitted.coef_[0, 0]), 1e-9)
    intercept = float(fitted.intercept_[0] + (fitted.coef_[0, 0] - slope) * odds.mean())
    break_even_odds = (-math.log(cost) - intercept) / slope
    stated = (expit(break_even_odds) - _NEAR_ZERO) / (1 - 2 * _NEAR_ZERO)
    return float(np.clip(stated, 0, 1))
