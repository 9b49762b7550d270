"""What every file format gives: rows of cells, before the header is known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nearkin.errors import TableError
from nearkin.schema.cells import Cell

MAX_COLUMNS = 10_000
CHUNK_CELLS = 100_000

Row = list[Cell]


class Batch(NamedTuple):
    """Consecutive rows, and the line on which each starts."""

    rows: list[Row]
    lines: Sequence[int]


@dataclass(kw_only=True)
class Source:
    """An open file, which can be read once."""

    batches: Iterator[Batch]
    progress: Callable[[], float] | None = None  # From 0 to 1. Without it, `height` must tell.
    height: int = 0
    is_grid: bool = False  # Cells have fixed places, so no row can be shifted or ragged.
    names: list[str] | None = None  # For formats that store them apart from the rows.
    notes: list[str] = field(default_factory=list)


def rows_per_chunk(width: int) -> int:
    return max(1, CHUNK_CELLS // max(1, width))


def numbered_batches(batches: Iterator[list[Row]]) -> Iterator[Batch]:
    """For formats in which each row is one line."""
    start = 1
    for rows in batches:
        yield Batch(rows, range(start, start + len(rows)))
        start += len(rows)


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise TableError(
            f"The table has {width:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Each record should be a row, and each feature a column."
        )
