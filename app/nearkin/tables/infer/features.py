"""One scanned column as a feature or as the target, with a note on all that was inferred."""

import re
from dataclasses import replace
from typing import cast

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.errors import TableError, shorten
from nearkin.schema.amounts import split_amount
from nearkin.schema.categorical import UNSEEN, Categorical
from nearkin.schema.cells import cell_text
from nearkin.schema.feature import Feature, Target, Task
from nearkin.schema.kind import Span, span_text
from nearkin.schema.notation import Separators, is_ambiguous
from nearkin.schema.numeric import Numeric
from nearkin.schema.ordered import Ordered
from nearkin.tables.infer.codes import why_codes
from nearkin.tables.infer.column import MAX_SPELLINGS, ColumnScan
from nearkin.tables.infer.kinds import (
    Inferred,
    TooManyCategories,
    are_whole,
    infer_kind,
    infer_task,
    narrowed,
    recoded,
)
from nearkin.tables.infer.missing_codes import find_missing_codes
from nearkin.tables.infer.mistakes import is_spoiled, not_a_number
from nearkin.tables.infer.notes import ColumnNotes
from nearkin.tables.infer.pooling import MAX_CATEGORIES, pooled
from nearkin.tables.infer.roles import Positions
from nearkin.tables.infer.scan import TableScan
from nearkin.tables.layout.table import Table

_LARGEST_CLASS = 9
_NO_ANSWER = re.compile(r"(?i)\b(?:know|unknown|refused|missing|applicable|answer|n/a)\b")
_TOO_MANY_CLASSES = (
    f"'{{}}' has more classes than the limit of {MAX_CATEGORIES:,}. "
    "Name another target, or pass --task regression if it holds amounts."
)
_TOO_MANY_CATEGORIES = (
    f"'{{}}' has more different values than the limit of {MAX_SPELLINGS:,}. "
    "Group them, or leave it out with --ignore."
)


