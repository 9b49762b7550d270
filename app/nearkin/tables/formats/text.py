"""Delimited text to rows of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from nearkin.errors import TableError, shorten
from nearkin.tables.formats.delimiter import SPACES, find_separator, split_lines
from nearkin.tables.formats.source import Batch, Row, Source

MAX_CELL = csv.field_size_limit()
MAX_LINE = 16_000_000
BLOCK_CHARACTERS = 600_000

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ENCODING_SAMPLE = 8_000_000
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x19]")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_NOT_TEXT = (
    "This is not a text table: it holds NUL or other binary bytes. "
    "Give CSV or TSV text, or an xlsx or Parquet file; for other text encodings pass --encoding."
)


@contextmanager
def open_text(file: BinaryIO, encoding: str | None, expected: Sequence[str]) -> Iterator[Source]:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    try:
        stream = io.TextIOWrapper(file, encoding or _detect_encoding(file))
    except LookupError:
        raise TableError(
            f"'{shorten(encoding or '')}' is not an encoding. Try utf-8, utf-16, cp1252 or latin-1."
        ) from None
    with stream:
        yield _source(_Blocks(stream), expected, lambda: file.tell() / max(size, 1))


def _source(blocks: "_Blocks", expected: Sequence[str], progress: Callable[[], float]) -> Source:
    first = blocks.read(BLOCK_CHARACTERS).lstrip("\ufeff")
    if _CONTROL_CHARACTER.search(first, 0, 2000):
        raise TableError(_NOT_TEXT)
    if _JSON_START.match(first):
        raise TableError("This is JSON, not CSV. Give a header line and a line for each record.")
    notes = []
    if declared := _SEPARATOR_LINE.match(first):
        first = first[declared.end() :]
        notes.append("Skipped the sep= line at the top.")
    separator = declared[1] if declared else find_separator(first, expected)
    return Source(_batches(first, blocks, separator), progress, notes=notes)


def _detect_encoding(file: BinaryIO) -> str:
    from charset_normalizer import from_bytes

    sample = file.read(_ENCODING_SAMPLE)
    file.seek(0)
    if len(sample) == _ENCODING_SAMPLE:
        sample = sample[: max(sample.rfind(b"\n\0") + 2, sample.rfind(b"\n") + 1)]  # Whole characters only.
    # Tables do not read like prose, so take the first encoding that fits, however messy the text looks.
    matches = from_bytes(
        sample, steps=1, chunk_size=32, threshold=1e9, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    fitting = [name for match in matches for name in match.could_be_from_charset]
    if not fitting:
        raise TableError(_NOT_TEXT)
    return min(fitting, key=_ENCODINGS.index)


class _Blocks:
    """Decoded text in whole lines, with every kind of line end turned into LF."""

    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream = stream

    def read(self, at_least: int) -> str:
        try:
            block = self._stream.read(at_least) + self._stream.readline(MAX_LINE)
        except UnicodeError:
            raise TableError(
                f"Part of the text is not valid {self._stream.encoding.replace('_', '-')}. "
                "Save it as UTF-8, or name its encoding, as in --encoding cp1252."
            ) from None
        if len(block) >= MAX_LINE + at_least:
            raise TableError(f"A line is longer than the limit of {MAX_LINE:,} characters.")
        return block.removesuffix("\x1a")  # DOS programs end a file with Ctrl-Z.


def _batches(block: str, blocks: _Blocks, separator: str) -> Iterator[Batch]:
    start = 1
    while block:
        lines = block.removesuffix("\n").split("\n")
        padded = " " in block and (separator == SPACES or f"{separator} " in block or "\n " in f"\n{block}")
        if padded or '"' in block or max(map(len, lines)) > MAX_CELL:
            batch = _quoted_rows(lines, blocks, separator, start)
        else:
            # Without quotes or padding this is what the csv module does, in half the time.
            batch = [line.split(separator) for line in lines], range(start, start + len(lines))
        yield batch
        start += len(lines)
        block = blocks.read(BLOCK_CHARACTERS)


def _quoted_rows(lines: list[str], blocks: _Blocks, separator: str, start: int) -> Batch:
    """Parse `lines`, which grows if its last row continues in the next block."""

    def supply() -> Iterator[str]:
        yield from (line + "\n" for line in lines)
        while line := blocks.read(0):
            lines.append(line.removesuffix("\n"))
            yield line

    rows: list[Row] = []
    numbers: list[int] = []
    reader = split_lines(supply(), separator)
    done = 0
    try:
        while done < len(lines):
            rows.append(next(reader))
            numbers.append(start + done)
            if reader.line_num > done + 1:
                # Loose quoting is harmless within a line, but across lines it swallows rows.
                list(split_lines(lines[done : reader.line_num], separator, strict=True))
            done = reader.line_num
    except csv.Error:
        if reader.line_num > done + 1:
            raise TableError(f'Line {start + done} opens a quote (") that is not closed. Close or remove it.') from None
        raise TableError(
            f"Line {start + done} has a cell longer than the limit of {MAX_CELL:,} characters. Shorten it."
        ) from None
    return rows, numbers
