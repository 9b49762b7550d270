"""The answers to a batch of records, column by column, and as one reply per record."""

from dataclasses import dataclass
from itertools import compress

from nearkin.core.arrays import Flags, Floats, Ints
from nearkin.core.replies import Classification, Notice, Refusal, RefusedRow, Regression
from nearkin.errors import Problem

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
        labels, notices = self.labels, self.notices
        rows = enumerate(zip(self.votes.tolist(), self.winners.tolist(), self.bounds.tolist(), strict=True))
        results: list[Result]
        if labels is None:
            results = [Regression(votes[0], ends, notices.get(row, [])) for row, (votes, _, ends) in rows]
        else:
            results = [
                Classification(
                    labels[winner],
                    dict(zip(labels, votes)),  # noqa: B905 (`strict` doubles the cost of this hot line)
                    [*compress(labels, in_set)],
                    notices.get(row, []),
                )
                for row, (votes, winner, in_set) in rows
            ]
        for row, problems in self.problems.items():
            results[row] = RefusedRow(Refusal(problems))
        return results
