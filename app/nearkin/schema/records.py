"""The one form that records take once they are parsed, and the schema that gives it to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.arrays import Flags, Floats, Ints, float_matrix
from nearkin.errors import Problem
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.cells import Cell, as_cell
from nearkin.schema.feature import Feature
from nearkin.schema.kind import JsonValue, Kind
from nearkin.schema.notation import Notation

# A reply names every problem of this many bad rows, and only the first problem of later ones.
EXPLAINED_ROWS = 20

BLOCK_CELLS = 100_000  # Of a large batch, this many are worked on at a time.
_FEW_ROWS = 16  # More are quicker to parse a column at a time.

Column = Floats | Sequence[Cell]  # In an array, NaN means not measured.


@dataclass(slots=True)
class Records:
    """Records to answer. A row in `problems` could not be read, and its values mean nothing."""

    values: Floats  # (record, feature), as each feature's kind parsed them.
    problems: dict[int, list[Problem]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    @staticmethod
    def refused(problems: dict[int, list[Problem]], width: int) -> "Records":
        """Rows that all have problems. Their values take no memory."""
        return Records(np.broadcast_to(np.nan, (len(problems), width)), problems)

    def block(self, start: int, stop: int) -> "Records":
        inside = {row - start: each for row, each in self.problems.items() if start <= row < stop}
        return Records(self.values[start:stop], inside)

    @staticmethod
    def concatenate(parts: Sequence["Records"]) -> "Records":
        problems = {}
        start = 0
        for part in parts:
            for row, found in part.problems.items():
                problems[start + row] = found
            start += len(part.values)
        return Records(np.concatenate([part.values for part in parts]), problems)


@dataclass(frozen=True)
class Schema:
    """A model's features in order, and the tokens that it was told mean not measured."""

    features: tuple[Feature, ...]
    missing_tokens: tuple[str, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {feature.name: feature.kind for feature in self.features}

    @cached_property
    def levels(self) -> Ints:
        return np.array([feature.kind.levels for feature in self.features])

    @cached_property
    def notation(self) -> Notation:
        """For every source but a table, whose separators are found column by column."""
        return Notation(self.missing_tokens)

    def parse_columns(self, columns: Sequence[Column]) -> Floats:
        """From a column for each feature. A cell that does not suit its kind is UNREADABLE."""
        values = np.empty((len(columns[0]), len(self.features)))
        for at, (feature, column) in enumerate(zip(self.features, columns, strict=True)):
            if isinstance(column, np.ndarray):
                values[:, at] = feature.kind.parse_numbers(column, self.notation)
            else:
                values[:, at] = feature.kind.parse_column(column, self.notation)
        return values

    def parse_matrix(self, numbers: Floats) -> Floats:
        """`parse_columns` for a matrix of numbers, which it may change."""
        for at, kind in self._parsed_kinds:
            numbers[:, at] = kind.parse_numbers(numbers[:, at], self.notation)
        return self._without_missing_numbers(numbers)

    def parse_rows(self, rows: Sequence[Sequence[Any]]) -> Floats:
        """`parse_columns` for rows of values that are of their kinds' `json_type`."""
        if self._parsed_kinds and len(rows) > _FEW_ROWS:
            columns: list[Any] = list(zip(*rows, strict=True))
            for at, kind in self._parsed_kinds:
                cells = columns[at]
                if not set(map(type, cells)) <= {str, type(None)}:
                    cells = list(map(as_cell, cells))
                columns[at] = kind.parse_column(cells, self.notation).tolist()
            return self._without_missing_numbers(float_matrix(columns, len(rows)).T.copy())
        if self._parsed_kinds:
            rows = list(map(self._parse_row, rows))
        return self._without_missing_numbers(float_matrix(rows, len(self.features)))

    def unseen_as_gaps(self, values: Floats) -> Floats:
        """An ordered feature is measured as a number, and an unknown name has no place there."""
        if not self._has_ordered:
            return values
        is_unseen = (values == UNSEEN) & self._is_ordered
        return np.where(is_unseen, np.nan, values) if is_unseen.any() else values

    def format(self, values: Floats) -> dict[str, JsonValue]:
        """One row of values as a record, in the user's own terms."""
        return {
            feature.name: None if math.isnan(value) else feature.kind.format(value)
            for feature, value in zip(self.features, values.tolist(), strict=True)
        }

    @cached_property
    def _is_ordered(self) -> Flags:
        return np.array([bool(each.categories and not each.kind.levels) for each in self.features])

    @cached_property
    def _has_ordered(self) -> bool:
        return bool(self._is_ordered.any())

    @cached_property
    def _keeps_numbers(self) -> Flags:
        return np.array([feature.kind.keeps_numbers for feature in self.features])

    @cached_property
    def _parsed_kinds(self) -> list[tuple[int, Kind]]:
        positions = np.flatnonzero(~self._keeps_numbers).tolist()
        return [(at, self.features[at].kind) for at in positions]

    @cached_property
    def _kinds_with_codes(self) -> list[tuple[int, Kind]]:
        return [(at, each.kind) for at, each in enumerate(self.features) if each.kind.missing_codes]

    def _parse_row(self, row: Sequence[Any]) -> list[Any]:
        values = list(row)
        for at, kind in self._parsed_kinds:
            values[at] = kind.parse(as_cell(values[at]), self.notation)
        return values

    def _without_missing_numbers(self, values: Floats) -> Floats:
        for at, kind in self._kinds_with_codes:
            values[:, at] = kind.parse_numbers(values[:, at], self.notation)
        if self.notation.missing_numbers:
            values[np.isin(values, self.notation.missing_numbers) & self._keeps_numbers] = np.nan
        return values
