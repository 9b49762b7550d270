"""One column of training data, read chunk by chunk without keeping its cells."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Flags, Floats
from nearkin.schema.amounts import split_amount
from nearkin.schema.cells import Cell, cell_text, spelling_key, truth
from nearkin.schema.notation import Notation, is_number
from nearkin.schema.numeric import Numeric, plain_numbers
from nearkin.tables.infer.amounts import are_bands, find_unit

MAX_SPELLINGS = 10_000


class Categories(NamedTuple):
    """A column read as categories."""

    names: tuple[str, ...]
    codes: Floats
    merged: int  # Spellings that gave way to a commoner one.


class ColumnScan:
    """Cells are coded by spelling while they could be categories, and then kept only as numbers."""

    def __init__(self, name: str, notation: Notation, max_spellings: float = MAX_SPELLINGS) -> None:
        self.name = name
        self.notation = notation
        self.overflowed = False  # Whether it has too many spellings to be categories.
        self._max_spellings = max_spellings
        self._spellings: dict[Cell, int] = defaultdict(count().__next__)
        self._codes: list[NDArray[np.int32]] = []
        self._numbers: list[Floats] = []
        self._first_unreadable: Cell = None

    def add(self, cells: Sequence[Cell]) -> None:
        if self.overflowed:
            self._numbers.append(self._parse(cells))
            return
        codes = map(self._spellings.__getitem__, cells)
        self._codes.append(np.fromiter(codes, np.int32, len(cells)))
        if len(self._spellings) > self._max_spellings:
            self._numbers = [self._coded_numbers()]
            self._codes = []
            self.overflowed = True

    def blank_last(self) -> None:
        """Make a gap of the last cell, once every cell is added."""
        self.numbers[-1] = np.nan
        if not self.overflowed:
            codes = np.concatenate(self._codes)
            if codes[-1] not in codes[:-1]:
                self._spellings.pop(next(reversed(self._spellings)))
            codes[-1] = self._spellings.setdefault(None, len(self._spellings))
            self._codes = [codes]
            for stale in "texts", "written", "numeric", "numbers":
                vars(self).pop(stale, None)

    @cached_property
    def numeric(self) -> Numeric:
        """The kind that reads it as numbers, as its first spellings show."""
        if plain_numbers(list(self._spellings), self.notation) is not None:
            return Numeric()
        written = [text for text in self.written if not is_number(text)]
        has_limits = any(amount and amount.side for amount in map(split_amount, written))
        return Numeric(unit=find_unit(self.written), has_limits=has_limits)

    @cached_property
    def numbers(self) -> Floats:
        """Once every cell is added: NaN for a gap, and UNREADABLE for what is no number."""
        if not self.overflowed:
            return self._coded_numbers()
        parts, self._numbers = self._numbers, []
        return np.concatenate(parts)

    @property
    def is_numeric(self) -> bool:
        if np.isinf(self.numbers).any():
            return False
        return not (self.numeric.has_limits and are_bands(self.written))

    @cached_property
    def has_commas(self) -> bool:
        return "," in "".join(cell for cell in self._spellings if isinstance(cell, str))

    @property
    def is_mixed(self) -> bool:
        """Whether it has both numbers and words."""
        return bool(np.isfinite(self.numbers).any() and np.isinf(self.numbers).any())

    @property
    def is_labelled(self) -> bool:
        """Whether its source has a label for every value. A scale with labelled ends has not."""
        labels = self.notation.labels
        if not labels or self.overflowed:
            return False
        return all(cell in labels or self.notation.is_missing(cell) for cell in self._spellings)

    @cached_property
    def texts(self) -> list[str]:
        """The keys of the different measured values. Only the first ones, if it overflowed."""
        return list(set(map(spelling_key, self.written)))

    @cached_property
    def written(self) -> list[str]:
        """The same as they were written."""
        texts = {cell_text(cell).strip() for cell in self._spellings}
        return [text for text in texts if not self.notation.is_missing(text)]

    @property
    def keys(self) -> Floats:
        """A number that equal cells share. NaN for a gap, and for text once it has overflowed."""
        if self.is_numeric:
            return self.numbers
        if self.overflowed:
            return np.full(len(self.numbers), np.nan)
        return np.where(np.isnan(self.numbers), np.nan, np.concatenate(self._codes))

    def first_unreadable(self) -> tuple[int, Cell]:
        """The position and the content of the first cell that is no number."""
        position = int(np.isinf(self.numbers).argmax())
        return position, self._first_unreadable

    def categories(self, rows: Flags | slice, is_gap: Callable[[Cell], bool]) -> Categories:
        """The sorted categories of some rows, each under its commonest spelling."""
        spelling_of_row = np.concatenate(self._codes)[rows]
        counts = np.bincount(spelling_of_row, minlength=len(self._spellings)).tolist()
        texts = [
            self.notation.labels.get(cell) or cell_text(cell)
            if times and not is_gap(cell)
            else None
            for cell, times in zip(self._spellings, counts, strict=True)
        ]
        key_of_spelling = _keys(texts)
        variants: dict[str, Counter[str]] = defaultdict(Counter)
        for text, key, times in zip(texts, key_of_spelling, counts, strict=True):
            if text is not None and key is not None:
                variants[key][" ".join(text.split())] += times

        keys = sorted(variants)
        if all(map(is_number, keys)):
            keys.sort(key=self.notation.number)
        code_of_key: dict[str | None, float] = {key: code for code, key in enumerate(keys)}
        codes = np.array([code_of_key.get(key, math.nan) for key in key_of_spelling], np.float64)
        names = tuple(_commonest(variants[key]) for key in keys)
        merged = sum(len(spellings) - 1 for spellings in variants.values())
        return Categories(names, codes[spelling_of_row], merged)

    def _coded_numbers(self) -> Floats:
        return self._parse(list(self._spellings))[np.concatenate(self._codes)]

    def _parse(self, cells: Sequence[Cell]) -> Floats:
        numbers = self.numeric.parse_column(cells, self.notation)
        unreadable = np.isinf(numbers)
        if self._first_unreadable is None and unreadable.any():
            self._first_unreadable = cells[int(unreadable.argmax())]
        return numbers


def _keys(texts: list[str | None]) -> list[str | None]:
    """Spellings with one key are one category. In a yes-or-no column, so are all words for yes."""
    keys = [None if text is None else spelling_key(text) for text in texts]
    distinct = {key for key in keys if key is not None}
    truths = {key: truth(key) for key in distinct if truth(key) is not None}
    others = distinct - truths.keys()
    # Beside other values, N may be north and 1 a count, unless a whole word says otherwise.
    is_plain = not others or (
        max(map(len, truths), default=0) > 1 and not any(map(is_number, others))
    )
    if len(set(truths.values())) < 2 or not is_plain:
        return keys
    longest = {truths[key]: key for key in sorted(sorted(truths), key=len)}
    return [longest[truths[key]] if key in truths else key for key in keys]


def _commonest(spellings: Counter[str]) -> str:
    """Of equally common ones the first in order, so that the order of rows decides nothing."""
    return max(sorted(spellings), key=spellings.__getitem__)
