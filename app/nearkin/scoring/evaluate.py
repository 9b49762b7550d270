"""Scoring a model on the labelled rows of a file."""

from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats, Ints
from nearkin.errors import TableError
from nearkin.evaluation.scores import Predictions, Scores
from nearkin.evaluation.subgroups import Subgroup, score_subgroups
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.model.predictor import concatenate, take
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.dataset import Provenance
from nearkin.schema.ids import as_stored
from nearkin.schema.lost_digits import DigitRestorer
from nearkin.schema.names import NameIndex
from nearkin.schema.notation import Notation
from nearkin.scoring.job import Job, Tally, reported
from nearkin.tables.infer.subjects import cell_keys, group_numbers
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import open_table
from nearkin.tables.records import (
    OutcomeReader,
    RecordReader,
    SubgroupReader,
    common_spellings,
    record_reader,
)
from nearkin.tables.subjects import IdReader, SubjectReader, subject_column
from nearkin.training.copies import joined_groups, record_hashes, repeated_records
from nearkin.training.train import scorer_of

_LABELS_SHOWN = 20
_MOST_SUBGROUPS = 200


class _Readers(NamedTuple):
    records: RecordReader
    outcomes: OutcomeReader
    subjects: SubjectReader
    ids: IdReader
    subgroups: SubgroupReader
    digits: DigitRestorer


class _Labelled(NamedTuple):
    """What scoring needs of each row, besides its answer."""

    truth: Floats
    hashes: NDArray[np.uint64]
    subjects: Floats
    ids: NDArray[np.object_]
    subgroups: NDArray[np.object_]


class Evaluation(NamedTuple):
    """`subgroups` is None unless they were asked for."""

    scores: Scores
    tally: Tally
    subgroups: dict[str, Subgroup] | None = None


def evaluate_file(job: Job, by: str | None = None, *, returning: bool = False) -> Evaluation:
    """Training rows are not scored, nor their subjects' other rows unless `returning`.

    If all are training rows, the scores are training's own.
    """
    model = job.model
    dataset = model.fitted.dataset
    predictions, labelled, tally = _labelled_predictions(job, by)
    truth = labelled.truth
    if not len(truth):
        raise TableError(
            f"No answered row has a value for '{model.target.name}', so there is nothing to score."
        )
    is_new = ~repeated_records(
        labelled.hashes, dataset.values, dataset.outcomes, dataset.target.classes
    )
    tally.in_training = int((~is_new).sum())
    if not is_new.any():
        return Evaluation(_training_scores(job, by), tally)

    known_ids = dataset.ids or ()
    ids = cell_keys(as_stored(labelled.ids.tolist(), known_ids), Notation())
    if not returning:
        is_returning = is_new & np.isin(ids, cell_keys(known_ids, Notation()))
        tally.returning = int(is_returning.sum())
        is_new &= ~is_returning
    if not is_new.any():
        raise TableError(
            "Every row has the id of a training record, and a known subject is easier than a new "
            "one. Give it new subjects. To score these, as when ids start again in each file, pass "
            "--returning."
        )
    subjects = group_numbers(labelled.subjects[is_new])
    groups = cast(Ints, joined_groups(subjects, group_numbers(ids[is_new])))
    scorer = scorer_of(model.fitted, job.options.coverage)
    scored = take(predictions, is_new), truth[is_new], groups
    if by is None:
        return Evaluation(scorer.score(*scored), tally)
    names = common_spellings(labelled.subgroups[is_new].tolist())
    if len(set(names)) > _MOST_SUBGROUPS:
        raise TableError(f"--by has more than the limit of {_MOST_SUBGROUPS} values. Group them.")
    return Evaluation(scorer.score(*scored), tally, score_subgroups(scorer, *scored, names))


def _training_scores(job: Job, by: str | None) -> Scores:
    if by is not None:
        raise TableError("Every row is a training record, so --by has none to score.")
    holdout = job.model.fitted.validation.holdout
    if holdout is None or job.options.coverage not in (None, holdout.coverage.target):
        raise TableError(
            "Every row is a training record, and the model has no hold-out scores for this "
            "coverage. Give it new rows."
        )
    return holdout


def evaluation_document(model: Model, evaluation: Evaluation) -> dict[str, Any]:
    scores, tally, subgroups = evaluation
    warnings = [
        {"code": warning.code, "feature": warning.feature, "rows": rows}
        for warning, rows in tally.warnings.most_common()
    ]
    document: dict[str, Any] = {
        "model": model.name,
        "version": model.version,
        "task": model.target.task,
        **msgspec.to_builtins(scores),
        "refused": tally.refused,
        "without_target": tally.without_target,
        "in_training": tally.in_training,
        "returning": tally.returning,
        "notes": tally.notes,
        "warnings": warnings,
    }
    if subgroups is not None:
        document["by"] = {
            name: msgspec.to_builtins(each.scores) | {"falls_short": each.falls_short}
            for name, each in subgroups.items()
        }
    return document


def _labelled_predictions(job: Job, by: str | None) -> tuple[Predictions, _Labelled, Tally]:
    """For the rows that were answered and have an outcome."""
    model = job.model
    expected = Expected(features=model.schema.names, target=model.target.name)
    parts = []
    labelled_parts = []
    with open_table(job.file, job.read_options, expected) as table:
        reader = record_reader(table, model.fitted)
        readers = _Readers(
            records=reader,
            outcomes=OutcomeReader(table, model.target, model.schema.missing_tokens),
            subjects=SubjectReader(table, subject_column(table, model.provenance)),
            ids=IdReader(table, model.provenance.id_column),
            subgroups=SubgroupReader(table, by),
            digits=DigitRestorer(model.fitted.dataset.values, model.fitted.dataset.outcomes),
        )
        tally = Tally(table.notes)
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
        tally.notes = table.notes + _unchecked_subjects(table, model.provenance)
    tally.require_an_answer()
    return concatenate(parts), concatenate(labelled_parts), tally


def _unchecked_subjects(table: Table, provenance: Provenance) -> list[str]:
    """Why training subjects could be among these rows unnoticed."""
    risk = "so training subjects are not recognised. Any among these rows flatter the scores."
    if provenance.id_column and NameIndex(table.names).find(provenance.id_column) is None:
        return [f"The table has no column '{provenance.id_column}', {risk}"]
    if provenance.grouped_by not in (None, provenance.id_column):
        return [f"The model does not store '{provenance.grouped_by}', {risk}"]
    return []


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
    labelled = _Labelled(
        truth=truth,
        hashes=record_hashes(*readers.digits.restore(records.values, truth)),
        subjects=readers.subjects.read(chunk),
        ids=np.array(readers.ids.read(chunk), object),
        subgroups=readers.subgroups.read(chunk),
    )
    return model.answer(records, options), labelled
