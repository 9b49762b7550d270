"""What a kind of feature must know. Every reader and every interface asks it, and has no rule."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nearkin.arrays import Floats, float_array
from nearkin.errors import Problem, RecordWarning
from nearkin.schema.cells import UNREADABLE, Cell, as_cell
from nearkin.schema.notation import Notation

JsonValue = str | int | float | None
JsonSchema = dict[str, Any]
Span = tuple[float, float]  # Low, then high.


class FeatureRange(NamedTuple):
    """What training saw of one feature, and how far beyond that a value may be."""

    seen: Span
    plausible: Span


@dataclass(frozen=True, kw_only=True)
class CardHeading:
    """Of every feature. `kind` is numeric, boolean, ordered or categorical."""

    name: str
    kind: str
    description: str
    importance: float


class Kind(ABC):
    """Maps cells to values and back. A value is a float: NaN if it was not measured."""

    name: ClassVar[str]
    json_type: ClassVar[Any]  # What a JSON record usually holds, as msgspec checks it.
    tensor_datatype: ClassVar[str]  # In the Open Inference Protocol.
    # Whether a number that is no missing token is its own value, so that parsing can be skipped.
    keeps_numbers: ClassVar[bool] = False

    categories: tuple[str, ...] | None  # If values are positions among names.
    declared_range: Span | None  # If the measurement has one by definition.
    missing_codes: tuple[float, ...]  # Numbers such as 999 that training took for gaps.

    @property
    def levels(self) -> int:
        """How many unordered values it has. 0 means that distance goes by their difference."""
        return 0

    @abstractmethod
    def parse(self, cell: Cell, notation: Notation) -> float:
        """The rule: a cell's value, or UNREADABLE."""

    def parse_column(self, cells: Sequence[Cell], notation: Notation) -> Floats:
        """`parse` for each cell."""
        known = {cell: self.parse(cell, notation) for cell in set(cells)}
        return float_array([known[cell] for cell in cells])

    def parse_numbers(self, numbers: Floats, notation: Notation) -> Floats:
        """`parse` for each number of an array, in which NaN means not measured."""
        distinct, inverse = np.unique(numbers, return_inverse=True)
        cells = list(map(as_cell, distinct.tolist()))
        return self.parse_column(cells, notation)[inverse]

    def parse_other_json(self, value: object) -> float:
        """For a JSON value that is not of `json_type`: its value, or UNREADABLE."""
        return UNREADABLE

    @abstractmethod
    def format(self, value: float) -> JsonValue:
        """A measured value, as a user would send it."""

    @abstractmethod
    def typical(self, measured: Floats) -> float:
        """The one of these values that best stands for them all."""

    @abstractmethod
    def wrong_type(self, name: str) -> Problem:
        """For a value that `json_type` does not allow, or that is UNREADABLE."""

    def complaint(self, cell: Cell) -> str:
        """Why a cell is UNREADABLE, as the end of a sentence and without repeating it."""
        return "is not a finite number"

    @abstractmethod
    def unlike_training(self, name: str, seen: Span) -> RecordWarning:
        """For a plausible value outside the training data's."""

    @abstractmethod
    def summary(self, seen: Span) -> str:
        """A few words for the terminal."""

    @abstractmethod
    def card(self, heading: CardHeading, ranges: FeatureRange) -> Any:
        """The feature's entry in the model card."""

    @abstractmethod
    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        """The feature's entry in the OpenAPI document."""


def span_text(span: Span) -> str:
    return "{:.6g} to {:.6g}".format(*span)
