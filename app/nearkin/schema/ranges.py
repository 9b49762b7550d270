"""Which values to answer, which to warn about, and which to refuse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import Problem, RecordWarning
from nearkin.jit import kernel
from nearkin.schema.feature import Feature
from nearkin.schema.kind import FeatureRange, span_text
from nearkin.schema.records import Records

# The grades of a value.
_FINE, _MISSING, _UNLIKE_TRAINING, _IMPLAUSIBLE, _UNDECLARED, _UNREADABLE = range(6)
# The kinds of limit, each inside the next.
_SEEN, _PLAUSIBLE, _DECLARED = range(3)

_ALL_MISSING = Problem((), "Every feature is null. At least one must be measured.", "all_missing")


@dataclass(frozen=True, kw_only=True)
class Ranges:
    """Each is (feature, low then high)."""

    seen: Floats
    plausible: Floats

    def of(self, feature: int) -> FeatureRange:
        seen = tuple(self.seen[feature].tolist())
        return FeatureRange(seen, tuple(self.plausible[feature].tolist()))


class CheckedRecords(NamedTuple):
    """The values to answer, in which refused rows are blank. Warnings and problems are by row."""

    values: Floats
    warnings: dict[int, list[RecordWarning]]
    problems: dict[int, list[Problem]]


class _Verdict(NamedTuple):
    warnings: list[RecordWarning]
    problems: list[Problem]


class RangeValidator:
    """Checks records against the ranges of a model's features."""

    def __init__(self, features: Sequence[Feature], ranges: Ranges) -> None:
        self._features = features
        self._ranges = ranges
        declared = [feature.kind.declared_range or (-np.inf, np.inf) for feature in features]
        self._limits = np.stack([ranges.seen, ranges.plausible, np.array(declared)], axis=1)
        self._remarks: dict[tuple[int, int, bool], RecordWarning | Problem] = {}

    def check(self, records: Records, extrapolate: bool) -> CheckedRecords:
        values = records.values
        grades, all_fine = _grade(values, self._limits)
        if all_fine and not records.problems:
            return CheckedRecords(values, {}, records.problems)

        warnings = {}
        problems = dict(records.problems)
        grades[list(problems)] = _FINE
        verdicts: dict[bytes, _Verdict] = {}  # Rows tend to go wrong alike.
        for row in np.flatnonzero(grades.any(axis=1)).tolist():
            row_grades = grades[row].tobytes()
            if row_grades not in verdicts:
                verdicts[row_grades] = self._judge(row_grades, extrapolate)
            verdict = verdicts[row_grades]
            if verdict.problems:
                problems[row] = verdict.problems
            else:
                warnings[row] = verdict.warnings.copy()
        if problems:
            values = values.copy()
            values[list(problems)] = np.nan
        return CheckedRecords(values, warnings, problems)

    def _judge(self, grades: bytes, extrapolate: bool) -> _Verdict:
        if grades.count(_MISSING) == len(grades):
            return _Verdict([], [_ALL_MISSING])
        verdict = _Verdict([], [])
        for column, grade in enumerate(grades):
            if grade == _FINE:
                continue
            key = column, grade, extrapolate
            remark = self._remarks.get(key) or self._remarks.setdefault(key, self._remark(*key))
            if isinstance(remark, Problem):
                verdict.problems.append(remark)
            else:
                verdict.warnings.append(remark)
        return verdict

    def _remark(self, column: int, grade: int, extrapolate: bool) -> RecordWarning | Problem:
        name = self._features[column].name
        kind = self._features[column].kind
        seen, plausible = self._ranges.of(column)
        if grade == _MISSING:
            message = f"{name} was not measured. The {kind.stand_in} stands in for it."
            return RecordWarning("imputed", name, message)
        if grade == _UNREADABLE:
            return kind.wrong_type(name)
        if grade == _UNLIKE_TRAINING:
            return kind.unlike_training(name, seen)
        if grade == _UNDECLARED:
            declared = span_text(tuple(self._limits[column, _DECLARED]))
            return Problem((name,), f"{name} must be from {declared}.", "out_of_range")
        message = (
            f"{name} is outside its plausible range, {span_text(plausible)}. "
            "Check its unit and sign"
        )
        if extrapolate:
            return RecordWarning("extrapolated", name, f"{message}.")
        return Problem((name,), f"{message}, or ask to extrapolate.", "implausible")


@kernel(holds_gil=True)
def _grade(values: Floats, limits: Floats) -> tuple[NDArray[np.int8], bool]:
    """`limits` is (feature, kind of limit, low then high)."""
    grades = np.zeros(values.shape, np.int8)
    all_fine = True
    for row in range(len(values)):
        for column in range(len(limits)):
            value = values[row, column]
            if limits[column, _SEEN, 0] <= value <= limits[column, _SEEN, 1]:
                continue
            all_fine = False
            if np.isnan(value):
                grades[row, column] = _MISSING
            elif np.isinf(value):
                grades[row, column] = _UNREADABLE
            elif not limits[column, _DECLARED, 0] <= value <= limits[column, _DECLARED, 1]:
                grades[row, column] = _UNDECLARED
            elif not limits[column, _PLAUSIBLE, 0] <= value <= limits[column, _PLAUSIBLE, 1]:
                grades[row, column] = _IMPLAUSIBLE
            else:
                grades[row, column] = _UNLIKE_TRAINING
    return grades, all_fine
