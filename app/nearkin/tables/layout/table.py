"""A source's rows under their header, in chunks that are all as wide as the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

from nearkin.errors import TableError, counted
from nearkin.schema.cells import Cell, is_blank
from nearkin.schema.notation import Notation
from nearkin.tables.formats.source import Batch, Row, Source, check_width, rows_per_chunk
from nearkin.tables.layout.header import SEARCHED_ROWS, Expected, Layout, filled_width, find_layout
from nearkin.tables.layout.separators import find_separators

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 1_000_000


@dataclass
class Chunk:
    """Data rows. One that is too short or too long is padded or cut, and listed in `ragged`."""

    rows: list[Row]
    lines: Sequence[int]
    ragged: dict[int, str] = field(default_factory=dict)  # By position in `rows`: a message.

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.rows, strict=True))


class Table:
    """Named columns, whose rows can be read once."""

    def __init__(
        self, source: Source, expected: Expected, *, header: bool, missing_tokens: Sequence[str]
    ) -> None:
        self._source = source
        self._last_line = 0
        self.missing_tokens = tuple(missing_tokens)
        self.unit = "row" if source.is_grid else "line"  # What a message calls a row's place.
        self.notes = source.notes

        rows, lines = _first_rows(source)
        self._layout, start = self._find_start(rows, expected, header)
        self.names = self._layout.names
        self.has_header = self._layout.has_header
        check_width(len(self.names))

        self._unread = Batch(rows[start:], lines[start:])
        stop = start + min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.names))
        self.sample = self._tidy(rows[start:stop], lines[start:stop]).rows
        self._separators = find_separators(self.sample, len(self.names))

    @property
    def progress(self) -> float:
        """How much has been read, from 0 to 1."""
        source = self._source
        share = source.progress() if source.progress else self._last_line / max(1, source.height)
        return min(1.0, share)

    def notation(self, position: int, more_tokens: Sequence[str] = ()) -> Notation:
        """How one column is written."""
        return Notation((*self.missing_tokens, *more_tokens), *self._separators[position])

    def chunks(self) -> Iterator[Chunk]:
        size = rows_per_chunk(len(self.names))
        first, self._unread = self._unread, Batch([], [])
        for rows, lines in chain([first], self._source.batches):
            for start in range(0, len(rows), size):
                part = slice(start, start + size)
                self._last_line = lines[part][-1]
                if chunk := self._tidy(rows[part], lines[part]):
                    yield chunk

    def _find_start(self, rows: list[Row], expected: Expected, header: bool) -> tuple[Layout, int]:
        """The layout, and the position of the first data row."""
        if names := self._source.names:
            return Layout(names=names, titles=0, has_header=True, usual_length=len(names)), 0
        not_blank = (at for at, row in enumerate(rows) if filled_width(row))
        positions = list(islice(not_blank, SEARCHED_ROWS))
        if not positions:
            raise TableError(
                "The table is empty. It needs a header line and a line for each record."
            )
        top = [rows[at] for at in positions]
        check_width(max(map(filled_width, top)))
        layout = find_layout(top, expected, header=header, is_grid=self._source.is_grid)
        if layout.titles:
            self.notes.append(f"Skipped {counted(layout.titles, self.unit)} above the table.")
        return layout, positions[layout.titles] + layout.has_header

    def _tidy(self, rows: list[Row], lines: Sequence[int]) -> Chunk:
        """Drop blank rows and trailing delimiters, and note the rows that are ragged."""
        width = len(self.names)
        # Where the source names its columns, a row of gaps is a record and not a blank line.
        if self._source.names or (self._layout.usual_length == width and _are_whole(rows, width)):
            return Chunk(rows, lines)
        kept: list[Row] = []
        kept_lines = []
        ragged = {}
        for row, line in zip(rows, lines, strict=True):
            if not filled_width(row):
                continue
            if complaint := self._raggedness(row):
                ragged[len(kept)] = f"Line {line} {complaint}"
            kept.append(row[:width] + [""] * (width - len(row)))
            kept_lines.append(line)
        return Chunk(kept, kept_lines, ragged)

    def _raggedness(self, row: Row) -> str | None:
        width = len(self.names)
        usual = self._layout.usual_length
        filled = filled_width(row)
        length = len(row)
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


def _first_rows(source: Source) -> Batch:
    """Enough rows for the header and the sample, after any batches that are wholly blank."""
    rows: list[Row] = []
    lines: list[int] = []
    for batch in source.batches:
        if rows or any(map(filled_width, batch.rows)):
            rows += batch.rows
            lines += batch.lines
        if len(rows) >= _SAMPLE_ROWS or len(rows) * len(batch.rows[-1]) > _SAMPLE_CELLS:
            break
    return Batch(rows, lines)


def _are_whole(rows: list[Row], width: int) -> bool:
    """A quick proof that no row is blank or ragged."""
    return all(len(row) == width and not is_blank(row[0]) for row in rows)