class ColumnReader:
    """Reads the columns of one table. A feature has values for the `rows` that have a target."""

    def __init__(self, table: Table, scan: TableScan, positions: Positions) -> None:
        self._table = table
        self._scan = scan
        self._positions = positions
        self.notes = ColumnNotes()

    def target(self, column: ColumnScan, task: Task | None) -> tuple[Target, Floats]:
        """The outcomes of all rows, with NaN where there is none."""
        every_row = np.ones(len(column.numbers), bool)
        wants_numbers = task == "regression" or (task is None and is_spoiled(column))
        if wants_numbers and np.isinf(column.numbers).any():
            raise not_a_number(column, self._scan.place, "--task classification")
        if (task or infer_task(column)) == "regression":
            kind, outcomes, _ = self._as_numbers(column, self._positions.target, every_row)
            numeric = kind if isinstance(kind, Numeric) else Numeric()
            target = Target(column.name, None, numeric, _separators(column, outcomes))
        else:
            has_class = self._without_codes(column)
            kind, classes, _ = self._as_categories(column, has_class, _TOO_MANY_CLASSES)
            outcomes = np.full(len(has_class), np.nan)
            outcomes[has_class] = classes
            if kind.levels > MAX_CATEGORIES:
                raise TableError(_TOO_MANY_CLASSES.format(column.name))
            target = Target(column.name, kind.categories, aliases=_aliases(column))
        if np.nanmin(outcomes) == np.nanmax(outcomes):
            raise TableError(
                f"The target '{column.name}' has only one {'class' if target.labels else 'value'}, "
                "so there is nothing to predict. Add rows with another, or name another target."
            )
        return target, outcomes

    def feature(self, column: ColumnScan, at: int, rows: Flags) -> tuple[Feature, Floats]:
        description = self._table.stated(at).description
        if self._holds_numbers(column, at):
            inferred = self._as_numbers(column, at, rows)
            if at not in self._positions.ranges:
                inferred = narrowed(inferred, may_order=False)
            separators = _separators(column, inferred.values)
            return Feature(column.name, inferred.kind, description, separators), inferred.values
        inferred = pooled(self._in_order(column, at, rows))
        kind = replace(cast(Categorical, inferred.kind), aliases=_aliases(column))
        if kind.pooled:
            self.notes.add("pooled", column.name)
        return Feature(column.name, kind, description), inferred.values

    def _without_codes(self, target: ColumnScan) -> Flags:
        """By row. A class may well be 9, but is not 999."""
        is_free = self._positions.target not in self._positions.kept and not target.is_labelled
        codes = find_missing_codes(target.numbers) if is_free and target.is_numeric else ()
        codes = tuple(code for code in codes if abs(code) > _LARGEST_CLASS)
        self._note_codes(target, codes)
        return ~np.isin(target.numbers, codes)

    def _note_codes(self, column: ColumnScan, codes: tuple[float, ...]) -> None:
        if codes:
            self.notes.add("missing codes", column.name, " and ".join(map(cell_text, codes)))

    def _holds_numbers(self, column: ColumnScan, at: int) -> bool:
        positions = self._positions
        if at in positions.numeric or at in positions.ranges:
            if np.isinf(column.numbers).any():
                raise not_a_number(column, self._scan.place, "--ignore for the column")
            return True
        if at in positions.categorical or at in positions.orders or column.is_labelled:
            return False
        if why := why_codes(column):
            self.notes.add("codes", column.name, why)
            return False
        if is_spoiled(column):
            raise not_a_number(column, self._scan.place, "--categorical or --ignore for the column")
        return column.is_numeric

    def _as_numbers(self, column: ColumnScan, at: int, rows: Flags) -> Inferred:
        values = column.numbers[rows]
        span = self._positions.ranges.get(at)
        codes = () if at in self._positions.numeric else find_missing_codes(values)
        codes = tuple(code for code in codes if span is None or not span[0] <= code <= span[1])
        if codes:
            values[np.isin(values, codes)] = np.nan
        self._note_codes(column, codes)
        if span is not None:
            self._check_range(column, values, rows, span)
        if column.numeric.has_limits:
            self.notes.add("limits", column.name)
        if column.numeric.unit:
            self.notes.add("unit", column.name, f"'{shorten(column.numeric.unit)}'")
        decimal, thousands, _ = column.notation.separators
        if decimal == self._table.source.dialect.delimiter and column.has_commas:
            self.notes.add("decimal commas", column.name)
        if not self._table.stated_separators and _only_assumed(column, thousands):
            self.notes.add("thousands", column.name, thousands)
        return Inferred(replace(column.numeric, declared_range=span, missing_codes=codes), values)

    def _in_order(self, column: ColumnScan, at: int, rows: Flags) -> Inferred:
        """In the order that the user gave, that the file states, or that the names make plain."""
        inferred = self._as_categories(column, rows, _TOO_MANY_CATEGORIES)
        if order := self._positions.orders.get(at):
            inferred = recoded(inferred, Ordered(order))
            if (is_unlisted := inferred.values == UNSEEN).any():
                place = self._place(column, rows, is_unlisted)
                raise TableError(f"{place}: --ordered does not list the value. Add it there.")
            return inferred
        may_order = at not in self._positions.categorical
        stated = self._table.stated(at)
        if may_order and stated.is_ordered and column.is_labelled:
            order = tuple(dict.fromkeys(label for _, label in sorted(stated.labels.items())))
            if len(order) > 2 and not any(map(_NO_ANSWER.search, order)):
                inferred = recoded(inferred, Ordered(order))
        if inferred.kind.levels:
            inferred = narrowed(inferred, may_order=may_order)
        if isinstance(inferred.kind, Ordered):
            self.notes.add("ordered", column.name)
        elif may_order and inferred.kind.levels > 2 and column.is_mixed and not why_codes(column):
            self.notes.add("mixed", column.name)
        return inferred

    def _as_categories(self, column: ColumnScan, rows: Flags, too_many: str) -> Inferred:
        try:
            inferred = infer_kind(column, categorical=True, rows=rows)
        except TooManyCategories:
            raise TableError(too_many.format(column.name)) from None
        if inferred.merged:
            self.notes.add("merged", column.name)
        names = set(inferred.kind.categories or ())
        if any(f"{name}." in names for name in names):
            self.notes.add("full stops", column.name)
        return inferred

    def _check_range(self, column: ColumnScan, values: Floats, rows: Flags, span: Span) -> None:
        is_outside = (values < span[0]) | (values > span[1])
        if is_outside.any():
            raise TableError(
                f"{self._place(column, rows, is_outside)}: the value is outside --range, "
                f"{span_text(span)}. Correct it, widen the range, or pass it to --missing."
            )

    def _place(self, column: ColumnScan, rows: Flags, is_wrong: Flags) -> str:
        return self._scan.place(int(np.flatnonzero(rows)[is_wrong.argmax()]), column.name)


def _aliases(column: ColumnScan) -> tuple[tuple[str, str], ...]:
    return tuple((cell_text(code), label) for code, label in column.notation.labels.items())


def _separators(column: ColumnScan, values: Floats) -> Separators:
    """What to remember. Whole numbers show no decimal mark."""
    decimal, thousands, _ = column.notation.separators
    thousands = thousands if _has(column, thousands) else ""
    return Separators("" if are_whole(values[~np.isnan(values)]) else decimal, thousands)


def _has(column: ColumnScan, mark: str) -> bool:
    return column.has_commas if mark == "," else bool(mark) and mark in "".join(column.texts)


def _only_assumed(column: ColumnScan, mark: str) -> bool:
    """Whether the column has that thousands separator, and could be read the other way."""
    texts = [text for text in column.texts if mark in text] if _has(column, mark) else []
    return any(is_ambiguous(str(amount.number)) for amount in map(split_amount, texts) if amount)
