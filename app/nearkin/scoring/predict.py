"""Answering every row of a file."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, TypeVar

from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.schema.cells import Cell
from nearkin.scoring.job import Job, Tally, reported
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import open_table
from nearkin.tables.records import RecordReader, record_reader
from nearkin.tables.sheet_cells import cell_renderer
from nearkin.tables.write.results import (
    TextStyle,
    reasons_text,
    result_header,
    result_lines,
    result_names,
)

_EXPLAINED_ROWS = 50  # In a task, which then takes under a second.

Result = TypeVar("Result")
Render = Callable[[Sequence[Sequence[Cell]], Answers], Result]  # Takes the input's columns.


def predict_file(job: Job, output: IO[bytes], suffix: str = "") -> Tally:
    """The output is a workbook if `suffix` says so, and else text in the input's own style."""
    model = job.model
    with open_table(job.file, job.read_options, Expected(features=model.schema.names)) as table:
        tally = Tally(table.notes)
        if suffix == ".xlsx":
            _write_workbook(job, table, tally, output)
        else:
            _write_text(job, table, tally, output, suffix)
    tally.require_an_answer()
    return tally


def _write_text(job: Job, table: Table, tally: Tally, output: IO[bytes], suffix: str) -> None:
    style = TextStyle.like(table, job.model.schema, job.model.target)
    if suffix == ".tsv":
        style = style._replace(delimiter="\t", is_declared=False)
    encode = codecs.getincrementalencoder(style.encoding)("replace").encode
    header = result_header(table.headings, job.model.target, style, job.explains)
    results = _results(job, table, tally, partial(result_lines, style=style))
    output.write(encode(header))
    output.writelines(map(encode, results))


def _write_workbook(job: Job, table: Table, tally: Tally, output: IO[bytes]) -> None:
    from nearkin.tables.write.workbook import WorkbookWriter

    render = cell_renderer(table, job.model.fitted)
    writer = WorkbookWriter(output, result_names(table.headings, job.model.target, job.explains))
    for columns in _results(job, table, tally, render):
        writer.add(columns)
    writer.close()


def _results(job: Job, table: Table, tally: Tally, render: Render[Result]) -> Iterator[Result]:
    """For each chunk. The table's columns are bound at once, before anything is written."""
    reader = record_reader(table, job.model.fitted)
    chunks = reported(table.chunks(_EXPLAINED_ROWS) if job.explains else table.chunks(), table, job)
    tasks = ((reader, chunk, job.options, job.explains, render) for chunk in chunks)

    def tallied() -> Iterator[Result]:
        for answers, result in job.workers.map(_predict_chunk, job.model, tasks):
            tally.add(answers)
            yield result

    return tallied()


def _predict_chunk(
    model: Model,
    reader: RecordReader,
    chunk: Chunk,
    options: PredictOptions,
    explains: bool,
    render: Render[Result],
) -> tuple[Answers, Result]:
    answers = model.answer(reader.read(chunk), options)
    if explains:
        answers.reasons = list(map(reasons_text, model.explanations(answers)))
    return answers, render(chunk.columns, answers)
