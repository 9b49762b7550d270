"""The estimators' columns, from arrays or data frames, as features and values.

Unlike a file, these say what is text. So text that is not all numbers is categories, even if most
of it is digits, and `NA` among them is a category like any other.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import TableError
from nearkin.schema.cells import Cell, as_cell
from nearkin.schema.feature import Feature
from nearkin.schema.frames import as_column
from nearkin.schema.notation import Notation
from nearkin.schema.numeric import Numeric
from nearkin.schema.ordered import Ordered
from nearkin.schema.records import Column, Schema
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.kinds import Inferred, infer_kind, narrowed
from nearkin.tables.infer.mistakes import is_spoiled


def read_array(array: NDArray[Any], *, categorical: bool) -> Column:
    """Among numbers, booleans are 0 and 1, as everywhere in scikit-learn."""
    if categorical:
        return as_column(array)
    if array.dtype.kind in "biu":
        return array.astype(np.float64)
    if array.dtype == object and not any(isinstance(each, str) for each in array):
        return [int(each) if isinstance(each, bool | np.bool_) else as_cell(each) for each in array]
    return as_column(array)


def infer_feature(
    name: str, column: Column, *, categorical: bool, order: tuple[str, ...] | None = None
) -> Feature:
    if order and len(order) > 2:
        return Feature(name, Ordered(order))
    if isinstance(column, np.ndarray) and not categorical:
        return Feature(name, narrowed(Inferred(Numeric(), column), may_order=False).kind)
    cells = list(map(as_cell, column))
    scan = ColumnScan(name, Notation(), max_spellings=math.inf)
    scan.add(cells)
    if not categorical and not _is_text(cells) and is_spoiled(scan):
        return Feature(name)  # So that `read_columns` names the stray cell.
    has_no_number = bool(np.isnan(scan.numbers).all())
    inferred = infer_kind(scan, categorical=categorical or has_no_number, is_gap=_is_none)
    if np.isnan(inferred.values).all():
        return Feature(name)
    return Feature(name, narrowed(inferred, may_order=not categorical).kind)


def read_columns(schema: Schema, columns: Sequence[Column]) -> Floats:
    values = schema.parse_columns(columns)
    unreadable = np.isinf(values)
    if unreadable.any():
        row, at = np.argwhere(unreadable)[0]
        raise TableError(
            f"Column '{schema.names[at]}' holds numbers, but row {row} has text or infinity. "
            "Correct it, or list the column in `categorical`."
        )
    return schema.unseen_as_gaps(values)


def _is_text(cells: list[Cell]) -> bool:
    return all(cell is None or isinstance(cell, str) for cell in cells)


def _is_none(cell: Cell) -> bool:
    return cell is None
