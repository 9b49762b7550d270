"""Parquet files to rows of cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from nearkin.errors import TableError
from nearkin.schema.cells import Cell, as_cell, duration_cell, undo_float32
from nearkin.tables.formats.source import (
    Row,
    Source,
    Stated,
    check_width,
    not_installed,
    numbered_batches,
    rows_per_chunk,
)

SIGNATURE = b"PAR1"
_FLOAT_DIGITS = 15
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def parquet_file(file: BinaryIO) -> Any:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise not_installed("Parquet", "pyarrow", extra="parquet") from None
    with damage_reported():
        return ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)


def open_parquet(file: BinaryIO) -> Source:
    parquet = parquet_file(file)
    with damage_reported():
        names = parquet.schema_arrow.names
    check_width(len(names))
    batches = numbered_batches(_rows(parquet, len(names)))
    source = Source(batches=batches, height=parquet.metadata.num_rows, is_grid=True, names=names)
    for at, field in enumerate(parquet.schema_arrow):
        source.stated[at] = Stated(is_date=_is_date(field))
    return source


def _is_date(field: Any) -> bool:
    """A pandas period is stored as a count, which only its extension's name gives away."""
    from pyarrow import types

    is_period = "pandas.period" in f"{field.type} {field.metadata}"
    return is_period or (types.is_temporal(field.type) and not types.is_duration(field.type))


def _rows(parquet: Any, width: int) -> Iterator[list[Row]]:
    with damage_reported():
        for batch in parquet.iter_batches(rows_per_chunk(width), use_threads=False):
            columns = map(_cells, batch.columns)
            yield list(map(list, zip(*columns, strict=True)))


def _cells(column: Any) -> list[Cell]:
    """Numbers stay numbers, and all else becomes text."""
    from pyarrow import ArrowException, types

    column = getattr(column, "storage", column)  # Of an extension type.
    if types.is_duration(column.type):
        per_second = _PER_SECOND[column.type.unit]
        ticks = column.cast("int64").to_pylist()
        return [None if each is None else duration_cell(each / per_second) for each in ticks]
    if types.is_decimal(column.type) and column.type.scale > 0:
        return list(map(_decimal, column.cast("string").to_pylist()))
    if types.is_floating(column.type):
        numbers = column.cast("float64").to_numpy(zero_copy_only=False)
        if types.is_float32(column.type):
            numbers = undo_float32(numbers)
        cells: list[Cell] = numbers.tolist()
        for row in np.flatnonzero(np.isnan(numbers)).tolist():
            cells[row] = None
        return cells
    if types.is_integer(column.type):
        return list(column.to_pylist())
    try:
        return list(column.cast("string").to_pylist())
    except ArrowException:  # Lists, structs and raw bytes.
        if types.is_timestamp(column.type):  # Far years, or an unknown time zone.
            return list(column.cast("int64").to_pylist())
        return list(map(as_cell, column.to_pylist()))


def _decimal(digits: str | None) -> Cell:
    """It stays text if a float would lose some of its digits."""
    if digits is None or len(digits.rstrip("0")) > _FLOAT_DIGITS + 1:
        return digits
    return float(digits)


@contextmanager
def damage_reported() -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError, OverflowError):
        raise TableError("The Parquet file is damaged or incomplete. Export it again.") from None
