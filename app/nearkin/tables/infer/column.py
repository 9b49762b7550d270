"""One column of a training table, gathered chunk by chunk without keeping its cells."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Flags, Floats
from nearkin.schema.feature import category_key
from nearkin.schema.notation import CellRules, is_number

MAX_SPELLINGS = 10_000


class Categories(NamedTuple):
    names: tuple[str, ...]
    codes: Floats
    merged: int  # Spellings that gave way to a commoner one.


class Column:
    """Cells are coded by spelling while they could be categories. Beyond that only their numbers are kept."""

    def __init__(self, name: str, rules: CellRules) -> None:
        self.name = name
        self.rules = rules
        self.overflowed = False
        self._spellings: dict[str, int] = defaultdict(count().__next__)
        self._codes: list[NDArray[np.int32]] = []
        self._numbers: list[Floats] = []
        self._first_unreadable: str | None = None

    def add(self, cells: Sequence[str]) -> None:
        if self.overflowed:
            self._add_numbers(cells)
            return
        self._codes.append(np.fromiter(map(self._spellings.__getitem__, cells), np.int32, len(cells)))
        if len(self._spellings) > MAX_SPELLINGS:
            self._spellings_to_numbers()
            self.overflowed = True
            self._codes = []

    @cached_property
    def numbers(self) -> Floats:
        """NaN for a missing cell and infinity for any other that is not a number."""
        if not self.overflowed:
            self._spellings_to_numbers()
        parts, self._numbers = self._numbers, []
        return np.concatenate(parts)

    @cached_property
    def texts(self) -> list[str]:
        """The different values, ignoring case and spaces. Only the first ones if the column overflowed."""
        return [key for key in set(map(category_key, self._spellings)) if not self.rules.is_missing(key)]

    def first_unreadable(self) -> tuple[int, str]:
        """The position and the text of the first cell that is not a number."""
        return int(np.isinf(self.numbers).argmax()), self._first_unreadable or ""

    def categories(self, kept: Flags) -> Categories:
        """Sorted categories of the kept rows, each under its commonest spelling."""
        codes = np.concatenate(self._codes)[kept]
        counts = np.bincount(codes, minlength=len(self._spellings)).tolist()
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        keys: list[str | None] = []
        for spelling, times in zip(self._spellings, counts, strict=True):
            key = category_key(spelling) if times and not self.rules.is_missing(spelling) else None
            keys.append(key)
            if key is not None:
                groups[key][" ".join(spelling.split())] += times

        ordered = sorted(groups)
        if all(map(is_number, ordered)):
            ordered = [key for _, key in sorted(zip(self.rules.numbers(ordered), ordered, strict=True))]
        position: dict[str | None, float] = {key: code for code, key in enumerate(ordered)}
        names = tuple(max(sorted(groups[key]), key=groups[key].__getitem__) for key in ordered)
        recoded = np.array([position.get(key, math.nan) for key in keys], dtype=np.float64)[codes]
        return Categories(names, recoded, sum(len(group) - 1 for group in groups.values()))

    def _spellings_to_numbers(self) -> None:
        self._add_numbers(list(self._spellings))
        self._numbers = [self._numbers[0][np.concatenate(self._codes)]]

    def _add_numbers(self, cells: Sequence[str]) -> None:
        numbers = self.rules.numbers(cells)
        if self._first_unreadable is None and (unreadable := np.isinf(numbers)).any():
            self._first_unreadable = cells[int(unreadable.argmax())]
        self._numbers.append(numbers)
