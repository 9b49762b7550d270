"""The one way in for tables: a file or a CSV body, as named columns in chunks of rows."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from nearkin.errors import TableError
from nearkin.schema.notation import CellRules
from nearkin.tables.formats.parquet import open_parquet
from nearkin.tables.formats.source import CHUNK_CELLS, Row, Source, check_width
from nearkin.tables.formats.text import open_text
from nearkin.tables.layout.header import SEARCHED_ROWS, Layout, find_layout, reach
from nearkin.tables.layout.separators import find_marks

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 1_000_000

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class ReadOptions:
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()


@dataclass
class Chunk:
    """Data rows, all as wide as the table. A ragged one is padded or cut, and described in `ragged`."""

    rows: list[Row]
    lines: Sequence[int]
    ragged: dict[int, str] = field(default_factory=dict)  # Position in `rows`: message.

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        return list(zip(*self.rows, strict=True))


class Table:
    """Named columns whose rows can be read once. A column with a blank heading is named ""."""

    def __init__(self, source: Source, options: ReadOptions, expected: Sequence[str], target: str | None) -> None:
        self._source = source
        self._last_line = 0
        self.missing = tuple(options.missing)
        self.unit = "row" if source.is_grid else "line"
        self.notes = source.notes

        rows: list[Row] = []
        lines: list[int] = []
        for batch_rows, batch_lines in source.batches:
            if rows or any(map(reach, batch_rows)):
                rows += batch_rows
                lines += batch_lines
            if len(rows) >= SAMPLE_ROWS or len(rows) * len(batch_rows[-1]) > SAMPLE_CELLS:
                break
        self._layout, start = self._find_start(rows, options.header, expected, target)
        self.names = self._layout.names
        self.has_header = self._layout.has_header
        check_width(len(self.names))
        self._first = rows[start:], lines[start:]
        end = start + min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.names))
        self.sample = self._tidy(rows[start:end], lines[start:end]).rows
        self._marks = find_marks(self.sample, len(self.names))

    @property
    def progress(self) -> float:
        """How much has been read, from 0 to 1."""
        source = self._source
        return min(1.0, source.progress() if source.progress else self._last_line / max(1, source.height))

    def rules(self, position: int, missing: Sequence[str] = ()) -> CellRules:
        return CellRules((*self.missing, *missing), *self._marks[position])

    def chunks(self) -> Iterator[Chunk]:
        size = max(1, CHUNK_CELLS // len(self.names))
        first, self._first = self._first, ([], [])
        for rows, lines in chain([first], self._source.batches):
            for start in range(0, len(rows), size):
                part = lines[start : start + size]
                self._last_line = part[-1]
                if chunk := self._tidy(rows[start : start + size], part):
                    yield chunk

    def _find_start(
        self, rows: list[Row], header: bool, expected: Sequence[str], target: str | None
    ) -> tuple[Layout, int]:
        if names := self._source.names:
            return Layout(names, 0, True, len(names)), 0
        filled = list(islice((at for at, row in enumerate(rows) if reach(row)), SEARCHED_ROWS))
        if not filled:
            raise TableError("The table is empty. It needs a header line and a line for each record.")
        check_width(max(reach(rows[at]) for at in filled))
        layout = find_layout([rows[at] for at in filled], header, expected, self._source.is_grid, target)
        if layout.titles:
            self.notes.append(f"Skipped {layout.titles} {self.unit}{'s' * (layout.titles > 1)} above the table.")
        return layout, filled[layout.titles] + layout.has_header

    def _tidy(self, rows: list[Row], lines: Sequence[int]) -> Chunk:
        """Drop blank rows and trailing separators, and note the rows that are too long or too short."""
        width, usual = len(self.names), self._layout.usual_length
        if usual == width and all(len(row) == width and row[0].strip() for row in rows):
            return Chunk(rows, lines)
        kept: list[Row] = []
        kept_lines = []
        ragged = {}
        for row, line in zip(rows, lines, strict=True):
            filled = reach(row)
            if not filled:
                continue
            # Where rows end in a separator, one that lacks a cell still looks long enough.
            length = len(row) - (usual - width) if filled < width <= len(row) < usual else len(row)
            if filled > width or length < width:
                count = max(filled, min(length, width))
                ragged[len(kept)] = (
                    f"Line {line} has {count} cell{'s' * (count > 1)} where the table has {width} columns. "
                    + ("Quote cells that contain the separator." if filled > width else "Complete or remove it.")
                )
            kept.append(row[:width] + [""] * (width - len(row)))
            kept_lines.append(line)
        return Chunk(kept, kept_lines, ragged)


@contextmanager
def open_table(
    source: Path | bytes, options: ReadOptions, expected: Sequence[str] = (), target: str | None = None
) -> Iterator[Table]:
    """Open a file, or a CSV body given as bytes.

    `expected` are a model's features, which show where the header is. When training, `target` does.
    """
    with ExitStack() as stack:
        file = stack.enter_context(io.BytesIO(source) if isinstance(source, bytes) else _open_file(source))
        signature = b"" if isinstance(source, bytes) else file.read(4)
        file.seek(0)
        if signature in _WORKBOOK_SIGNATURES:
            from nearkin.tables.formats.workbook import open_workbook

            rows = open_workbook(file, options.sheet, [*expected, target] if target else expected)
        elif options.sheet is not None:
            raise TableError("Only a workbook has sheets, and this file is not one. Leave out --sheet.")
        elif signature == b"PAR1":
            rows = open_parquet(file)
        else:
            rows = stack.enter_context(open_text(file, options.encoding, expected))
        yield Table(rows, options, expected, target)


def _open_file(path: Path) -> BinaryIO:
    try:
        if path.is_dir():
            raise TableError(f"{path} is a folder. Name a file in it.")
        # A pipe cannot be rewound once its format is known.
        return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from None
