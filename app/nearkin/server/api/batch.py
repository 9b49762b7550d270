"""A batch from JSON or CSV to JSON or CSV, a block at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from nearkin.errors import LimitError
from nearkin.model.model import Model
from nearkin.schema.feature import Records
from nearkin.schema.parser import EXPLAINED_ROWS, check_rows
from nearkin.server.api.options import PredictOptions
from nearkin.server.responses import JSON, encode
from nearkin.server.service import Service
from nearkin.tables.formats.plain_csv import plain_numbers
from nearkin.tables.reader import Chunk, ReadOptions, Table, open_table
from nearkin.tables.records import RecordReader
from nearkin.tables.write.results import result_header, result_lines

_BLOCK_CELLS = 100_000
# A warning is far longer than the empty cell that causes it, so the reply needs a limit of its own.
_REPLY_PER_BODY = 4
_LEAST_REPLY_LIMIT = 64 * 2**20

Block = tuple[Records, Sequence[Sequence[Any]]]  # Records, and the input's columns to repeat in CSV.


def answer_batch(
    service: Service, model: Model, options: PredictOptions, reads_csv: bool, writes_csv: bool, body: bytes
) -> Response:
    max_rows = service.settings.max_batch_rows
    max_reply = max(_REPLY_PER_BODY * service.settings.max_body_bytes, _LEAST_REPLY_LIMIT)
    names, parts, size, refused = list[str](), list[bytes](), 0, 0
    with ExitStack() as stack:
        if reads_csv and not writes_csv and (numbers := plain_numbers(body, model.features)) is not None:
            check_rows(len(numbers), max_rows)
            blocks = _blocks(model.parser.numbers(numbers), model)
        elif reads_csv:
            open_body = partial(open_table, body, ReadOptions(), [feature.name for feature in model.features])
            if max(body.count(b"\n"), body.count(b"\r")) > max_rows + 1:
                # Read through first, so that a batch over the limit is neither answered nor counted.
                with open_body() as table:
                    deque(_chunks(table, max_rows), 0)
            table = stack.enter_context(open_body())
            names, blocks = table.names, _csv_blocks(table, model, max_rows)
        else:
            blocks = _blocks(model.parser.json_records(body, max_rows), model)
        for records, given in blocks:
            answers = service.answer(model, records, options)
            for row in sorted(answers.problems)[max(0, EXPLAINED_ROWS - refused) :]:
                answers.problems[row] = answers.problems[row][:1]
            refused += len(answers.problems)
            if writes_csv:
                parts.append(result_lines(given, answers).encode())
            else:
                parts.append((b"," if parts else b"") + encode(answers.results())[1:-1])
            size += len(parts[-1])
            if size > max_reply:
                raise LimitError(f"The reply would pass the limit of {max_reply:,} bytes. Send fewer rows at a time.")

    if writes_csv:
        headers = {"X-Model": quote(model.name), "X-Model-Version": model.version}
        return Response(b"".join([result_header(names, model.target).encode(), *parts]), 200, headers, "text/csv")
    closing = encode({"model": model.name, "version": model.version})[1:]
    return Response(b"".join([b'{"results":[', *parts, b"],", closing]), media_type=JSON)


def _blocks(records: Records, model: Model) -> Iterator[Block]:
    step = max(1, _BLOCK_CELLS // max(len(model.features), model.target.classes, 20))
    for start in range(0, len(records.values), step):
        problems = {row - start: found for row, found in records.problems.items() if start <= row < start + step}
        yield Records(records.values[start : start + step], problems), ()


def _csv_blocks(table: Table, model: Model, max_rows: int) -> Iterator[Block]:
    reader = RecordReader(table, model.features, model.fitted.missing_tokens)
    return ((reader.read(chunk), chunk.columns) for chunk in _chunks(table, max_rows))


def _chunks(table: Table, max_rows: int) -> Iterator[Chunk]:
    rows = 0
    for chunk in table.chunks():
        rows += len(chunk)
        check_rows(rows, max_rows)
        yield chunk
