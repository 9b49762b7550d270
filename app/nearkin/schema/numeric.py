"""Features that are measurements."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from nearkin.arrays import Floats, float_array
from nearkin.errors import Problem, RecordWarning
from nearkin.schema.cells import Cell
from nearkin.schema.kind import (
    CardHeading,
    FeatureRange,
    JsonSchema,
    JsonValue,
    Kind,
    Span,
    span_text,
)
from nearkin.schema.notation import MISSING_MARKERS, Notation, is_ambiguous

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]

_MARKERS_AS_NAN = dict.fromkeys([*MISSING_MARKERS, *map(str.upper, MISSING_MARKERS)], "nan")
_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, kw_only=True)
class NumericCard(CardHeading):
    """A numeric feature. An end of `plausible_range` is null where there is none."""

    type: Literal["number"]
    training_range: list[float]
    plausible_range: list[float | None]
    declared_range: list[float] | None


@dataclass(frozen=True)
class Numeric(Kind):
    """A value is the number itself."""

    json_type: ClassVar[Any] = Finite | None
    tensor_datatype = "FP64"
    keeps_numbers = True

    declared_range: Span | None = None
    categories: None = field(default=None, init=False, repr=False)

    def parse(self, cell: Cell, notation: Notation) -> float:
        number = notation.number(cell)
        if math.isinf(number):
            return math.nan if notation.is_missing(cell) else number
        return math.nan if number in notation.missing_numbers else number

    def parse_column(self, cells: Sequence[Cell], notation: Notation) -> Floats:
        plain = _plain_numbers(cells, notation)
        if plain is None or np.isinf(plain).any():
            return super().parse_column(cells, notation)
        return self.parse_numbers(plain, notation)

    def parse_numbers(self, numbers: Floats, notation: Notation) -> Floats:
        if not notation.missing_numbers:
            return numbers
        return np.where(np.isin(numbers, notation.missing_numbers), np.nan, numbers)

    def format(self, value: float) -> JsonValue:
        is_whole = value.is_integer() and abs(value) < _LARGEST_EXACT_INTEGER
        return int(value) if is_whole else value

    def typical(self, measured: Floats) -> float:
        return float(np.sort(measured)[len(measured) // 2])

    def wrong_type(self, name: str) -> Problem:
        message = f"{name} must be a finite number, or null if it was not measured."
        return Problem((name,), message, "finite_number")

    def complaint(self, cell: Cell) -> str:
        if isinstance(cell, str) and is_ambiguous(cell):
            return (
                "is ambiguous: the mark before its last three digits could separate decimals or "
                "thousands. Save the column with decimal points and no thousands separators"
            )
        return super().complaint(cell)

    def unlike_training(self, name: str, seen: Span) -> RecordWarning:
        message = f"{name} is outside the training data's range, {span_text(seen)}."
        return RecordWarning("outside_training_range", name, message)

    def summary(self, seen: Span) -> str:
        return f"numeric, {span_text(seen)}"

    def card(self, heading: CardHeading, ranges: FeatureRange) -> NumericCard:
        return NumericCard(
            **vars(heading),
            type="number",
            training_range=list(ranges.seen),
            plausible_range=[end if math.isfinite(end) else None for end in ranges.plausible],
            declared_range=list(self.declared_range) if self.declared_range else None,
        )

    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        if not self.declared_range:
            description += f" The training data runs from {span_text(ranges.seen)}."
        schema: JsonSchema = {"type": ["number", "null"], "description": description.strip()}
        for keyword, end in zip(("minimum", "maximum"), ranges.plausible, strict=True):
            if math.isfinite(end):
                schema[keyword] = end
        return schema


def _plain_numbers(cells: Sequence[Any], notation: Notation) -> Floats | None:
    """A shortcut, many times faster, where all cells are stored numbers or all are plain text."""
    stored = _convert(cells, strict=True)
    if stored is not None:
        return stored
    try:
        if notation.decimal_separator == ",":
            if "." in "".join(cells):
                return None
            cells = [cell.replace(",", ".") for cell in cells]
        written = _convert(cells, strict=False)
        if written is not None:
            return written
        as_nan = _MARKERS_AS_NAN | dict.fromkeys(notation.missing_tokens, "nan")
        return _convert([as_nan.get(cell, cell) for cell in map(str.strip, cells)], strict=False)
    except TypeError:  # Some cell is not text.
        return None


def _convert(cells: Sequence[Cell], strict: bool) -> Floats | None:
    try:
        return float_array(msgspec.convert(cells, list[float | None], strict=strict))
    except (msgspec.ValidationError, UnicodeError):
        return None
