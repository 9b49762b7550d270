"""A batch's body as blocks of records."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from starlette.types import Scope

from nearkin.arrays import Ints
from nearkin.errors import TableError
from nearkin.model.model import Model
from nearkin.schema.cells import Cell
from nearkin.schema.json_text import check_rows
from nearkin.schema.records import BLOCK_CELLS, Records
from nearkin.server.api.media import JSON, BodyType
from nearkin.server.request_options import BatchOptions
from nearkin.server.settings import Settings
from nearkin.tables.formats import packed_size
from nearkin.tables.formats.archive import GZIP, ZIP
from nearkin.tables.formats.plain_csv import read_plain_csv
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader, record_reader

_LEAST_BLOCK_WIDTH = 20  # A reply is wide even where its record is narrow.
_UNPACKED_PER_BODY = 8  # A number takes about that many times more in a workbook than in CSV.
_SPARE_CELLS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class BatchRequest:
    """All that a batch's request says, but for its body."""

    scope: Scope
    model: Model
    options: BatchOptions
    body_type: BodyType
    reply_type: str


class Block(NamedTuple):
    """`given` holds the input's columns, which a table of answers repeats."""

    records: Records
    given: Sequence[Sequence[Cell]] = ()
    lines: Ints | tuple[()] = ()


class Input(NamedTuple):
    """There is no table for JSON, nor for plain CSV that is answered in JSON."""

    blocks: Iterator[Block]
    table: Table | None = None


@contextmanager
def read_batch(request: BatchRequest, body: bytes, settings: Settings) -> Iterator[Input]:
    model = request.model
    max_rows = settings.max_batch_rows
    if body.startswith(GZIP):
        raise TableError("The body is compressed. Unpack it, or send Content-Encoding: gzip.")
    is_packed = body.startswith(packed_size.SIGNATURES)
    if not (is_packed or request.body_type.is_table):
        yield Input(_blocks(model.parser.parse_json_array(body, max_rows), model))
        return

    options = ReadOptions(
        encoding=request.body_type.charset,
        decimal=request.options.decimal,
        sheet=request.options.sheet if body.startswith(ZIP) else None,
    )
    may_be_plain = request.reply_type == JSON and options.encoding in (None, "utf-8")
    values = None
    if may_be_plain and not options.decimal:
        values = read_plain_csv(body, model.schema, max_rows)
    if values is not None:
        yield Input(_blocks([Records(values)], model))
        return

    if is_packed:
        packed_size.check_unpacked(body, _UNPACKED_PER_BODY * settings.max_body_bytes)
    expected = Expected(features=model.schema.names)
    with open_table(body, options, expected) as table:
        lines = table.source.height or max(body.count(b"\n"), body.count(b"\r"))
        if lines > max_rows or lines * len(table.names) > len(body) + _SPARE_CELLS:
            # Read through first, so that a batch over a limit is neither answered nor counted.
            with open_table(body, options, expected) as again:
                _check_size(again, max_rows, len(body))
        reader = record_reader(table, model.fitted)
        yield Input((_block(reader, chunk) for chunk in table.chunks()), table)


def _block(reader: RecordReader, chunk: Chunk) -> Block:
    return Block(reader.read(chunk), chunk.columns, chunk.lines)


def _blocks(parts: Iterable[Records], model: Model) -> Iterator[Block]:
    width = max(len(model.features), model.target.classes, _LEAST_BLOCK_WIDTH)
    step = max(1, BLOCK_CELLS // width)
    for records in parts:
        for start in range(0, len(records), step):
            yield Block(records.block(start, start + step))


def _check_size(table: Table, max_rows: int, body_bytes: int) -> None:
    """Each cell of a whole line takes a byte. A short line is filled up, at a cost to us alone."""
    rows = 0
    for chunk in table.chunks():
        rows += len(chunk)
        check_rows(rows, max_rows)
        if not table.source.is_grid and rows * len(table.names) > body_bytes + _SPARE_CELLS:
            raise TableError(
                f"Many lines have far fewer cells than the header's {len(table.names):,}. "
                "Check their separator."
            )
