"""The one way in for tables: a file or a request's body, whatever its format."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

from nearkin.errors import SettingsError, TableError
from nearkin.schema.frames import DataFrame
from nearkin.tables.formats import arff, packed_size, parquet, statistical
from nearkin.tables.formats.archive import ZIP, unpacked
from nearkin.tables.formats.frame import open_frame
from nearkin.tables.formats.source import Source
from nearkin.tables.formats.text import open_text
from nearkin.tables.layout.header import Expected, has_expected_header
from nearkin.tables.layout.table import Table

STANDARD_INPUT = Path("-")

_WORKBOOK_SIGNATURES = (ZIP, packed_size.OLD_WORKBOOK)
_START_BYTES = 100_000  # An ARFF file may begin with long comments.


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user can say about how a file is written."""

    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    all_rows: bool = False  # Take no row for further headings, totals or a footnote.

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise SettingsError("decimal must be a point or a comma.")


@contextmanager
def open_table(
    origin: Path | bytes | DataFrame, options: ReadOptions, expected: Expected
) -> Iterator[Table]:
    """Open a file, whose content tells its format, a body given as bytes, or a data frame."""
    with ExitStack() as stack:
        source = None
        if isinstance(origin, bytes):
            file: BinaryIO = io.BytesIO(origin)
            if origin.startswith(packed_size.SIGNATURES):
                source = _open_by_signature(file, None, options, expected)
        elif not isinstance(origin, Path):
            source = open_frame(origin)
        else:
            file = stack.enter_context(unpacked(stack.enter_context(_open(origin))))
            source = _open_by_signature(file, origin, options, expected)
        if source is None:
            source = stack.enter_context(open_text(file, options.encoding, expected.features))
        yield Table(
            source,
            expected,
            header=options.header,
            missing_tokens=options.missing,
            decimal=options.decimal,
            all_rows=options.all_rows,
        )


def _open_by_signature(
    file: BinaryIO, path: Path | None, options: ReadOptions, expected: Expected
) -> Source | None:
    """None for delimited text, which has no signature."""
    start = file.read(_START_BYTES)
    file.seek(0)
    if start.startswith(_WORKBOOK_SIGNATURES):
        from nearkin.tables.formats.workbook import open_workbook

        is_wanted = partial(has_expected_header, expected)
        return open_workbook(file, options.sheet, is_wanted, is_own=path is not None)
    if options.sheet is not None:
        raise TableError("Only a workbook has sheets, and this file is not one. Leave out --sheet.")
    if start.startswith(parquet.SIGNATURE):
        return parquet.open_parquet(file)
    if arff.SIGNATURE.match(start):
        return arff.open_arff(file, options.encoding)
    if reader := statistical.reader_for(start):
        return statistical.open_statistical(file, reader, options.encoding, path)
    return None


def _open(path: Path) -> BinaryIO:
    """A pipe is read whole, since it cannot be rewound once its format is known."""
    try:
        if path == STANDARD_INPUT:
            return io.BytesIO(sys.stdin.buffer.read() if sys.stdin else b"")
        if path.is_dir():
            raise TableError(f"{path} is a folder. Name a file in it.")
        return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from None
