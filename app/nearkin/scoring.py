"""Running a trained model over a file, for `nearkin predict` and `nearkin evaluate`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from nearkin.errors import TableError, describe
from nearkin.evaluation.scores import score
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.parallel import Workers
from nearkin.schema.feature import UNSEEN
from nearkin.tables.reader import Chunk, ReadOptions, Table, open_table
from nearkin.tables.records import OutcomeReader, RecordReader
from nearkin.tables.write.results import result_header, result_lines


@dataclass(frozen=True)
class Job:
    model: Model
    file: Path
    read: ReadOptions
    coverage: float | None
    extrapolate: bool
    progress: Callable[[float], None]


@dataclass
class Tally:
    notes: list[str]
    rows: int = 0
    warned: int = 0
    refused: int = 0
    first_refusal: str = ""

    def add(self, answers: Answers) -> None:
        if answers.problems and not self.refused:
            row = min(answers.problems)
            self.first_refusal = f"row {self.rows + row + 1:,}: {describe(answers.problems[row][:3])}"
        self.rows += len(answers.votes)
        self.warned += len(answers.notices)
        self.refused += len(answers.problems)

    def check(self) -> None:
        if not self.rows:
            raise TableError("The table has a header but no rows. Add a row for each record.")
        if self.refused == self.rows:
            raise TableError(f"No row could be answered. The first was {self.first_refusal}")


def predict_file(job: Job, output: IO[bytes], workers: Workers) -> Tally:
    model = job.model
    with open_table(job.file, job.read, [feature.name for feature in model.features]) as table:
        reader = RecordReader(table, model.features, model.fitted.missing_tokens)
        tally = Tally(table.notes)
        output.write(result_header(table.names, model.target).encode())
        tasks = ((reader, chunk, job.coverage, job.extrapolate) for chunk in _chunks(table, job))
        for answers, lines in workers.map(_predict_chunk, model, tasks):
            tally.add(answers)
            output.write(lines)
    tally.check()
    return tally


def evaluate_file(job: Job, workers: Workers) -> tuple[dict[str, Any], Tally]:
    model, target, missing = job.model, job.model.target, job.model.fitted.missing_tokens
    with open_table(job.file, job.read, [feature.name for feature in model.features], target.name) as table:
        readers = RecordReader(table, model.features, missing), OutcomeReader(table, target, missing)
        tally, parts, unlabelled = Tally(table.notes), [], 0
        tasks = ((*readers, chunk, job.coverage, job.extrapolate) for chunk in _chunks(table, job))
        for answers, truth in workers.map(_evaluate_chunk, model, tasks):
            tally.add(answers)
            answered = np.ones(len(truth), bool)
            answered[list(answers.problems)] = False
            kept = answered & ~np.isnan(truth)
            unlabelled += int(answered.sum() - kept.sum())
            parts.append((answers.votes[kept], answers.winners[kept], answers.bounds[kept], truth[kept]))
    tally.check()
    votes, winners, bounds, truth = map(np.concatenate, zip(*parts, strict=True))
    if not len(truth):
        raise TableError(f"No answered row has a value for '{target.name}', so there is nothing to score.")
    positive = target.labels.index(model.fitted.settings["positive"]) if target.labels else None
    coverage = job.coverage or model.fitted.calibration.coverage
    scores = score(
        Answers(target.labels, votes, winners, bounds, {}, {}), truth, model.fitted.outcomes, positive, coverage
    )
    heading = {"model": model.name, "version": model.version, "task": target.task}
    return heading | scores | {"refused": tally.refused, "without_target": unlabelled}, tally


def _chunks(table: Table, job: Job) -> Iterator[Chunk]:
    for chunk in table.chunks():
        yield chunk
        job.progress(table.progress)


def _predict_chunk(
    model: Model, reader: RecordReader, chunk: Chunk, coverage: float | None, extrapolate: bool
) -> tuple[Answers, bytes]:
    answers = model.answer(reader.read(chunk), coverage, extrapolate)
    return answers, result_lines(chunk.columns, answers).encode()


def _evaluate_chunk(
    model: Model, reader: RecordReader, outcomes: OutcomeReader, chunk: Chunk, coverage: float | None, extrapolate: bool
) -> tuple[Answers, Any]:
    truth, labels = outcomes.read(chunk), model.target.labels
    if labels and (truth == UNSEEN).any():
        # Leaving such rows out would flatter the model.
        raise TableError(
            f"Line {chunk.lines[int((truth == UNSEEN).argmax())]} has a label that the model does not know. "
            f"Its labels are {', '.join(labels[:20])}. Correct the label, or remove the row."
        )
    return model.answer(reader.read(chunk), coverage, extrapolate), truth
