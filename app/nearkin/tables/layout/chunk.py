"""Some of a table's rows, all as wide as the table."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from operator import itemgetter, not_

import numpy as np

from nearkin.arrays import Ints
from nearkin.errors import counted
from nearkin.schema.cells import Cell, cell_text
from nearkin.tables.formats.source import Row
from nearkin.tables.layout.header import Layout, filled_width


@dataclass
class Chunk:
    """Both dictionaries are by position in `rows`."""

    rows: list[Row]
    lines: Ints
    ragged: dict[int, str] = field(default_factory=dict)  # Too short or too long: a message.
    asides: dict[int, str] = field(default_factory=dict)  # No record: what it is.

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.rows, strict=True))

    def without_asides(self) -> "Chunk":
        if not self.asides:
            return self
        kept = [at for at in range(len(self)) if at not in self.asides]
        ragged = {new: self.ragged[old] for new, old in enumerate(kept) if old in self.ragged}
        return Chunk([self.rows[at] for at in kept], self.lines[kept], ragged)


def tidy(rows: list[Row], lines: Ints, layout: Layout, delimiter: str) -> Chunk:
    """Drop blank rows and trailing delimiters. A long row's surplus joins its last cell."""
    width = len(layout.headings)
    if layout.usual_length == width and _are_whole(rows, width):
        return Chunk(rows, lines)
    kept: list[Row] = []
    kept_lines = []
    ragged = {}
    for row, line in zip(rows, lines, strict=True):
        filled = filled_width(row)
        if not filled:
            continue
        if complaint := _raggedness(row, layout):
            ragged[len(kept)] = f"Line {line} {complaint}"
        kept.append(row[:width] + [""] * (width - len(row)))
        if len(kept) - 1 in ragged and filled > width:
            kept[-1][-1] = delimiter.join(map(cell_text, row[width - 1 : filled]))
        kept_lines.append(line)
    return Chunk(kept, np.array(kept_lines, np.int64), ragged)


def _raggedness(row: Row, layout: Layout) -> str | None:
    width = len(layout.headings)
    usual = layout.usual_length
    filled = filled_width(row)
    length = len(row)
    if length == usual == layout.header_length:
        return None  # Any cell past the width is under a blank heading.
    # Where rows end in a delimiter, one that lacks a cell still looks long enough.
    if filled < width <= length < usual:
        length -= usual - width
    if filled > width:
        count, advice = filled, "Quote cells that contain the separator."
    elif length < width:
        count, advice = max(filled, length), "Complete or remove it."
    else:
        return None
    return f"has {counted(count, 'cell')} where the table has {width} columns. {advice}"


def _are_whole(rows: list[Row], width: int) -> bool:
    """A quick proof that no row is blank or ragged."""
    if set(map(len, rows)) != {width}:
        return False
    first_cells = map(str, map(itemgetter(0), rows))
    starts_blank = map(not_, map(str.strip, first_cells))
    return all(map(filled_width, compress(rows, starts_blank)))
