"""Delimited text to rows of cells."""

import csv
import io
import re
from codecs import lookup
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from nearkin.errors import EncodingError, TableError, shorten
from nearkin.tables.formats.delimiter import SPACES, find_delimiter, split_lines
from nearkin.tables.formats.source import Batch, Dialect, Source

MAX_CELL = csv.field_size_limit()
MAX_LINE = 16_000_000
BLOCK_CHARACTERS = 75_000  # Its cells then stay in the processor's cache.

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ENCODING_SAMPLE = 8_000_000
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x19]")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_DELIMITER_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_NOT_TEXT = (
    "This is not a text table: it holds NUL or other binary bytes. "
    "Give CSV or TSV text, or an xlsx or Parquet file."
)


@contextmanager
def open_text(file: BinaryIO, encoding: str | None, expected: Sequence[str]) -> Iterator[Source]:
    """`expected` are the names of a model's features, which reveal the delimiter."""
    size = max(1, file.seek(0, io.SEEK_END))
    file.seek(0)
    with _decoded(file, encoding or _detect_encoding(file)) as stream:
        first = _read_block(stream, 8 * BLOCK_CHARACTERS)  # Several lines, even of a wide table.
        is_marked_utf8 = first.startswith("\ufeff") and lookup(stream.encoding).name == "utf-8"
        first = first.lstrip("\ufeff")
        if _CONTROL_CHARACTER.search(first, 0, 2000):
            raise EncodingError(_NOT_TEXT)
        if _JSON_START.match(first):
            raise TableError(
                "This is JSON, not CSV. Give a header line and a line for each record."
            )
        notes = []
        if declared := _DELIMITER_LINE.match(first):
            first = first[declared.end() :]
            notes.append("Skipped the sep= line at the top.")
        delimiter = declared[1] if declared else find_delimiter(first, expected)
        batches = _batches(first, stream, delimiter)
        found_encoding = "utf-8-sig" if is_marked_utf8 else stream.encoding
        yield Source(
            batches=batches,
            progress=lambda: file.tell() / size,
            dialect=Dialect(delimiter, found_encoding, is_declared=bool(declared)),
            notes=notes,
        )


def _decoded(file: BinaryIO, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError:
        raise TableError(
            f"'{shorten(encoding)}' is not an encoding. Try utf-8, utf-16, cp1252 or latin-1."
        ) from None


def _detect_encoding(file: BinaryIO) -> str:
    from charset_normalizer import from_bytes

    sample = file.read(_ENCODING_SAMPLE)
    file.seek(0)
    if len(sample) == _ENCODING_SAMPLE:
        last_line_end = max(sample.rfind(b"\n\0") + 2, sample.rfind(b"\n") + 1)
        sample = sample[:last_line_end]  # Whole characters only.
    # Tables do not read like prose, so take the first encoding that fits, however messy it looks.
    matches = from_bytes(
        sample,
        steps=1,
        chunk_size=32,
        threshold=1e9,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    fitting = [name for match in matches for name in match.could_be_from_charset]
    if not fitting:
        raise EncodingError(_NOT_TEXT)
    return min(fitting, key=_ENCODINGS.index)


def _read_block(stream: io.TextIOWrapper, at_least: int) -> str:
    """Whole lines, with every kind of line end turned into LF."""
    try:
        block = stream.read(at_least) + stream.readline(MAX_LINE)
    except UnicodeError:
        encoding = stream.encoding.replace("_", "-")
        raise EncodingError(
            f"Part of the text is not valid {encoding}. Save it as UTF-8."
        ) from None
    if len(block) >= MAX_LINE + at_least:
        raise TableError(f"A line is longer than the limit of {MAX_LINE:,} characters.")
    return block.removesuffix("\x1a")  # DOS programs end a file with Ctrl-Z.


def _batches(block: str, stream: io.TextIOWrapper, delimiter: str) -> Iterator[Batch]:
    start = 1
    while block:
        lines = block.removesuffix("\n").split("\n")
        if '"' in block or _is_padded(block, delimiter) or max(map(len, lines)) > MAX_CELL:
            yield _quoted_rows(lines, stream, delimiter, start)
        else:
            # This is then what the csv module does, in half the time.
            rows: list[Any] = [line.split(delimiter) for line in lines]
            yield Batch(rows, np.arange(start, start + len(lines)))
        start += len(lines)
        block = _read_block(stream, BLOCK_CHARACTERS)


def _is_padded(block: str, delimiter: str) -> bool:
    """Whether some cell starts with a space."""
    if " " not in block:
        return False
    return delimiter == SPACES or f"{delimiter} " in block or "\n " in f"\n{block}"


def _quoted_rows(lines: list[str], stream: io.TextIOWrapper, delimiter: str, start: int) -> Batch:
    """Parse `lines`, which grows if its last row continues in the next block."""

    def supply() -> Iterator[str]:
        yield from (line + "\n" for line in lines)
        while line := _read_block(stream, 0):
            lines.append(line.removesuffix("\n"))
            yield line

    rows: list[Any] = []
    line_numbers = []
    reader = split_lines(supply(), delimiter)
    done = 0
    try:
        while done < len(lines):
            rows.append(next(reader))
            line_numbers.append(start + done)
            if reader.line_num > done + 1:
                # Loose quoting is harmless within a line, but across lines it swallows rows.
                list(split_lines(lines[done : reader.line_num], delimiter, strict=True))
            done = reader.line_num
    except csv.Error:
        if reader.line_num > done + 1:
            fault = 'opens a quote (") that is not closed. Close or remove it'
        else:
            fault = f"has a cell longer than the limit of {MAX_CELL:,} characters. Shorten it"
        raise TableError(f"Line {start + done} {fault}.") from None
    return Batch(rows, np.array(line_numbers))
