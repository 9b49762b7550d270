"""What every file format hands to the reader: rows of text, before the header is known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from nearkin.errors import TableError

MAX_COLUMNS = 10_000
CHUNK_CELLS = 100_000

Row = list[str]
Batch = tuple[list[Row], Sequence[int]]  # Rows, and the line on which each starts.


@dataclass
class Source:
    batches: Iterator[Batch]
    progress: Callable[[], float] | None = None  # None: judge by `height`.
    height: int = 0
    is_grid: bool = False  # Cells have fixed places, so no row can be shifted or ragged.
    names: list[str] | None = None  # For formats that store them apart from the rows.
    notes: list[str] = field(default_factory=list)


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise TableError(
            f"The table has {width:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Each record should be a row, and each feature a column."
        )
