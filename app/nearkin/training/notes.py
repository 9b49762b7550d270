"""What a user should know about a model that was just trained."""

import math
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from nearkin.arrays import Ints
from nearkin.errors import listing
from nearkin.model.fitted import Fitted
from nearkin.schema.dataset import LIKELY_LEAK

_NAMES_SHOWN = 10


def training_notes(fitted: Fitted, copies: Ints | None, leaks: list[int]) -> Iterator[str]:
    names = fitted.dataset.schema.names
    for at in leaks[:_NAMES_SHOWN]:
        yield (
            f"{LIKELY_LEAK} '{names[at]}' gives the answer away on its own. If it is not known "
            "when a prediction is needed, these scores are false: leave it out with --ignore."
        )
    if copies is not None:
        count = len(copies) - len(np.unique(copies))
        yield f"{count:,} rows are copies of others, and stayed in one fold with their originals."
    if telling := [names[at] for at in sorted(fitted.encoder.telling_gaps)]:
        yield (
            f"A gap in {listing(telling, _NAMES_SHOWN)} tells of the outcome, so the vote uses it. "
            "It rules out no more than a gap by accident would."
        )
    low, high = fitted.ranges.seen.T
    is_constant = low == high
    is_constant[fitted.encoder.telling_gaps] = False
    if constant := _names(names, is_constant):
        yield f"Constant, so without effect: {constant}."
    unit = "groups" if fitted.dataset.groups is not None or copies is not None else "rows"
    if fitted.validation.holdout is None:
        yield f"There are too few {unit} for a hold-out, so the model has no scores to trust."
    yield from _calibration_notes(fitted, unit)


def _calibration_notes(fitted: Fitted, unit: str) -> Iterator[str]:
    calibration = fitted.calibration
    labels = fitted.dataset.target.labels
    unbounded = np.isinf(calibration.thresholds(calibration.coverage))
    fewest_rows = math.ceil(round(1 / (1 - calibration.coverage), 9)) - 1
    needs = f"coverage {calibration.coverage:g} needs {fewest_rows}"
    if labels is None:
        if unbounded.any():
            yield f"Too few {unit} were validated ({needs}), so intervals are unbounded."
        return
    if unvalidated := _names(labels, [not len(scores) for scores in calibration.scores]):
        yield f"Too rare to hold out, so cannot be validated: {unvalidated}."
    if always := _names(labels, unbounded):
        yield (
            f"Always in the prediction set, for too few validated {unit} ({needs} of a class): "
            f"{always}."
        )


def _names(names: Iterable[str], chosen: Iterable[object]) -> str:
    return listing(compress(names, chosen), _NAMES_SHOWN)
