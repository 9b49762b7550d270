"""Which values to answer, which to warn about, and which to refuse."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats, Ints
from nearkin.errors import Problem, RecordWarning
from nearkin.jit import kernel
from nearkin.schema.kind import FeatureRange, span_text
from nearkin.schema.records import Records, Schema

# The grades of a value. From _IMPLAUSIBLE on, its record is refused.
_FINE, _MISSING, _UNLIKE_TRAINING, _EXTRAPOLATED, _IMPLAUSIBLE, _UNDECLARED, _UNREADABLE = range(7)
# The kinds of limit, each inside the next.
_USUAL, _PLAUSIBLE, _DECLARED = range(3)

_NO_ROWS = np.empty(0, np.int64)
_ALL_MISSING = Problem((), "Every feature is null. At least one must be measured.", "all_missing")


@dataclass(frozen=True, kw_only=True)
class Ranges:
    """Each is (feature, low then high)."""

    seen: Floats
    usual: Floats  # Outside it, a value gets a warning.
    plausible: Floats  # Outside it, its record is refused.

    def of(self, feature: int) -> FeatureRange:
        seen = tuple(self.seen[feature].tolist())
        return FeatureRange(seen, tuple(self.plausible[feature].tolist()))


class CheckedRecords(NamedTuple):
    """The values to answer, in which a stand-in replaces each refused row. The rest is by row."""

    values: Floats
    warnings: dict[int, list[RecordWarning]]
    problems: dict[int, list[Problem]]
    extrapolated: Ints


class RangeValidator:
    """Checks records against the ranges of a model's features."""

    def __init__(self, schema: Schema, ranges: Ranges, telling_gaps: Iterable[int] = ()) -> None:
        self._schema = schema
        self._features = features = schema.features
        self._ranges = ranges
        self._telling_gaps = set(telling_gaps)
        declared = [feature.kind.declared_range or (-np.inf, np.inf) for feature in features]
        self._limits = np.stack([ranges.usual, ranges.plausible, np.array(declared)], axis=1)
        # By grade and feature, each written when it is first needed.
        self._remarks = np.empty((_UNREADABLE + 1, len(features)), object)
        self._is_written = np.zeros(self._remarks.shape, bool)

    def check(self, records: Records, extrapolate: bool) -> CheckedRecords:
        values = records.values
        grades, rows = _grade(values, self._limits, extrapolate)
        if not len(rows) and not records.problems:
            return CheckedRecords(values, {}, records.problems, _NO_ROWS)

        if records.problems:
            rows = np.setdiff1d(rows, list(records.problems), assume_unique=True)
        grades = grades[rows]
        is_empty = (grades == _MISSING).all(axis=1)
        is_refusal = grades >= _IMPLAUSIBLE
        is_refused = is_empty | is_refusal.any(axis=1)
        problems = dict(records.problems)
        if is_refused.any():
            problems |= self._remarks_by_row(grades * is_refusal, rows)
            problems |= {row: [_ALL_MISSING] for row in rows[is_empty].tolist()}
            grades[is_refused] = _FINE
        if problems:
            values = values.copy()
            # Any record without gaps is quick to answer.
            values[list(problems)] = self._ranges.seen[:, 0]
        values = self._schema.unseen_as_gaps(values)
        extrapolated = rows[(grades == _EXTRAPOLATED).any(axis=1)]
        return CheckedRecords(values, self._remarks_by_row(grades, rows), problems, extrapolated)

    def _remarks_by_row(self, grades: NDArray[np.int8], numbers: Ints) -> dict[int, list[Any]]:
        """`numbers` says which rows the `grades` are of."""
        rows, columns = np.nonzero(grades)
        keys = grades[rows, columns], columns
        is_new = ~self._is_written[keys]
        for grade, column in set(zip(keys[0][is_new], columns[is_new], strict=True)):
            self._remarks[grade, column] = self._remark(column, grade)
            self._is_written[grade, column] = True
        remarks = self._remarks[keys].tolist()
        distinct, starts = np.unique(numbers[rows], return_index=True)
        spans = pairwise([*starts.tolist(), len(remarks)])
        return dict(zip(distinct.tolist(), (remarks[slice(*span)] for span in spans), strict=True))

    def _remark(self, column: int, grade: int) -> RecordWarning | Problem:
        name = self._features[column].name
        kind = self._features[column].kind
        seen, plausible = self._ranges.of(column)
        if grade == _MISSING:
            message = f"{name} was not measured, so the answer rests on the other features."
            if column in self._telling_gaps:
                message += " In training that gap told of the outcome, which the vote reflects."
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
        if grade == _EXTRAPOLATED:
            return RecordWarning("extrapolated", name, f"{message}. Nothing can be ruled out.")
        return Problem((name,), f"{message}, or ask to extrapolate.", "implausible")


@kernel(holds_gil=True)
def _grade(values: Floats, limits: Floats, extrapolate: bool) -> tuple[NDArray[np.int8], Ints]:
    """`limits` is (feature, kind of limit, low then high). Also gives the rows not all fine."""
    grades = np.zeros(values.shape, np.int8)
    rows = np.empty(len(values), np.int64)
    count = 0
    for row in range(len(values)):
        all_fine = True
        for column in range(len(limits)):
            value = values[row, column]
            if limits[column, _USUAL, 0] <= value <= limits[column, _USUAL, 1]:
                continue
            all_fine = False
            if np.isnan(value):
                grades[row, column] = _MISSING
            elif np.isinf(value):
                grades[row, column] = _UNREADABLE
            elif not limits[column, _DECLARED, 0] <= value <= limits[column, _DECLARED, 1]:
                grades[row, column] = _UNDECLARED
            elif not limits[column, _PLAUSIBLE, 0] <= value <= limits[column, _PLAUSIBLE, 1]:
                grades[row, column] = _EXTRAPOLATED if extrapolate else _IMPLAUSIBLE
            else:
                grades[row, column] = _UNLIKE_TRAINING
        rows[count] = row
        count += not all_fine
    return grades, rows[:count]
