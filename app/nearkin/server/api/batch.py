"""Answering a batch, a block at a time, as JSON, CSV or a workbook."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from fastapi import Response
from msgspec import Raw, Struct

from nearkin.errors import LimitError
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.schema.cells import Cell
from nearkin.schema.records import EXPLAINED_ROWS
from nearkin.server.api.batch_input import BatchRequest, Block, read_batch
from nearkin.server.api.dependencies import model_headers
from nearkin.server.api.lean import StructResponse, encode
from nearkin.server.api.media import CSV, JSON, XLSX
from nearkin.server.audit import audit_entries
from nearkin.server.service import Service
from nearkin.tables.layout.table import Table
from nearkin.tables.sheet_cells import cell_renderer
from nearkin.tables.write.results import (
    TextStyle,
    result_cells,
    result_header,
    result_lines,
    result_names,
)

# A warning is far longer than the empty cell that causes it, so the reply has a limit of its own.
_REPLY_PER_BODY = 4
_LEAST_REPLY_LIMIT = 64 * 2**20
_BYTES_PER_WORKBOOK_CELL = 64  # Against that limit. The writer holds far more than it writes.

Result = TypeVar("Result")
Answered = Iterable[tuple[Sequence[Sequence[Cell]], Answers]]  # With the input's columns.
Observer = Callable[[Table, Block, Answers], None]


class BatchReply(Struct, Generic[Result]):
    """One result for each row, in order."""

    results: list[Result]
    model: str
    version: str


class _ReplyLimit:
    def __init__(self, max_body_bytes: int) -> None:
        self._most = max(_REPLY_PER_BODY * max_body_bytes, _LEAST_REPLY_LIMIT)
        self._size = 0

    def add(self, size: int) -> None:
        self._size += size
        if self._size > self._most:
            raise LimitError(
                f"The reply would pass the limit of {self._most:,} bytes. "
                "Send fewer rows at a time."
            )


def answer_batch(
    service: Service, request: BatchRequest, body: bytes, observe: Observer | None = None
) -> Response:
    model = request.model
    counts = service.drift.slot(model)
    audited = []

    def answered(blocks: Iterator[Block], table: Table | None) -> Answered:
        refused = 0
        for block in blocks:
            answers = service.answer(model, block.records, request.options, counts)
            _shorten_problems(answers, explained_rows=max(0, EXPLAINED_ROWS - refused))
            refused += len(answers.problems)
            if service.audit:
                audited.append(audit_entries(answers.replies()))
            if observe and table:
                observe(table, block, answers)
            yield block.given, answers

    write = {JSON: _as_json, CSV: _as_csv, XLSX: _as_workbook}[request.reply_type]
    with read_batch(request, body, service.settings) as (blocks, table):
        limit = _ReplyLimit(service.settings.max_body_bytes)
        reply = write(answered(blocks, table), model, table, limit)
    if service.audit:
        service.audit.write(request.scope, model, audited)
    return reply


def _shorten_problems(answers: Answers, explained_rows: int) -> None:
    for row in sorted(answers.problems)[explained_rows:]:
        answers.problems[row] = answers.problems[row][:1]


def _as_json(answered: Answered, model: Model, _: Table | None, limit: _ReplyLimit) -> Response:
    parts = []
    for _given, answers in answered:
        parts.append(Raw(encode(answers.replies())[1:-1]))  # The items, without brackets.
        limit.add(len(parts[-1]))
    return StructResponse(BatchReply(parts, model.name, model.version))


def _as_csv(answered: Answered, model: Model, table: Table | None, limit: _ReplyLimit) -> Response:
    style = TextStyle.like(table, model.schema, model.target) if table else TextStyle()
    # Always UTF-8, but with the mark that tells a spreadsheet so if the body was anything else.
    is_plain = codecs.lookup(style.encoding).name == "utf-8"
    header = result_header(table.headings if table else [], model.target, style)
    parts = [b"" if is_plain else codecs.BOM_UTF8, header.encode()]
    for given, answers in answered:
        parts.append(result_lines(given, answers, style).encode())
        limit.add(len(parts[-1]))
    return _table_response(b"".join(parts), CSV, model)


def _as_workbook(
    answered: Answered, model: Model, table: Table | None, limit: _ReplyLimit
) -> Response:
    from nearkin.tables.write.workbook import WorkbookWriter

    render = cell_renderer(table, model.fitted) if table else result_cells
    output = io.BytesIO()
    writer = WorkbookWriter(output, result_names(table.headings if table else [], model.target))
    for given, answers in answered:
        columns = render(given, answers)
        *_, warnings, errors = columns
        remarks = sum(len(str(text)) for text in (*warnings, *errors))
        limit.add(remarks + _BYTES_PER_WORKBOOK_CELL * len(columns) * len(answers))
        writer.add(columns)
    writer.close()
    return _table_response(output.getvalue(), XLSX, model)


def _table_response(content: bytes, media_type: str, model: Model) -> Response:
    return Response(content, headers=model_headers(model), media_type=media_type)
