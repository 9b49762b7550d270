"""Running a trained model over a file, for `nearkin predict` and `nearkin evaluate`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import TableError, describe
from nearkin.evaluation.scores import Predictions, Scores
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.model.predictor import concatenate
from nearkin.parallel import Workers
from nearkin.schema.categorical import UNSEEN
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Chunk, Table
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import OutcomeReader, RecordReader
from nearkin.tables.write.results import result_header, result_lines

_PROBLEMS_SHOWN = 3
_LABELS_SHOWN = 20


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


def predict_file(job: Job, output: IO[bytes]) -> Tally:
    model = job.model
    with open_table(job.file, job.read_options, Expected(features=model.schema.names)) as table:
        reader = RecordReader(table, model.schema)
        tally = Tally(table.notes)
        output.write(result_header(table.names, model.target).encode())
        tasks = ((reader, chunk, job.options) for chunk in _chunks(table, job))
        for answers, lines in job.workers.map(_predict_chunk, model, tasks):
            tally.add(answers)
            output.write(lines)
    tally.require_an_answer()
    return tally


def evaluate_file(job: Job) -> tuple[Scores, Tally]:
    from nearkin.evaluation.scorer import Scorer  # `predict` need not wait for scikit-learn.

    model = job.model
    predictions, truth, tally = _labelled_predictions(job)
    if not len(truth):
        raise TableError(
            f"No answered row has a value for '{model.target.name}', so there is nothing to score."
        )
    scorer = Scorer(
        labels=model.target.labels,
        positive=model.fitted.settings.positive,
        training_outcomes=model.fitted.dataset.outcomes,
        coverage=job.options.coverage or model.fitted.calibration.coverage,
    )
    return scorer.score(predictions, truth), tally


def _labelled_predictions(job: Job) -> tuple[Predictions, Floats, Tally]:
    """For the rows that were answered and have an outcome."""
    model = job.model
    expected = Expected(features=model.schema.names, target=model.target.name)
    parts = []
    truths = []
    with open_table(job.file, job.read_options, expected) as table:
        reader = RecordReader(table, model.schema)
        outcome_reader = OutcomeReader(table, model.target, model.schema.missing_tokens)
        tally = Tally(table.notes)
        tasks = ((reader, outcome_reader, chunk, job.options) for chunk in _chunks(table, job))
        for answers, truth in job.workers.map(_evaluate_chunk, model, tasks):
            tally.add(answers)
            answered = np.ones(len(truth), bool)
            answered[list(answers.problems)] = False
            scored = answered & ~np.isnan(truth)
            tally.without_target += int(answered.sum() - scored.sum())
            parts.append(answers.predictions.take(scored))
            truths.append(truth[scored])
    tally.require_an_answer()
    return concatenate(parts), np.concatenate(truths), tally


def _chunks(table: Table, job: Job) -> Iterator[Chunk]:
    for chunk in table.chunks():
        yield chunk
        job.progress(table.progress)


def _predict_chunk(
    model: Model, reader: RecordReader, chunk: Chunk, options: PredictOptions
) -> tuple[Answers, bytes]:
    answers = model.answer(reader.read(chunk), options)
    return answers, result_lines(chunk.columns, answers).encode()


def _evaluate_chunk(
    model: Model,
    reader: RecordReader,
    outcome_reader: OutcomeReader,
    chunk: Chunk,
    options: PredictOptions,
) -> tuple[Answers, Floats]:
    truth = outcome_reader.read(chunk)
    labels = model.target.labels
    if labels and (truth == UNSEEN).any():
        # Leaving such rows out would flatter the model.
        line = chunk.lines[int((truth == UNSEEN).argmax())]
        raise TableError(
            f"Line {line} has a label that the model does not know. Its labels are "
            f"{', '.join(labels[:_LABELS_SHOWN])}. Correct the label, or remove the row."
        )
    return model.answer(reader.read(chunk), options), truth
