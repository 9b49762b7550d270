"""Whether a model is better than guessing."""

import math

import numpy as np

from nearkin.arrays import Floats
from nearkin.evaluation.validation import (
    ClassificationCv,
    ClassificationHoldout,
    RegressionHoldout,
    Validation,
)

_EACH_PAIR_TWICE = 2  # In cross-validation two rows predict each other, which doubles the variance.


def skill(validation: Validation, outcomes: Floats) -> float:
    """By how many standard errors cross-validation beat guessing. 0 if nothing was validated.

    Guessing gives a ROC-AUC of 1/2, with Mann and Whitney's variance, or a correlation of 0.
    """
    cv = validation.cv
    holdout = validation.holdout
    if cv is None:
        return 0.0
    independent = cv.rows / _EACH_PAIR_TWICE
    if holdout and holdout.groups:
        independent *= holdout.groups / holdout.rows
    # The choice of settings flatters `cv`, so it serves only where the hold-out is a mere part.
    if holdout and (holdout.held_out or holdout.rows < cv.rows):
        holdout = None
    if isinstance(cv, ClassificationCv):
        area = holdout.roc_auc if isinstance(holdout, ClassificationHoldout) else cv.roc_auc
        return 0.0 if area is None else (area - 0.5) / _error_of_area(outcomes, independent)
    rmse = holdout.rmse if isinstance(holdout, RegressionHoldout) else cv.mean
    explained = 1 - rmse**2 / outcomes.var()
    return math.sqrt(max(0.0, explained) * independent)


def _error_of_area(outcomes: Floats, rows: float) -> float:
    """The area is a mean over the classes, of which all but one are free."""
    sizes = np.bincount(outcomes.astype(np.int64))
    shares = sizes[sizes > 1] / len(outcomes)  # A class of one is never held out.
    variances = 1 / (12 * rows * shares * (1 - shares))
    return math.sqrt(variances.mean() / max(1, len(shares) - 1))
