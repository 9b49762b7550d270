"""What a user should know about a model that was just trained."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from nearkin.model.fitted import Fitted

_NAMES_SHOWN = 10


def training_notes(fitted: Fitted) -> Iterator[str]:
    seen, calibration, labels = fitted.ranges.seen, fitted.calibration, fitted.target.labels
    if constant := _names((feature.name for feature in fitted.features), seen[:, 0] == seen[:, 1]):
        yield f"Constant, so without effect: {constant}."
    if fitted.scores["holdout"] is None:
        yield "There are too few rows for a hold-out, so the model has no scores to trust."

    unbounded = np.isinf(calibration.thresholds(calibration.coverage))
    needs = f"coverage {calibration.coverage:g} needs {math.ceil(round(1 / (1 - calibration.coverage), 9)) - 1}"
    if labels is None:
        if unbounded.any():
            yield f"Too few rows were validated ({needs}), so intervals are unbounded."
        return
    if unvalidated := _names(labels, [not len(scores) for scores in calibration.scores]):
        yield f"Too rare to hold out, so cannot be validated: {unvalidated}."
    if always := _names(labels, unbounded):
        yield f"Always in the prediction set, for too few validated rows ({needs} of a class): {always}."


def _names(names: Iterable[str], chosen: Iterable[object]) -> str:
    quoted = [f"'{name}'" for name, wanted in zip(names, chosen, strict=True) if wanted]
    more = f" and {len(quoted) - _NAMES_SHOWN:,} more" if len(quoted) > _NAMES_SHOWN else ""
    return ", ".join(quoted[:_NAMES_SHOWN]) + more
