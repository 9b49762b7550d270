"""Answers as a table: the input's columns, then the prediction and what qualifies it."""

import math
import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import msgspec

from nearkin.arrays import Floats
from nearkin.errors import describe
from nearkin.model.answers import Answers
from nearkin.model.replies import Explained, RefusedRow
from nearkin.schema.cells import Cell
from nearkin.schema.feature import Target
from nearkin.schema.records import Schema
from nearkin.tables.formats.delimiter import SPACES
from nearkin.tables.layout.table import Table
from nearkin.tables.write.csv_text import csv_columns

_REASONS = 3
_POINT_DECIMAL = re.compile(r"-?\d+\.\d+")


class TextStyle(NamedTuple):
    """How answers are written as text."""

    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    is_declared: bool = False  # By a `sep=` line.

    @classmethod
    def like(cls, table: Table, schema: Schema, target: Target) -> Self:
        """As the table is, if its encoding can hold all that answers may name."""
        delimiter, encoding, is_declared = table.source.dialect
        names = "".join([*schema.names, *(target.labels or ())])
        if names.encode(encoding, "replace").decode(encoding) != names:
            encoding = "utf-8-sig"
        if delimiter in ("", ",", SPACES) or len(table.names) == 1:
            return cls(encoding=encoding, is_declared=is_declared)
        has_commas = any(each.decimal == "," for each in table.separators)
        cells = (cell for row in table.sample for cell in row if isinstance(cell, str))
        if delimiter == ";" and not has_commas:
            # Its spreadsheet's decimals, unless it shows others.
            has_commas = not any(map(_POINT_DECIMAL.fullmatch, cells))
        return cls(delimiter, "," if has_commas else ".", encoding, is_declared)


def result_names(names: Sequence[str], target: Target, explains: bool = False) -> list[str]:
    if target.labels is None:
        details = ["interval_low", "interval_high"]
    else:
        details = [*(f"probability_{label}" for label in target.labels), "prediction_set"]
    added = ["prediction", *details, *["reasons"] * explains, "warnings", "error"]
    # A file that was scored before keeps its old results under other names.
    return [*(f"input_{name}" if name in added else name for name in names), *added]


def result_header(
    names: Sequence[str], target: Target, style: TextStyle, explains: bool = False
) -> str:
    declaration = f"sep={style.delimiter}\n" if style.is_declared else ""
    return declaration + csv_columns(zip(result_names(names, target, explains)), style.delimiter)


def result_lines(given: Sequence[Sequence[Cell]], answers: Answers, style: TextStyle) -> str:
    """`given` holds the input, column by column."""
    columns = [
        each if isinstance(each, list) else _digits(each, style.decimal)
        for each in _answer_columns(answers)
    ]
    return csv_columns([*given, *_with_remarks(columns, answers)], style.delimiter)


def result_cells(given: Sequence[Sequence[Cell]], answers: Answers) -> list[Sequence[Cell]]:
    """The same for a workbook."""
    columns = [
        each if isinstance(each, list) else _finite(each) for each in _answer_columns(answers)
    ]
    return [*given, *_with_remarks(columns, answers)]


def reasons_text(reply: Explained | RefusedRow) -> str:
    """The largest contributions, as in `for malignant: mitoses = 10 (+0.21)`."""
    if isinstance(reply, RefusedRow):
        return ""
    parts = [
        f"{each.feature} = {'not measured' if each.value is None else each.value} "
        f"({each.effect:+.2g})"
        for each in reply.contributions[:_REASONS]
    ]
    return f"for {reply.explains}: {', '.join(parts)}"


def _answer_columns(answers: Answers) -> list[list[Cell] | Floats]:
    votes, winners, bounds = answers.predictions
    labels = answers.labels
    if labels is None:
        return [*votes.T, *bounds.T]
    predicted: list[Cell] = [labels[winner] for winner in winners.tolist()]
    sets: list[Cell] = ["|".join(compress(labels, in_set)) for in_set in bounds.tolist()]
    return [predicted, *votes.T, sets]


def _with_remarks(columns: list[list[Cell]], answers: Answers) -> list[list[Cell]]:
    warnings: list[Cell] = [""] * len(answers)
    errors: list[Cell] = [""] * len(answers)
    for row, found in answers.warnings.items():
        warnings[row] = " ".join(warning.message for warning in found)
    for row, problems in answers.problems.items():
        errors[row] = describe(problems)
        for column in columns:
            column[row] = ""
    reasons: list[list[Cell]] = [] if answers.reasons is None else [list(answers.reasons)]
    return [*columns, *reasons, warnings, errors]


def _digits(numbers: Floats, decimal: str) -> list[Cell]:
    """As in a JSON reply, and several times faster than `str`. An unbounded end is left empty."""
    array = msgspec.json.encode(numbers.tolist()).decode()
    text = array[1:-1].replace("null", "")
    return list(text.replace(",", " ").replace(".", decimal).split(" "))


def _finite(numbers: Floats) -> list[Cell]:
    return [number if math.isfinite(number) else None for number in numbers.tolist()]
