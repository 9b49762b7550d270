"""The one way in for tables: a file or a CSV body, whatever its format."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from nearkin.errors import TableError
from nearkin.tables.formats import parquet
from nearkin.tables.formats.text import open_text
from nearkin.tables.layout.header import Expected, has_expected_header
from nearkin.tables.layout.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user can say about how a file is written."""

    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()


@contextmanager
def open_table(origin: Path | bytes, options: ReadOptions, expected: Expected) -> Iterator[Table]:
    """Open a file, whose content tells its format, or a CSV body given as bytes."""
    with ExitStack() as stack:
        is_body = isinstance(origin, bytes)
        file = stack.enter_context(_open(origin))
        signature = b"" if is_body else file.read(4)
        file.seek(0)
        if signature in _WORKBOOK_SIGNATURES:
            from nearkin.tables.formats.workbook import open_workbook

            source = open_workbook(file, options.sheet, partial(has_expected_header, expected))
        elif options.sheet is not None:
            raise TableError(
                "Only a workbook has sheets, and this file is not one. Leave out --sheet."
            )
        elif signature == parquet.SIGNATURE:
            source = parquet.open_parquet(file)
        else:
            source = stack.enter_context(open_text(file, options.encoding, expected.features))
        yield Table(source, expected, header=options.header, missing_tokens=options.missing)


def _open(origin: Path | bytes) -> BinaryIO:
    if isinstance(origin, bytes):
        return io.BytesIO(origin)
    try:
        if origin.is_dir():
            raise TableError(f"{origin} is a folder. Name a file in it.")
        # A pipe cannot be rewound once its format is known.
        return origin.open("rb") if origin.is_file() else io.BytesIO(origin.read_bytes())
    except OSError as error:
        raise TableError(f"Cannot read {origin}: {error.strerror}.") from None
