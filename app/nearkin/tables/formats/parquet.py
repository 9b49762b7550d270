"""Parquet files to rows of cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from nearkin.errors import TableError
from nearkin.tables.formats.source import CHUNK_CELLS, Batch, Source, check_width


def open_parquet(file: BinaryIO) -> Source:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise TableError(
            'Reading Parquet needs pyarrow. Run `pip install ".[parquet]"` in a clone of nearkin, '
            "or `pip install pyarrow`."
        ) from None
    with _damage_reported():
        parquet = ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
        names = parquet.schema_arrow.names
    check_width(len(names))
    return Source(_batches(parquet, len(names)), height=parquet.metadata.num_rows, is_grid=True, names=names)


def _batches(parquet: Any, width: int) -> Iterator[Batch]:
    start = 1
    with _damage_reported():
        for batch in parquet.iter_batches(max(1, CHUNK_CELLS // max(1, width)), use_threads=False):
            rows = list(map(list, zip(*map(_texts, batch.columns), strict=True)))
            yield rows, range(start, start + len(rows))
            start += len(rows)


def _texts(column: Any) -> list[str]:
    from pyarrow import ArrowException

    try:
        texts = column.cast("string").to_pylist()
    except ArrowException:  # Lists, structs and raw bytes.
        texts = [None if value is None else str(value) for value in column.to_pylist()]
    return [text or "" for text in texts]


@contextmanager
def _damage_reported() -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError):
        raise TableError("The Parquet file is damaged or incomplete. Export it again.") from None
