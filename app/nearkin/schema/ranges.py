"""Which values to answer, which to warn about, and which to refuse."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import Problem
from nearkin.jit import kernel
from nearkin.model.replies import Notice
from nearkin.schema.feature import Feature, Records

_FINE, _MISSING, _BEYOND, _IMPLAUSIBLE, _UNDECLARED, _INFINITE = range(6)


@dataclass(frozen=True)
class Ranges:
    """Each is (feature, low then high)."""

    seen: Floats
    plausible: Floats


class Screen:
    def __init__(self, features: Sequence[Feature], ranges: Ranges) -> None:
        self._features = features
        declared = np.array([feature.declared or (-np.inf, np.inf) for feature in features], np.float64)
        self._limits = np.concatenate([ranges.seen, ranges.plausible, declared], axis=1)
        self._verdict = cache(self._write_verdict)

    def check(
        self, records: Records, extrapolate: bool
    ) -> tuple[Floats, dict[int, list[Notice]], dict[int, list[Problem]]]:
        """The values to answer, with refused rows blanked, then warnings and problems by row."""
        values, problems = records.values, records.problems
        notices: dict[int, list[Notice]] = {}
        grades, all_fine = _grade(values, self._limits)
        if all_fine and not problems:
            return values, notices, problems

        grades[list(problems)] = _FINE
        problems = dict(problems)
        by_grades: dict[bytes, tuple[list[Notice], list[Problem]]] = {}  # Rows tend to go wrong alike.
        for row in np.flatnonzero(grades.any(axis=1)).tolist():
            key = grades[row].tobytes()
            warnings, refusals = by_grades.get(key) or by_grades.setdefault(key, self._judge(key, extrapolate))
            if refusals:
                problems[row] = refusals
            else:
                notices[row] = warnings.copy()
        if problems:
            values = values.copy()
            values[list(problems)] = np.nan
        return values, notices, problems

    def _judge(self, grades: bytes, extrapolate: bool) -> tuple[list[Notice], list[Problem]]:
        if grades.count(_MISSING) == len(grades):
            return [], [Problem((), "Every feature is null. At least one must be measured.", "all_missing")]
        found = [self._verdict(column, grade, extrapolate) for column, grade in enumerate(grades) if grade]
        return [each for each in found if isinstance(each, Notice)], [
            each for each in found if isinstance(each, Problem)
        ]

    def _write_verdict(self, column: int, grade: int, extrapolate: bool) -> Notice | Problem:
        feature = self._features[column]
        name = feature.name
        seen, plausible, declared = (f"{low:.6g} to {high:.6g}" for low, high in self._limits[column].reshape(3, 2))
        if grade == _MISSING:
            stand_in = "training median" if feature.categories is None else "commonest category"
            return Notice("imputed", name, f"{name} was not measured. The {stand_in} stands in for it.")
        if feature.categories is not None:
            return Notice("unseen_category", name, f"{name} has a category that the training data does not.")
        if grade == _BEYOND:
            return Notice("outside_training_range", name, f"{name} is outside the training data's range, {seen}.")
        if grade == _INFINITE:
            return Problem((name,), f"{name} must be a finite number.", "finite_number")
        if grade == _UNDECLARED:
            return Problem((name,), f"{name} must be from {declared}.", "out_of_range")
        message = f"{name} is outside its plausible range, {plausible}. Check its unit and sign"
        if extrapolate:
            return Notice("extrapolated", name, f"{message}.")
        return Problem((name,), f"{message}, or ask to extrapolate.", "implausible")


@kernel(holds_gil=True)
def _grade(values: Floats, limits: Floats) -> tuple[NDArray[np.int8], bool]:
    grades, all_fine = np.zeros(values.shape, np.int8), True
    for row in range(len(values)):
        for column in range(len(limits)):
            value = values[row, column]
            if limits[column, 0] <= value <= limits[column, 1]:
                continue
            all_fine = False
            if np.isnan(value):
                grades[row, column] = _MISSING
            elif np.isinf(value):
                grades[row, column] = _INFINITE
            elif not limits[column, 4] <= value <= limits[column, 5]:
                grades[row, column] = _UNDECLARED
            elif not limits[column, 2] <= value <= limits[column, 3]:
                grades[row, column] = _IMPLAUSIBLE
            else:
                grades[row, column] = _BEYOND
    return grades, all_fine
