"""Running a trained model over a file, for `nearkin predict` and `nearkin evaluate`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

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
from nearkin.tables.infer.subjects import group_numbers
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Chunk, Table
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import OutcomeReader, RecordReader, SubjectReader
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
        reader = RecordReader(table, model.schema)
        outcome_reader = OutcomeReader(table, model.target, model.schema.missing_tokens)
        tally = Tally(table.notes)
        readers = _Readers(
            reader, outcome_reader, SubjectReader(table, model.provenance.grouped_by)
        )
        tasks = ((readers, chunk, job.options) for chunk in _chunks(table, job))
        for answers, labelled in job.workers.map(_evaluate_chunk, model, tasks):
            truth = labelled.truth
            tally.add(answers)
            answered = np.ones(len(truth), bool)
            answered[list(answers.problems)] = False
            scored = answered & ~np.isnan(truth)
            tally.without_target += int(answered.sum() - scored.sum())
            parts.append(take(answers.predictions, scored))
            labelled_parts.append(take(labelled, scored))
    tally.require_an_answer()
    return concatenate(parts), concatenate(labelled_parts), tally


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
