"""Comparing the records of a file with the training records."""

from nearkin.arrays import Ints
from nearkin.errors import TableError
from nearkin.evaluation.drift import FEWEST_ROWS, Drift
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.scoring.job import Job, Tally, reported
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import open_table
from nearkin.tables.records import RecordReader, record_reader


def drift_of_file(job: Job) -> tuple[Drift, Tally]:
    model = job.model
    counts = model.drift_meter.no_counts()
    with open_table(job.file, job.read_options, Expected(features=model.schema.names)) as table:
        reader = record_reader(table, model.fitted)
        tally = Tally([])
        chunks = reported(table.record_chunks(reader.confirm_asides), table, job)
        tasks = ((reader, chunk, job.options) for chunk in chunks)
        for answers, of_chunk in job.workers.map(_count_chunk, model, tasks):
            tally.add(answers)
            counts += of_chunk
        tally.notes = table.notes
    drift = model.drift_meter.judge(counts)
    if not drift.rows:
        tally.require_an_answer()
    if drift.rows < FEWEST_ROWS:
        raise TableError(f"Drift needs {FEWEST_ROWS} readable rows, and there are {drift.rows}.")
    return drift, tally


def _count_chunk(
    model: Model, reader: RecordReader, chunk: Chunk, options: PredictOptions
) -> tuple[Answers, Ints]:
    records = reader.read(chunk)
    answers = model.answer(records, options)
    counts = model.drift_meter.no_counts()
    model.drift_meter.count(records, answers, counts)
    return answers, counts
