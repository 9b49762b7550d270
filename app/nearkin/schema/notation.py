"""How a source writes numbers, and how it says that a value was not measured."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import NamedTuple

from nearkin.schema.cells import UNREADABLE, Cell, cell_text, spelling_key

_SPREADSHEET_ERRORS = "#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"
_SAS_AND_STATA = ".", "._", *(f".{letter}" for letter in ascii_lowercase)
MISSING_MARKERS = frozenset(
    {"", "?", "na", "n/a", "nan", "-nan", "null", "<na>", *_SPREADSHEET_ERRORS, *_SAS_AND_STATA}
)

_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<separator>[,.'\u2019 \xa0\u202f])\d{3}"
    r"(?:(?P=separator)\d{3})*)"
    r"(?P<fraction>(?!(?P=separator))[.,]\d*)?"
)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}(?P<separator>[.,])\d{3}")
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
_TO_ASCII = _FULL_WIDTH_TO_ASCII | {0x2212: "-"}
_INVISIBLE = " \t\n\r\xa0\u202f\u200b\ufeff"


class Separators(NamedTuple):
    """What the mark means in `1,234` and in `1.234`, the only forms that can be read two ways."""

    decimal: str = "."  # Either mark, both or none.
    thousands: str = ""
    # With a mark that is neither, a number is a decimal if it would otherwise be above this.
    largest: float = math.inf


@dataclass(frozen=True)
class Notation:
    """Of one column."""

    missing_tokens: tuple[str, ...] = ()  # From --missing, besides the usual markers.
    separators: Separators = Separators()  # noqa: RUF009 - It is immutable.
    labels: Mapping[Cell, str] = field(default_factory=dict)  # By the code that the source stores.

    def number(self, cell: Cell) -> float:
        """The number that a cell holds, else UNREADABLE. A stored one is never reread as text."""
        if isinstance(cell, str):
            return self._written_number(bare(cell))
        try:
            return UNREADABLE if cell is None else float(cell)
        except OverflowError:
            return UNREADABLE

    def is_missing(self, cell: Cell) -> bool:
        return is_missing_marker(cell_text(cell)) or self.is_declared_missing(cell)

    def is_declared_missing(self, cell: Cell) -> bool:
        """Whether it is one of the tokens, in any spelling: `-200` also stands for `-200,0`."""
        if not self.missing_tokens:
            return False
        if self.number(cell) in self.missing_numbers:
            return True
        return spelling_key(cell_text(cell)) in self._missing_keys

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The tokens that are numbers, as this source writes them or as a command line does."""
        readings = self.number, Notation().number
        numbers = {read(token) for read in readings for token in self.missing_tokens}
        return sorted(filter(math.isfinite, numbers))

    @cached_property
    def _missing_keys(self) -> frozenset[str]:
        return frozenset(map(spelling_key, self.missing_tokens))

    def _written_number(self, text: str) -> float:
        if ambiguous := _AMBIGUOUS.fullmatch(text):
            mark = ambiguous["separator"]
            as_thousands = float(text.replace(mark, ""))
            if mark == self.separators.thousands:
                return as_thousands
            if mark not in self.separators.decimal and abs(as_thousands) <= self.separators.largest:
                return UNREADABLE
        if _PLAIN.fullmatch(text):
            return float(text.replace(",", "."))
        if grouped := _GROUPED.fullmatch(text):
            whole = grouped["whole"].replace(grouped["separator"], "")
            fraction = (grouped["fraction"] or "").replace(",", ".")
            return float(whole + fraction)
        return UNREADABLE


def is_missing_marker(text: str) -> bool:
    """Whether it is one of the usual ways to write a gap. `Na` is sodium."""
    return text.strip() != "Na" and spelling_key(text) in MISSING_MARKERS


def is_number(text: str) -> bool:
    """Whether it is a number in any notation."""
    text = bare(text)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def is_ambiguous(text: str) -> bool:
    """Whether it is a number that the separators could make a thousand times larger."""
    return bool(_AMBIGUOUS.fullmatch(bare(text)))


def bare(text: str) -> str:
    """Without padding, and with digits and signs in ASCII."""
    if text.isascii():
        return text.strip()
    return text.translate(_TO_ASCII).strip().strip(_INVISIBLE)
