"""The kind of a column, from its cells. Files and data frames share this one inference."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.errors import TableError
from nearkin.schema.categorical import Categorical
from nearkin.schema.cells import Cell
from nearkin.schema.feature import Task
from nearkin.schema.kind import Kind
from nearkin.schema.numeric import Numeric
from nearkin.tables.infer.column import ColumnScan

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
        return Inferred(Numeric(), column.numbers[rows])
    if column.overflowed:
        raise TooManyCategories
    names, codes, merged = column.categories(rows, is_gap or column.notation.is_missing)
    return Inferred(Categorical(names), codes, merged)


def infer_task(target: ColumnScan) -> Task:
    """Text, or a few whole numbers that repeat, mean classification."""
    if not target.is_numeric:
        return "classification"
    measured = target.numbers[~np.isnan(target.numbers)]
    distinct = len(np.unique(measured))
    few = distinct <= 2 or distinct <= min(_MOST_NUMERIC_CLASSES, len(measured) / 2)
    return "classification" if few and are_whole(measured) else "regression"


def are_whole(numbers: Floats) -> bool:
    return bool((numbers == np.floor(numbers)).all())
