"""Limits on what a workbook or Parquet body unpacks to. Its readers have none of their own."""

import io
import zipfile
from typing import Any

from nearkin.errors import LimitError, TableError
from nearkin.tables.formats import parquet
from nearkin.tables.formats.archive import ZIP, damage_reported
from nearkin.tables.formats.sheet_extent import check_every_extent

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
SIGNATURES = (ZIP, OLD_WORKBOOK, parquet.SIGNATURE)

_BYTES_PER_CELL = 32  # Once it is read, whatever it holds.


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
        if size <= most_bytes:
            if book.testzip():  # A part may be longer than it says.
                raise zipfile.BadZipFile
            check_every_extent(book)
    return size


def _parquet_size(body: bytes, most_bytes: int) -> int:
    about = parquet.parquet_file(io.BytesIO(body)).metadata
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    size = sum(each.total_uncompressed_size + _BYTES_PER_CELL * each.num_values for each in chunks)
    if size > most_bytes:
        return int(size)
    # A text is stored once, however many rows repeat it.
    texts = {each.path_in_schema for each in chunks if each.physical_type == "BYTE_ARRAY"}
    with parquet.damage_reported():
        table = parquet.parquet_file(io.BytesIO(body), read_dictionary=texts).read(
            use_threads=False
        )
        return int(size + sum(_text_bytes(part) for each in table.columns for part in each.chunks))


def _text_bytes(column: Any) -> int:
    from pyarrow import compute, types

    if types.is_nested(column.type):
        parts = column.flatten() if types.is_struct(column.type) else [column.values]
        return sum(map(_text_bytes, parts))
    if not types.is_dictionary(column.type):
        return 0
    lengths = compute.binary_length(column.dictionary).take(column.indices)
    return compute.sum(lengths).as_py() or 0
