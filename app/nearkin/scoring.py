"""Running a trained model over a file, for `nearkin predict` and `nearkin evaluate`."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import TableError, describe
from nearkin.evaluation.scores import Predictions, Scores
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.model.predictor import concatenate, take
from nearkin.parallel import Workers
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.cells import Cell
from nearkin.tables.infer.subjects import group_numbers
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import OutcomeReader, RecordReader, SubjectReader
from nearkin.tables.write.results import (
    TextStyle,
    result_cells,
    result_header,
    result_lines,
    result_names,
)

_PROBLEMS_SHOWN = 3
_LABELS_SHOWN = 20

Result = TypeVar("Result")
Render = Callable[[Sequence[Sequence[Cell]], Answers], Result]  # Takes the input's columns.


@dataclass(frozen=True, kw_only=True)
class Job:
    """A model, a file, and how to run one over the other."""

    model: Model
    file: Path
    read_options: ReadOptions
    options: PredictOptions
    workers: Workers
    progress: Callable[[float], None]


@dataclass
class Tally:
    """What became of a file's rows."""

    notes: list[str]
    rows: int = 0
    warned: int = 0
    refused: int = 0
    without_target: int = 0
    in_training: int = 0  # Rows that the model was trained on.
    first_refusal: str = ""

    def add(self, answers: Answers) -> None:
        if answers.problems and not self.refused:
            row = min(answers.problems)
            reasons = describe(answers.problems[row][:_PROBLEMS_SHOWN])
            self.first_refusal = f"row {self.rows + row + 1:,}: {reasons}"
        self.rows += len(answers)
        self.warned += len(answers.warnings)
        self.refused += len(answers.problems)

    def require_an_answer(self) -> None:
        if not self.rows:
            raise TableError("The table has a header but no rows. Add a row for each record.")
        if self.refused == self.rows:
            raise TableError(f"No row could be answered. The first was {self.first_refusal}")


class _Readers(NamedTuple):
    records: RecordReader
    outcomes: OutcomeReader
    subjects: SubjectReader


class _Labelled(NamedTuple):
    """What scoring needs of each row, besides its answer."""

    truth: Floats
    hashes: NDArray[np.uint64]
    subjects: Floats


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
    header = result_header(table.headings, job.model.target, style)
    results = _results(job, table, tally, partial(result_lines, style=style))
    output.write(encode(header))
    output.writelines(map(encode, results))


def _write_workbook(job: Job, table: Table, tally: Tally, output: IO[bytes]) -> None:
    from nearkin.tables.write.workbook import WorkbookWriter

    is_text = not table.source.is_grid
    notations = list(map(table.notation, range(len(table.names)))) if is_text else []
    writer = WorkbookWriter(output, result_names(table.headings, job.model.target))
    for columns in _results(job, table, tally, partial(result_cells, notations=notations)):
        writer.add(columns)
    writer.close()


def _results(job: Job, table: Table, tally: Tally, render: Render[Result]) -> Iterator[Result]:
    """For each chunk. The table's columns are bound at once, before anything is written."""
    reader = _record_reader(table, job.model)
    tasks = (
        (reader, chunk, job.options, render) for chunk in _reported(table.chunks(), table, job)
    )

    def tallied() -> Iterator[Result]:
        for answers, result in job.workers.map(_predict_chunk, job.model, tasks):
            tally.add(answers)
            yield result

    return tallied()


def _record_reader(table: Table, model: Model) -> RecordReader:
    return RecordReader(table, model.schema, model.fitted.ranges.plausible)


def evaluate_file(job: Job) -> tuple[Scores, Tally]:
    """Training rows are not scored. If there is no other, the scores are training's own."""
    # Late, since `predict` need not wait for scikit-learn.
    from nearkin.evaluation.scorer import Scorer
    from nearkin.training.copies import training_records

    model = job.model
    dataset = model.fitted.dataset
    predictions, labelled, tally = _labelled_predictions(job)
    truth = labelled.truth
    if not len(truth):
        raise TableError(
            f"No answered row has a value for '{model.target.name}', so there is nothing to score."
        )
    is_new = ~training_records(
        labelled.hashes, dataset.values, dataset.outcomes, dataset.target.classes
    )
    tally.in_training = int((~is_new).sum())
    if not is_new.any():
        holdout = model.fitted.validation.holdout
        if holdout is None or job.options.coverage not in (None, holdout.coverage.target):
            raise TableError(
                "Every row is a training record, and the model has no hold-out scores for this "
                "coverage. Give it new rows."
            )
        return holdout, tally
    scorer = Scorer(
        labels=model.target.labels,
        positive=model.fitted.settings.positive,
        training_outcomes=dataset.outcomes,
        coverage=job.options.coverage or model.fitted.calibration.coverage,
    )
    groups = group_numbers(labelled.subjects[is_new])
    return scorer.score(take(predictions, is_new), truth[is_new], groups), tally


def _labelled_predictions(job: Job) -> tuple[Predictions, _Labelled, Tally]:
    """For the rows that were answered and have an outcome."""
    model = job.model
    expected = Expected(features=model.schema.names, target=model.target.name)
    parts = []
    labelled_parts = []
    with open_table(job.file, job.read_options, expected) as table:
        reader = _record_reader(table, model)
        outcome_reader = OutcomeReader(table, model.target, model.schema.missing_tokens)
        tally = Tally(table.notes)
        readers = _Readers(
            reader, outcome_reader, SubjectReader(table, model.provenance.grouped_by)
        )
        chunks = _reported(table.record_chunks(), table, job)
        tasks = ((readers, chunk, job.options) for chunk in chunks)
        for answers, labelled in job.workers.map(_evaluate_chunk, model, tasks):
            truth = labelled.truth
            tally.add(answers)
            answered = np.ones(len(truth), bool)
            answered[list(answers.problems)] = False
            scored = answered & ~np.isnan(truth)
            tally.without_target += int(answered.sum() - scored.sum())
            parts.append(take(answers.predictions, scored))
            labelled_parts.append(take(labelled, scored))
        tally.notes = table.notes
    tally.require_an_answer()
    return concatenate(parts), concatenate(labelled_parts), tally


def _reported(chunks: Iterator[Chunk], table: Table, job: Job) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        job.progress(table.progress)


def _predict_chunk(
    model: Model,
    reader: RecordReader,
    chunk: Chunk,
    options: PredictOptions,
    render: Render[Result],
) -> tuple[Answers, Result]:
    answers = model.answer(reader.read(chunk), options)
    return answers, render(chunk.columns, answers)


def _evaluate_chunk(
    model: Model, readers: _Readers, chunk: Chunk, options: PredictOptions
) -> tuple[Answers, _Labelled]:
    from nearkin.training.copies import record_hashes

    truth = readers.outcomes.read(chunk)
    labels = model.target.labels
    if labels and (truth == UNSEEN).any():
        # Leaving such rows out would flatter the model.
        line = chunk.lines[int((truth == UNSEEN).argmax())]
        raise TableError(
            f"Line {line} has a label that the model does not know. Its labels are "
            f"{', '.join(labels[:_LABELS_SHOWN])}. Correct the label, or remove the row."
        )
    records = readers.records.read(chunk)
    labelled = _Labelled(truth, record_hashes(records.values, truth), readers.subjects.read(chunk))
    return model.answer(records, options), labelled
