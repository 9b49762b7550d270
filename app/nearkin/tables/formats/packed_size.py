"""Limits on what a workbook or Parquet body unpacks to. Its readers have none of their own."""

import io
import zipfile

from nearkin.errors import LimitError, TableError
from nearkin.tables.formats import parquet
from nearkin.tables.formats.archive import ZIP, damage_reported

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
SIGNATURES = (ZIP, OLD_WORKBOOK, parquet.SIGNATURE)

_BYTES_PER_CELL = 32  # Once it is read, whatever it holds.
_MOST_ROWS = 10_000  # At a time.


def check_unpacked(body: bytes, most_bytes: int) -> None:
    """For a body that starts with one of the `SIGNATURES`."""
    is_parquet = body.startswith(parquet.SIGNATURE)
    size = _parquet_size(body, most_bytes) if is_parquet else _xlsx_size(body, most_bytes)
    if size > most_bytes:
        raise LimitError(
            f"The body unpacks to more than the limit of {most_bytes:,} bytes. Send it in parts."
        )


def _xlsx_size(body: bytes, most_bytes: int) -> int:
    """Other workbooks can claim millions of cells in ways that cannot be checked beforehand."""
    not_xlsx = TableError(
        "Of workbooks and archives, only xlsx without a password can be sent. "
        "Save the table as xlsx or CSV."
    )
    if not body.startswith(ZIP):
        raise not_xlsx
    with damage_reported(), zipfile.ZipFile(io.BytesIO(body)) as book:
        if "xl/workbook.xml" not in book.namelist():
            raise not_xlsx
        size = sum(part.file_size for part in book.infolist())
        if size <= most_bytes and book.testzip():  # A part may be longer than it says.
            raise zipfile.BadZipFile
    return size


def _parquet_size(body: bytes, most_bytes: int) -> int:
    """A column's own metadata is never asked for: if it is damaged, pyarrow ends the process."""
    file = parquet.parquet_file(io.BytesIO(body))
    about = file.metadata
    with parquet.damage_reported():
        columns = list(map(file.schema.column, range(about.num_columns)))
        groups = list(map(about.row_group, range(about.num_row_groups)))
        if any(each.max_repetition_level for each in columns):
            raise TableError("A column holds lists, which cannot be sent. Leave it out.")
        stored = sum(abs(group.total_byte_size) for group in groups)
        cells = sum(abs(group.num_rows) for group in groups) * len(columns)
        size = int(stored + _BYTES_PER_CELL * cells)
        # A text is stored once, however many rows repeat it. But no row is larger than the file.
        rows = min(max(1, most_bytes // max(1, stored)), _MOST_ROWS)
        batches = file.iter_batches(rows, use_threads=False) if size <= most_bytes else ()
        for batch in batches:
            size += batch.nbytes
            if size > most_bytes:
                break
    return size
