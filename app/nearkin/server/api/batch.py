"""A batch from JSON or CSV to JSON or CSV, a block at a time."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote

from fastapi import Response
from msgspec import Raw, Struct
from starlette.types import Scope

from nearkin.errors import LimitError
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.schema.cells import Cell
from nearkin.schema.json_text import check_rows
from nearkin.schema.records import EXPLAINED_ROWS, Records
from nearkin.server.api.lean import StructResponse, encode
from nearkin.server.audit import audit_entries
from nearkin.server.service import Service
from nearkin.tables.formats.plain_csv import read_plain_csv
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader
from nearkin.tables.write.results import TextStyle, result_header, result_lines

_BLOCK_CELLS = 100_000
_LEAST_BLOCK_WIDTH = 20  # A reply is wide even where its record is narrow.
# A warning is far longer than the empty cell that causes it, so the reply has a limit of its own.
_REPLY_PER_BODY = 4
_LEAST_REPLY_LIMIT = 64 * 2**20

Result = TypeVar("Result")


class BatchReply(Struct, Generic[Result]):
    """One result for each row, in order."""

    results: list[Result]
    model: str
    version: str


@dataclass(frozen=True, kw_only=True)
class BatchRequest:
    """All that a batch's request says, but for its body."""

    scope: Scope
    model: Model
    options: PredictOptions
    reads_csv: bool
    writes_csv: bool


class _Block(NamedTuple):
    records: Records
    given: Sequence[Sequence[Cell]] = ()  # The input's columns, which CSV output repeats.


def answer_batch(service: Service, request: BatchRequest, body: bytes) -> Response:
    model = request.model
    settings = service.settings
    max_reply = max(_REPLY_PER_BODY * settings.max_body_bytes, _LEAST_REPLY_LIMIT)
    parts = []
    audited = []
    counts = service.drift.slot(model)
    size = refused = 0
    with _read(request, body, settings.max_batch_rows) as (names, style, blocks):
        for records, given in blocks:
            answers = service.answer(model, records, request.options, counts)
            _shorten_problems(answers, explained_rows=max(0, EXPLAINED_ROWS - refused))
            refused += len(answers.problems)
            if service.audit:
                audited.append(audit_entries(answers.replies()))
            if request.writes_csv:
                parts.append(result_lines(given, answers, style).encode())
            else:
                parts.append(encode(answers.replies())[1:-1])  # The items, without brackets.
            size += len(parts[-1])
            if size > max_reply:
                raise LimitError(
                    f"The reply would pass the limit of {max_reply:,} bytes. "
                    "Send fewer rows at a time."
                )

    if service.audit:
        service.audit.write(request.scope, model, audited)
    if not request.writes_csv:
        return StructResponse(BatchReply(list(map(Raw, parts)), model.name, model.version))
    # Always UTF-8, but with the mark that tells a spreadsheet so if the body was anything else.
    mark = b"" if codecs.lookup(style.encoding).name == "utf-8" else codecs.BOM_UTF8
    content = b"".join([mark, result_header(names, model.target, style).encode(), *parts])
    headers = {"X-Model": quote(model.name), "X-Model-Version": model.version}
    return Response(content, headers=headers, media_type="text/csv")


def _shorten_problems(answers: Answers, explained_rows: int) -> None:
    for row in sorted(answers.problems)[explained_rows:]:
        answers.problems[row] = answers.problems[row][:1]


@contextmanager
def _read(
    request: BatchRequest, body: bytes, max_rows: int
) -> Iterator[tuple[list[str], TextStyle, Iterator[_Block]]]:
    """The input's headings and style, if its columns are to be repeated, and its blocks."""
    model = request.model
    if not request.reads_csv:
        yield [], TextStyle(), _blocks(model.parser.parse_json_array(body, max_rows), model)
        return
    values = None if request.writes_csv else read_plain_csv(body, model.schema)
    if values is not None:
        check_rows(len(values), max_rows)
        yield [], TextStyle(), _blocks(Records(values), model)
        return

    expected = Expected(features=model.schema.names)
    if max(body.count(b"\n"), body.count(b"\r")) > max_rows + 1:
        # Read through first, so that a batch over the limit is neither answered nor counted.
        with open_table(body, ReadOptions(), expected) as table:
            for _ in _chunks(table, max_rows):
                pass
    with open_table(body, ReadOptions(), expected) as table:
        reader = RecordReader(table, model.schema, model.fitted.ranges.plausible)
        chunks = _chunks(table, max_rows)
        style = TextStyle()
        if request.writes_csv:
            style = TextStyle.like(table, model.schema, model.target)
        yield table.headings, style, (_Block(reader.read(each), each.columns) for each in chunks)


def _blocks(records: Records, model: Model) -> Iterator[_Block]:
    width = max(len(model.features), model.target.classes, _LEAST_BLOCK_WIDTH)
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, len(records), step):
        yield _Block(records.block(start, start + step))


def _chunks(table: Table, max_rows: int) -> Iterator[Chunk]:
    rows = 0
    for chunk in table.chunks():
        rows += len(chunk)
        check_rows(rows, max_rows)
        yield chunk
