"""What every file format gives: rows of cells, before the header is known."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Ints
from nearkin.errors import NotInstalledError, TableError
from nearkin.schema.cells import Cell

MAX_COLUMNS = 10_000
CHUNK_CELLS = 100_000

Row = list[Cell]


class Batch(NamedTuple):
    """Consecutive rows, and the line on which each starts."""

    rows: list[Row]
    lines: Ints


def joined(batches: Sequence[Batch]) -> Batch:
    rows = list(chain.from_iterable(batch.rows for batch in batches))
    lines = [batch.lines for batch in batches]
    return Batch(rows, np.concatenate([np.empty(0, np.int64), *lines]))


class Dialect(NamedTuple):
    """How a text file is written, so that its answers can be written alike."""

    delimiter: str = ""  # Empty for the other formats.
    encoding: str = "utf-8"
    is_declared: bool = False  # By a `sep=` line.


@dataclass(frozen=True, kw_only=True)
class Stated:
    """What a format says of a column, besides its cells."""

    labels: Mapping[Cell, str] = field(default_factory=dict)  # By code, in order.
    is_ordered: bool = False
    is_date: bool = False
    description: str = ""


@dataclass(kw_only=True)
class Source:
    """An open file, which can be read once."""

    batches: Iterator[Batch]
    progress: Callable[[], float] | None = None  # From 0 to 1. Without it, `height` must tell.
    height: int = 0
    is_grid: bool = False  # Cells have fixed places, so no row can be shifted or ragged.
    is_workbook: bool = False
    names: list[str] | None = None  # For formats that store them apart from the rows.
    stated: dict[int, Stated] = field(default_factory=dict)  # By position.
    dialect: Dialect = field(default_factory=Dialect)
    notes: list[str] = field(default_factory=list)


def rows_per_chunk(width: int) -> int:
    return max(1, CHUNK_CELLS // max(1, width))


def numbered_batches(batches: Iterator[list[Row]]) -> Iterator[Batch]:
    """For formats in which each row is one line."""
    start = 1
    for rows in batches:
        yield Batch(rows, np.arange(start, start + len(rows)))
        start += len(rows)


def in_batches(rows: Iterator[Row], width: int) -> Iterator[list[Row]]:
    while batch := list(islice(rows, rows_per_chunk(width))):
        yield batch


def of_columns(columns: Mapping[str, list[Cell]]) -> Source:
    """For formats that a library reads whole."""
    check_width(len(columns))
    height = max(map(len, columns.values()), default=0)
    rows = map(list, zip(*columns.values(), strict=True))
    batches = numbered_batches(in_batches(rows, len(columns)))
    return Source(batches=batches, height=height, is_grid=True, names=list(columns))


def not_installed(what: str, library: str, extra: str) -> TableError:
    return NotInstalledError(
        f'Reading {what} needs {library}. Run `pip install ".[{extra}]"` in a clone of nearkin, '
        f"or `pip install {library}`."
    )


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise TableError(
            f"The table has {width:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Each record should be a row, and each feature a column."
        )
