"""Answers as CSV: the input's columns, then the prediction and what qualifies it."""

from collections.abc import Sequence
from itertools import compress

import msgspec

from nearkin.arrays import Floats
from nearkin.errors import describe
from nearkin.model.answers import Answers
from nearkin.schema.cells import Cell
from nearkin.schema.feature import Target
from nearkin.tables.write.csv_text import csv_columns, csv_text


def result_header(names: Sequence[str], target: Target) -> str:
    if target.labels is None:
        details = ["interval_low", "interval_high"]
    else:
        details = [*(f"probability_{label}" for label in target.labels), "prediction_set"]
    added = ["prediction", *details, "warnings", "error"]
    # A file that was scored before keeps its old results under other names.
    kept = [f"input_{name}" if name in added else name for name in names]
    return csv_text([kept + added])


def result_lines(given: Sequence[Sequence[Cell]], answers: Answers) -> str:
    """`given` holds the input, column by column."""
    columns = _prediction_columns(answers)
    warnings = [""] * len(answers)
    errors = [""] * len(answers)
    for row, found in answers.warnings.items():
        warnings[row] = " ".join(warning.message for warning in found)
    for row, problems in answers.problems.items():
        errors[row] = describe(problems)
        for column in columns:
            column[row] = ""
    return csv_columns([*given, *columns, warnings, errors])


def _prediction_columns(answers: Answers) -> list[list[str]]:
    votes, winners, bounds = answers.predictions
    labels = answers.labels
    if labels is None:
        return [_digits(column) for column in (*votes.T, *bounds.T)]
    predicted = [labels[winner] for winner in winners.tolist()]
    sets = ["|".join(compress(labels, in_set)) for in_set in bounds.tolist()]
    return [predicted, *map(_digits, votes.T), sets]


def _digits(numbers: Floats) -> list[str]:
    """As in a JSON reply, and several times faster than `str`. An unbounded end is left empty."""
    array = msgspec.json.encode(numbers.tolist()).decode()
    return array[1:-1].replace("null", "").split(",")
