"""Features that are yes or no, written in words or as 1 and 0."""

from dataclasses import dataclass

from nearkin.errors import Problem
from nearkin.schema.categorical import Categorical
from nearkin.schema.cells import UNREADABLE, Cell, as_cell, is_sex_or_false, truth
from nearkin.schema.kind import FeatureRange, JsonSchema, Span
from nearkin.schema.notation import Notation
from nearkin.schema.numeric import Numeric


@dataclass(frozen=True)
class Boolean(Categorical):
    """Two categories, no and then yes, each under the word that training saw most."""

    name = "boolean"

    def summary(self, seen: Span) -> str:
        return "yes or no"

    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        description += " Yes or no: also true or false, or 1 or 0."
        return super().json_schema(description, ranges) | {"description": description.strip()}


@dataclass(frozen=True)
class Flag(Numeric):
    """Numbers that training only saw as 0 and 1, so that no and yes can stand for them."""

    name = "boolean"

    def parse(self, cell: Cell, notation: Notation) -> float:
        meaning = _meaning(cell)
        if meaning is None or notation.is_declared_missing(cell):
            return super().parse(cell, notation)
        return float(meaning)

    def parse_other_json(self, value: object) -> float:
        meaning = _meaning(as_cell(value)) if isinstance(value, bool | str) else None
        return UNREADABLE if meaning is None else float(meaning)

    def wrong_type(self, name: str) -> Problem:
        message = f"{name} must be 1 or 0, true or false, or null if it was not measured."
        return Problem((name,), message, "finite_number")

    def complaint(self, cell: Cell) -> str:
        return "is not 1 or 0, nor yes or no"

    def summary(self, seen: Span) -> str:
        return "yes or no, as 1 or 0"

    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        schema = super().json_schema(description, ranges)
        schema["description"] = f"{description} 1 or 0: also true or false, or yes or no.".strip()
        return schema | {"type": ["number", "boolean", "null"]}


def _meaning(cell: Cell) -> bool | None:
    return None if is_sex_or_false(cell) else truth(cell)
