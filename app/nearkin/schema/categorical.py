"""Features that are one of several names, in no order. A classification target is read so too."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import Problem, RecordWarning
from nearkin.schema.cells import UNREADABLE, Cell, cell_text, is_sex_or_false, spelling_key, truth
from nearkin.schema.kind import CardHeading, FeatureRange, JsonSchema, JsonValue, Kind, Span
from nearkin.schema.notation import Notation, is_missing_marker
from nearkin.schema.numeric import Finite

UNSEEN = -1.0
_MOST_EXACT = 2**53  # Beyond it, neighbouring codes are one float.


@dataclass(frozen=True, kw_only=True)
class CategoricalCard(CardHeading):
    """A categorical feature."""

    type: Literal["category"]
    categories: list[str]


@dataclass(frozen=True)
class Categorical(Kind):
    """A value is a position in `categories`, or UNSEEN."""

    name = "categorical"
    json_type: ClassVar[Any] = str | bool | int | Finite | None
    tensor_datatype = "BYTES"

    categories: tuple[str, ...]
    pooled: tuple[str, ...] = ()  # Rare names, which all stand for the last category.
    # Each is a code of the training file, and the category that its value label named.
    aliases: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    missing_codes: tuple[float, ...] = field(default=(), init=False, repr=False)
    declared_range: None = field(default=None, init=False, repr=False)

    @property
    def levels(self) -> int:
        return len(self.categories)

    @property
    def pool_code(self) -> int | None:
        """The value of the `pooled` names, if there are any."""
        return len(self.categories) - 1 if self.pooled else None

    def parse(self, cell: Cell, notation: Notation) -> float:
        """A marker such as `NA` means not measured, unless it is one of the categories."""
        if cell is None or notation.is_declared_missing(cell):
            return math.nan
        text = notation.labels.get(cell) or cell_text(cell)
        if text in self._code_by_name:
            return self._code_by_name[text]
        if cell in self._code_by_number:
            return self._code_by_number[cell]
        code = self._code_by_key.get(spelling_key(text))
        if code is None:
            if is_missing_marker(text):
                return math.nan
            if cell in (math.inf, -math.inf):
                return UNREADABLE
            if spelling_key(text) in self._code_by_alias:
                return self._code_by_alias[spelling_key(text)]
            if text.isdigit() and (number := notation.number(text)) in self._code_by_number:
                return self._code_by_number[number]  # A spreadsheet drops leading zeros.
            if is_sex_or_false(text) and "false" not in self._code_by_key:
                return UNSEEN
            return self._code_by_truth.get(truth(text), UNSEEN)
        # `NA` is a gap beside a category `Na`, though the two share a key.
        is_gap = is_missing_marker(text) and not is_missing_marker(self.categories[int(code)])
        return math.nan if is_gap else code

    @cached_property
    def _code_by_name(self) -> dict[str, float]:
        codes = {name: float(code) for code, name in enumerate(self.categories)}
        return dict.fromkeys(self.pooled, len(codes) - 1.0) | codes

    @cached_property
    def _code_by_alias(self) -> dict[str, float]:
        keys = {spelling_key(alias): spelling_key(name) for alias, name in self.aliases}
        return {alias: self._code_by_key.get(key, UNSEEN) for alias, key in keys.items()}

    @cached_property
    def _code_by_truth(self) -> dict[bool | None, float]:
        """Any word for yes or no stands for the category that means it, if there is one of each."""
        names = [name for name in self.categories if truth(name) is not None]
        are_counts = len(self.categories) > 2 and any(map(str.isdigit, names))
        codes = {truth(name): self._code_by_name[name] for name in names}
        return codes if len(codes) == len(names) == 2 and not are_counts else {}

    @cached_property
    def _code_by_key(self) -> dict[str, float]:
        return {spelling_key(name): code for name, code in self._code_by_name.items()}

    @cached_property
    def _code_by_number(self) -> dict[Cell, float]:
        """A stored number has no spelling, so 250.1 is the category `250.10`."""
        read = Notation().number
        numbers = {read(name): code for name, code in self._code_by_name.items()}
        return {number: code for number, code in numbers.items() if abs(number) < _MOST_EXACT}

    def format(self, value: float) -> JsonValue:
        return self.categories[int(value)]

    def typical(self, measured: Floats) -> float:
        return float(np.bincount(measured.astype(int)).argmax())

    def wrong_type(self, name: str) -> Problem:
        message = f"{name} must be the name of a category, or null if it was not measured."
        return Problem((name,), message, "category_type")

    def unlike_training(self, name: str, seen: Span) -> RecordWarning:
        message = f"{name} has a category that the training data does not, so it counts as a gap."
        return RecordWarning("unseen_category", name, message)

    def summary(self, seen: Span) -> str:
        return f"{len(self.categories)} categories"

    def card(self, heading: CardHeading, ranges: FeatureRange) -> CategoricalCard:
        return CategoricalCard(**vars(heading), type="category", categories=list(self.categories))

    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        description += " A category. One that is not listed is answered with a warning."
        return {
            "type": ["string", "number", "boolean", "null"],
            "description": description.strip(),
            "examples": list(self.categories),
        }
