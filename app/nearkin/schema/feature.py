"""Features, targets, and the one numeric form that every record takes.

A batch of records is a float64 matrix with a column per feature. NaN means not measured. A category is
its position in `Feature.categories`, or UNSEEN.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from nearkin.arrays import Floats
from nearkin.errors import Problem

Task = Literal["classification", "regression"]

UNSEEN = -1.0

_WHOLE_NUMBER_WITH_POINT = re.compile(r"(-?\d+)\.0+")


def category_key(text: str) -> str:
    """Spellings with the same key are one category or label: case, spaces and `2.0` for `2` do not count."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    whole = _WHOLE_NUMBER_WITH_POINT.fullmatch(key)
    return whole[1] if whole else key


@dataclass(frozen=True)
class Feature:
    name: str
    categories: tuple[str, ...] | None = None  # None for a numeric feature
    description: str = ""
    declared: tuple[float, float] | None = None  # The range that the measurement has by definition.

    @cached_property
    def _codes(self) -> dict[str, float]:
        categories = self.categories or ()
        codes = {category_key(name): float(code) for code, name in enumerate(categories)}
        return codes | {name: float(code) for code, name in enumerate(categories)}

    def code(self, text: str) -> float:
        code = self._codes.get(text)
        return self._codes.get(category_key(text), UNSEEN) if code is None else code


@dataclass(frozen=True)
class Target:
    name: str
    labels: tuple[str, ...] | None = None  # None for regression

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def classes(self) -> int:
        return len(self.labels or ())


@dataclass(slots=True)
class Records:
    """Records to answer. A row with an entry in `problems` could not be read, and its values mean nothing."""

    values: Floats
    problems: dict[int, list[Problem]] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """Labelled records to train on."""

    features: tuple[Feature, ...]
    values: Floats
    target: Target
    outcomes: Floats  # A position in `target.labels`, or the value to predict. Never NaN.
    ids: list[str] | None = None  # From --id. Rows that share one stay in one fold.
    row_numbers: list[int] | None = None  # Among the file's data rows, from 1. None when none was skipped.
    source: str = ""
    credit: str = ""
    public: bool = False  # Only the bundled data sets are.
    left_out: dict[str, str] = field(default_factory=dict)  # Column name: why.
    missing_tokens: tuple[str, ...] = ()  # From --missing; files to score are read with them too.
    notes: tuple[str, ...] = ()
