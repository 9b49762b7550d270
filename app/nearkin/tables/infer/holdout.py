"""The site or period that `--holdout` names."""

import math
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Flags
from nearkin.errors import SettingsError, TableError, shorten
from nearkin.schema.categorical import Categorical
from nearkin.schema.cells import Cell, cell_text
from nearkin.schema.notation import Notation

_RULE = re.compile(r"(?P<column>.+?)\s*(?P<comparison>>=|<=|==?|>|<)\s*(?P<value>.+)", re.DOTALL)
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")


class HoldoutRule(NamedTuple):
    """A row with a gap in that column is not held out."""

    column: str
    comparison: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _RULE.fullmatch(text.strip())
        if match is None:
            raise SettingsError("--holdout needs a rule, as in site=north or year>=2020.")
        rule = cls(*match.groups())
        is_orderable = _ISO_DATE.fullmatch(rule.value) or math.isfinite(rule._number)
        if rule.comparison in _COMPARISONS and not is_orderable:
            raise SettingsError("--holdout compares with a number, or a date as in 2024-01-31.")
        return rule

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {self.value}"

    def holds(self, cells: Sequence[Cell], notation: Notation) -> Flags:
        known = {
            cell: not notation.is_missing(cell) and self._test(cell, notation)
            for cell in set(cells)
        }
        return np.array([known[cell] for cell in cells], bool)

    @property
    def _number(self) -> float:
        return Notation().number(self.value)

    def _test(self, cell: Cell, notation: Notation) -> bool:
        number = notation.number(cell)
        text = cell_text(cell).strip()
        compare = _COMPARISONS.get(self.comparison, operator.eq)
        if _ISO_DATE.match(text) and re.fullmatch(r"\d{4}(?:-\d\d){0,2}", self.value):
            return bool(compare(text[: len(self.value)], self.value))  # Such dates sort as text.
        if self.comparison not in _COMPARISONS:
            is_named = Categorical((self.value,)).parse(cell, notation) == 0
            return is_named or (math.isfinite(number) and number == self._number)
        if math.isinf(number) or math.isinf(self._number):
            raise TableError(
                f"--holdout cannot compare '{shorten(self.column)}' with that value. Both must be "
                "numbers, or dates written as in 2024-01-31."
            )
        return bool(compare(number, self._number))
