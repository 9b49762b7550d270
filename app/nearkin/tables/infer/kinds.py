"""The kind of a column, from its cells. Files and data frames share this one inference."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.errors import TableError
from nearkin.schema.boolean import Boolean, Flag
from nearkin.schema.categorical import Categorical
from nearkin.schema.cells import Cell, truth
from nearkin.schema.feature import Task
from nearkin.schema.kind import Kind
from nearkin.schema.notation import Notation
from nearkin.schema.numeric import Numeric
from nearkin.schema.ordered import Ordered
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.order import plain_order

_MOST_NUMERIC_CLASSES = 20


class Inferred(NamedTuple):
    """A column's kind, and its values under that kind."""

    kind: Kind
    values: Floats
    merged: int = 0  # Spellings that gave way to a commoner one.


class TooManyCategories(TableError):
    """The caller knows how to advise."""


def infer_kind(
    column: ColumnScan,
    *,
    categorical: bool,
    rows: Flags | slice = slice(None),
    is_gap: Callable[[Cell], bool] | None = None,
) -> Inferred:
    """A column of numbers is numeric unless it is declared `categorical`. Any other is categorical.

    `is_gap` says which cells are no category. By default those are the notation's missing values.
    """
    if column.is_numeric and not categorical:
        return Inferred(column.numeric, column.numbers[rows])
    if column.overflowed:
        raise TooManyCategories
    names, codes, merged = column.categories(rows, is_gap or column.notation.is_missing)
    return Inferred(Categorical(names), codes, merged)


def narrowed(inferred: Inferred, *, may_order: bool) -> Inferred:
    """A feature's narrower kind, where its values make that plain: yes or no, or an order."""
    kind, values, _ = inferred
    if isinstance(kind, Numeric):
        is_flag = not kind.unit and _are_ones_and_zeros(values)
        return (
            inferred._replace(kind=Flag(missing_codes=kind.missing_codes)) if is_flag else inferred
        )
    names = kind.categories or ()
    if len(names) == 2 and set(map(truth, names)) == {False, True}:
        return recoded(inferred, Boolean(tuple(sorted(names, key=lambda name: bool(truth(name))))))
    order = plain_order(names) if may_order else None
    return recoded(inferred, Ordered(order)) if order else inferred


def recoded(inferred: Inferred, kind: Categorical) -> Inferred:
    """The same categories as another kind reads them."""
    codes = kind.parse_column(inferred.kind.categories or (), Notation())
    with_gap = np.append(codes, np.nan)
    values = with_gap[np.nan_to_num(inferred.values, nan=len(codes)).astype(np.int64)]
    return inferred._replace(kind=kind, values=values)


def infer_task(target: ColumnScan) -> Task:
    """Text, or a few whole numbers that repeat, mean classification."""
    if not target.is_numeric or target.is_labelled:
        return "classification"
    measured = target.numbers[~np.isnan(target.numbers)]
    distinct = len(np.unique(measured))
    few = distinct <= 2 or distinct <= min(_MOST_NUMERIC_CLASSES, len(measured) / 2)
    return "classification" if few and are_whole(measured) else "regression"


def are_whole(numbers: Floats) -> bool:
    return all((part == np.floor(part)).all() for part in (numbers[:100], numbers))


def _are_ones_and_zeros(values: Floats) -> bool:
    ones = np.count_nonzero(values == 1)
    zeros = np.count_nonzero(values == 0)
    return bool(ones and zeros and ones + zeros == np.count_nonzero(~np.isnan(values)))
