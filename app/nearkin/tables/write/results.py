"""Answers as CSV: the input's columns, then the prediction and what qualifies it."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import msgspec

from nearkin.arrays import Floats
from nearkin.errors import describe
from nearkin.model.answers import Answers
from nearkin.schema.feature import Target
from nearkin.tables.write.csv_text import csv_columns, csv_text


def result_header(names: Sequence[str], target: Target) -> str:
    if target.labels is None:
        added = ["prediction", "interval_low", "interval_high", "warnings", "error"]
    else:
        probabilities = [f"probability_{label}" for label in target.labels]
        added = ["prediction", *probabilities, "prediction_set", "warnings", "error"]
    # A file that was scored before keeps its old results under other names.
    return csv_text([[f"input_{name}" if name in added else name for name in names] + added])


def result_lines(given: Sequence[Sequence[Any]], answers: Answers) -> str:
    """`given` holds the input, column by column."""
    labels, rows = answers.labels, len(answers.votes)
    if labels is None:
        columns = [*map(_written, answers.votes.T), *map(_written, answers.bounds.T)]
    else:
        columns = [
            [labels[winner] for winner in answers.winners.tolist()],
            *map(_written, answers.votes.T),
            ["|".join(compress(labels, in_set)) for in_set in answers.bounds.tolist()],
        ]
    warnings, errors = [""] * rows, [""] * rows
    for row, notices in answers.notices.items():
        warnings[row] = " ".join(notice.message for notice in notices)
    for row, problems in answers.problems.items():
        errors[row] = describe(problems)
        for column in columns:
            column[row] = ""
    return csv_columns([*given, *columns, warnings, errors])


def _written(numbers: Floats) -> list[str]:
    # The digits of the JSON reply, and several times faster than `str`. An unbounded end is left empty.
    return msgspec.json.encode(numbers.tolist())[1:-1].decode().replace("null", "").split(",")
