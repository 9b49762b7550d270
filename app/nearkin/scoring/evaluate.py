"""Scoring a model on the labelled rows of a file."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import TableError
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.scores import Predictions, Scores
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.model.predictor import concatenate, take
from nearkin.schema.categorical import UNSEEN
from nearkin.scoring.job import Job, Tally, record_reader, reported
from nearkin.tables.infer.subjects import group_numbers
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import open_table
from nearkin.tables.records import OutcomeReader, RecordReader, SubjectReader
from nearkin.training.copies import record_hashes, training_records

_LABELS_SHOWN = 20


class _Readers(NamedTuple):
    records: RecordReader
    outcomes: OutcomeReader
    subjects: SubjectReader


class _Labelled(NamedTuple):
    """What scoring needs of each row, besides its answer."""

    truth: Floats
    hashes: NDArray[np.uint64]
    subjects: Floats


def evaluate_file(job: Job) -> tuple[Scores, Tally]:
    """Training rows are not scored. If there is no other, the scores are training's own."""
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
        reader = record_reader(table, model)
        outcome_reader = OutcomeReader(table, model.target, model.schema.missing_tokens)
        tally = Tally(table.notes)
        readers = _Readers(
            reader, outcome_reader, SubjectReader(table, model.provenance.grouped_by)
        )
        chunks = reported(table.record_chunks(reader.confirm_asides), table, job)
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


def _evaluate_chunk(
    model: Model, readers: _Readers, chunk: Chunk, options: PredictOptions
) -> tuple[Answers, _Labelled]:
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
