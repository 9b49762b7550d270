"""Features that are measurements."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from nearkin.arrays import Floats, float_array
from nearkin.errors import Problem, RecordWarning, shorten
from nearkin.schema.amounts import Amount, split_amount, unit_key
from nearkin.schema.cells import UNREADABLE, Cell, cell_text
from nearkin.schema.kind import (
    CardHeading,
    FeatureRange,
    JsonSchema,
    JsonValue,
    Kind,
    Span,
    span_text,
)
from nearkin.schema.notation import MISSING_MARKERS, Notation, is_ambiguous, is_number
from nearkin.schema.number_scan import scan_cells

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
AMBIGUOUS = (
    "is ambiguous: the mark before its last three digits could separate decimals or thousands. "
    "Write it without a thousands separator, or set the option `decimal` to the mark that "
    "separates decimals"
)

_MARKERS_AS_NAN = dict.fromkeys([*MISSING_MARKERS, *map(str.upper, MISSING_MARKERS)], "nan")
_LIMIT_PATTERN = r"^([<>]=? ?-?[0-9]+(\.[0-9]+)?|[0-9]+(\.[0-9]+)?\+)$"
_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, kw_only=True)
class NumericCard(CardHeading):
    """A numeric feature. An end of `plausible_range` is null where there is none."""

    type: Literal["number"]
    training_range: list[float]
    plausible_range: list[float | None]
    declared_range: list[float | None] | None
    unit: str | None


@dataclass(frozen=True)
class Numeric(Kind):
    """A value is the number itself. One past a detection limit, such as `<0.5`, is that limit."""

    name = "numeric"
    json_type: ClassVar[Any] = Finite | None
    tensor_datatype = "FP64"
    keeps_numbers = True

    declared_range: Span | None = None
    missing_codes: tuple[float, ...] = ()
    unit: str = ""  # What training's cells were written with. It may be left out, but not changed.
    has_limits: bool = False  # Whether training saw any. They are read all the same.
    categories: None = field(default=None, init=False, repr=False)

    def parse(self, cell: Cell, notation: Notation) -> float:
        number = notation.number(cell)
        if math.isinf(number):
            if notation.is_missing(cell):
                return math.nan
            amount = self._amount(cell)
            number = UNREADABLE if amount is None else notation.number(amount.number)
            if amount is None or amount.side:
                return number
        is_gap = number in notation.missing_numbers or number in self.missing_codes
        return math.nan if is_gap else number

    def parse_other_json(self, value: object) -> float:
        """Text, where no JSON number could say the same."""
        if not isinstance(value, str) or is_number(value) or self._amount(value) is None:
            return UNREADABLE
        return self.parse(value, Notation())

    def _amount(self, cell: Cell) -> Amount | None:
        amount = split_amount(cell) if isinstance(cell, str) else None
        return amount if amount and unit_key(amount.unit) in ("", unit_key(self.unit)) else None

    def parse_column(self, cells: Sequence[Cell], notation: Notation) -> Floats:
        plain = plain_numbers(cells, notation)
        if plain is None or np.isinf(plain).any():
            return super().parse_column(cells, notation)
        return self.parse_numbers(plain, notation)

    def parse_numbers(self, numbers: Floats, notation: Notation) -> Floats:
        codes = [*notation.missing_numbers, *self.missing_codes]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    def format(self, value: float) -> JsonValue:
        is_whole = value.is_integer() and abs(value) < _LARGEST_EXACT_INTEGER
        return int(value) if is_whole else value

    def typical(self, measured: Floats) -> float:
        return float(np.sort(measured)[len(measured) // 2])

    def wrong_type(self, name: str) -> Problem:
        message = f"{name} must be a finite number, or null if it was not measured."
        return Problem((name,), message, "finite_number")

    def complaint(self, cell: Cell) -> str:
        amount = split_amount(cell_text(cell))
        if amount is None:
            return super().complaint(cell)
        if self._amount(cell) is None and self.unit:
            return f"has another unit than '{shorten(self.unit)}'. Convert it"
        if self._amount(cell) is None:
            return "has a unit or symbol, where the column has plain numbers. Remove it"
        return AMBIGUOUS if is_ambiguous(str(amount.number)) else super().complaint(cell)

    def unlike_training(self, name: str, seen: Span) -> RecordWarning:
        message = f"{name} is outside the training data's range, {span_text(seen)}."
        return RecordWarning("outside_training_range", name, message)

    def summary(self, seen: Span) -> str:
        return f"numeric, {span_text(seen)} {self.unit}".strip()

    def card(self, heading: CardHeading, ranges: FeatureRange) -> NumericCard:
        return NumericCard(
            **vars(heading),
            type="number",
            training_range=list(ranges.seen),
            plausible_range=_with_open_ends(ranges.plausible),
            declared_range=_with_open_ends(self.declared_range) if self.declared_range else None,
            unit=self.unit or None,
        )

    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        if self.unit:
            description += f" In {self.unit}."
        if not self.declared_range:
            description += f" The training data runs from {span_text(ranges.seen)}."
        schema: JsonSchema = {"type": ["number", "null"], "description": description.strip()}
        if self.has_limits:
            schema["type"].insert(1, "string")
            schema["pattern"] = _LIMIT_PATTERN
            schema["description"] += ' A value past a detection limit is text, such as "<0.5".'
        for keyword, end in zip(("minimum", "maximum"), ranges.plausible, strict=True):
            if math.isfinite(end):
                schema[keyword] = end
        return schema


def _with_open_ends(span: Span) -> list[float | None]:
    return [end if math.isfinite(end) else None for end in span]


def plain_numbers(cells: Sequence[Any], notation: Notation) -> Floats | None:
    """A shortcut, many times faster, where all cells are stored numbers or all are plain text."""
    stored = _convert(cells, strict=True)
    if stored is not None:
        return stored
    try:
        decimal = notation.separators.decimal
        if decimal != ".":
            text = "".join(cells)
            if any(mark in text and mark not in decimal for mark in ".,"):
                return None
            cells = [cell.replace(",", ".") for cell in cells] if "," in text else cells
        written = scan_cells("\n".join(cells), len(cells))
        if written is None:
            written = _convert(cells, strict=False)
        if written is None and "" in cells:
            written = _convert(["nan" if cell == "" else cell for cell in cells], strict=False)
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
