"""Data frames, read without importing any data frame library."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.errors import Problem, RecordError


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns")


def is_missing(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def frame_objects(frame: Any, names: Sequence[str]) -> list[dict[str, Any]]:
    """A record per row. As in a file, other columns are ignored and an empty cell means not measured."""
    by_name = {str(column).strip(): column for column in frame.columns}
    absent = [name for name in names if name not in by_name]
    if absent:
        raise RecordError([Problem((name,), "The data frame has no such column.", "missing") for name in absent])
    columns = [[None if is_missing(value) else value for value in frame[by_name[name]].to_list()] for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
