"""Data frames of pandas, Polars and Arrow, read without importing any of them."""

from typing import Any, Protocol, TypeGuard

import numpy as np

from nearkin.errors import Problem, RecordError
from nearkin.schema.cells import as_cell, cell_text, undo_float32
from nearkin.schema.names import NameIndex
from nearkin.schema.records import Column, Records, Schema


class DataFrame(Protocol):
    """A table whose columns are taken by name."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, name: Any, /) -> Any: ...


def is_frame(table: object) -> TypeGuard[DataFrame]:
    return hasattr(table, "columns")


def column_names(frame: Any) -> list[Any]:
    is_arrow = hasattr(type(frame), "column_names")  # There, `columns` are the data.
    return list(frame.column_names if is_arrow else frame.columns)


def is_categorical(series: Any) -> bool:
    """Whether a frame's column is declared to hold categories."""
    dtype = series.dtype if hasattr(series, "dtype") else series.type
    return str(dtype).lower().startswith(("categor", "enum", "dictionary"))


def declared_order(series: Any) -> tuple[str, ...] | None:
    """The categories of an ordered pandas Categorical."""
    dtype = getattr(series, "dtype", None)
    if not getattr(dtype, "ordered", False):
        return None
    return tuple(cell_text(as_cell(each)) for each in series.dtype.categories)


def as_array(series: Any) -> Any:
    """A frame's column as a NumPy array, in which a gap is NaN or whatever `as_cell` knows."""
    if is_categorical(series) and hasattr(series, "to_pylist"):
        return np.array(series.to_pylist(), object)  # Arrow's own conversion can lose the gaps.
    return np.asarray(series)


def read_frame(frame: DataFrame, schema: Schema) -> Records:
    """As in a file, names match loosely, other columns are ignored, and text may be a number."""
    names = column_names(frame)
    positions = NameIndex(list(map(str, names))).find_all(schema.names)
    absent = [name for name in schema.names if name not in positions]
    if absent:
        message = "The data frame has no such column."
        raise RecordError([Problem((name,), message, "missing") for name in absent])
    columns = [as_column(as_array(frame[names[at]])) for at in positions.values()]
    return Records(schema.parse_columns(columns))


def as_column(array: Any) -> Column:
    """Floats stay an array, and all else becomes cells."""
    # NumPy would turn some dates and durations into integers.
    if array.dtype.kind == "m":
        return list(map(as_cell, array))
    if array.dtype.kind == "M":
        array = np.where(np.isnat(array), np.array(None), array.astype(str))
    if array.dtype.kind != "f":
        return list(map(as_cell, array.tolist()))
    numbers = np.asarray(array, np.float64)
    return undo_float32(numbers) if array.dtype == np.float32 else numbers
