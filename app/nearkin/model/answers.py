"""The answers to a batch of records, column by column, and as one reply for each record."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Self

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import Problem, RecordWarning
from nearkin.evaluation.scores import Predictions
from nearkin.model.replies import Classification, Refusal, RefusedRow, Regression
from nearkin.schema.records import Records

Answer = Classification | Regression


@dataclass(slots=True)
class Answers:
    """Warnings and problems are by row. A row with problems has predictions that mean nothing."""

    labels: tuple[str, ...] | None  # None for regression.
    predictions: Predictions
    warnings: dict[int, list[RecordWarning]]
    problems: dict[int, list[Problem]]
    values: Floats  # As they were answered.
    reasons: list[str] | None = None  # For a table's column, if it was asked for.

    @classmethod
    def refusing(cls, records: Records, labels: tuple[str, ...] | None) -> Self:
        """For records of which none could be read, without the cost of answering stand-ins."""
        rows = len(records)
        votes = np.zeros((rows, len(labels) if labels else 1))
        bounds = np.zeros(votes.shape, bool) if labels else np.zeros((rows, 2))
        predictions = Predictions(votes, np.zeros(rows, np.int64), bounds)
        return cls(labels, predictions, {}, records.problems, records.values)

    def __len__(self) -> int:
        return len(self.predictions.votes)

    def replies(self) -> list[Answer | RefusedRow]:
        """For encoding, not for changing: replies share their lists."""
        answers = self._classes(self.labels) if self.labels else self._values()
        for row, warnings in self.warnings.items():
            answers[row].warnings = warnings
        replies: list[Answer | RefusedRow] = list(answers)
        for row, problems in self.problems.items():
            replies[row] = RefusedRow(Refusal(problems))
        return replies

    def _values(self) -> list[Answer]:
        votes, _, intervals = self.predictions
        no_warnings: list[RecordWarning] = []
        rows = zip(votes.tolist(), intervals.tolist(), strict=True)
        return [Regression(value, interval, no_warnings) for (value,), interval in rows]

    def _classes(self, labels: tuple[str, ...]) -> list[Answer]:
        votes, winners, sets = self.predictions
        no_warnings: list[RecordWarning] = []
        sets_as_bytes = sets.view(f"V{len(labels)}").ravel().tolist()
        rows = zip(votes.tolist(), winners.tolist(), sets_as_bytes, strict=True)
        return [
            Classification(
                labels[winner],
                dict(zip(labels, shares)),  # noqa: B905 - `strict` would double the cost of a row.
                _members(labels, flags),
                no_warnings,
            )
            for shares, winner, flags in rows
        ]


@lru_cache(1024)
def _members(labels: tuple[str, ...], flags: bytes) -> list[str]:
    return list(compress(labels, flags))
