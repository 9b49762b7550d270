"""The answers to a batch of records, column by column, and as one reply per record."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

from nearkin.arrays import Flags, Floats, Ints
from nearkin.errors import Problem
from nearkin.model.replies import Classification, Notice, Refusal, RefusedRow, Regression

Result = Classification | Regression | RefusedRow


@dataclass(slots=True)
class Answers:
    """The columns mean nothing in a row that has `problems`."""

    labels: tuple[str, ...] | None
    votes: Floats  # (record, label), or (record, 1) for regression.
    winners: Ints
    bounds: Flags | Floats  # Which labels are in the prediction set, or the interval's two ends.
    notices: dict[int, list[Notice]]
    problems: dict[int, list[Problem]]

    def results(self) -> list[Result]:
        """For encoding, not for changing: results share their lists."""
        labels, votes, no_warnings = self.labels, self.votes.tolist(), list[Notice]()
        results: list[Any]
        if labels is None:
            pairs = zip(votes, self.bounds.tolist(), strict=True)
            results = [Regression(value, ends, no_warnings) for (value,), ends in pairs]
        else:
            sets = self.bounds.view(f"V{len(labels)}").ravel().tolist()  # A row's flags as bytes.
            # `strict` would double the cost of these lines.
            results = [
                Classification(labels[winner], dict(zip(labels, shares)), _members(labels, flags), no_warnings)  # noqa: B905
                for shares, winner, flags in zip(votes, self.winners.tolist(), sets)  # noqa: B905
            ]
        for row, notices in self.notices.items():
            results[row].warnings = notices
        for row, problems in self.problems.items():
            results[row] = RefusedRow(Refusal(problems))
        return results


@lru_cache(1024)
def _members(labels: tuple[str, ...], flags: bytes) -> list[str]:
    return list(compress(labels, flags))
