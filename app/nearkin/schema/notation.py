"""What a cell means: missing, a number, or neither. Training and scoring share these rules."""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.feature import category_key

# Infinity is never a usable value, so it stands for every cell that is neither missing nor a number.
UNREADABLE = math.inf

_MISSING = frozenset({"", "?", "na", "n/a", "nan", "-nan", "null", "#n/a", "<na>"})
_AS_NAN = dict.fromkeys(_MISSING | {token.upper() for token in _MISSING}, "nan")

_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.'\u2019 \xa0\u202f])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d*)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_ASCII_FORMS = {0x2212: "-"} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}  # Minus; full width.
_INVISIBLE = " \t\n\r\xa0\u202f\u200b\ufeff"


@dataclass(frozen=True)
class CellRules:
    """How to read one column. The marks matter only for `1,234` and `1.234`, which can be read two ways."""

    missing: tuple[str, ...] = ()
    decimal_mark: str = "."
    thousands_mark: str = ""

    @cached_property
    def _missing_keys(self) -> frozenset[str]:
        return _MISSING | {category_key(token) for token in self.missing}

    @cached_property
    def _missing_numbers(self) -> list[float]:
        return [number for token in self.missing if math.isfinite(number := self._parse(token))]

    def is_missing(self, cell: str) -> bool:
        if cell == "Na":  # Sodium.
            return cell in self.missing
        return category_key(cell) in self._missing_keys or (
            bool(self.missing) and self._parse(cell) in self._missing_numbers
        )

    def numbers(self, cells: Sequence[str]) -> Floats:
        """A number per cell: NaN where it is missing, UNREADABLE where it is something else."""
        values = self._all_at_once(cells)
        if values is None or np.isinf(array := _array(values)).any():
            known = {cell: self._number(cell) for cell in set(cells)}
            array = _array([known[cell] for cell in cells])
        if self.missing:
            array[np.isin(array, self._missing_numbers)] = np.nan
        return array

    def complaint(self, cell: str) -> str:
        """Why a cell is UNREADABLE, without repeating it."""
        if _EITHER_WAY.fullmatch(_bare(cell)):
            return (
                "is ambiguous: the mark before its last three digits could separate decimals or thousands. "
                "Save the column with decimal points and no thousands separators"
            )
        return "is not a finite number"

    def _all_at_once(self, cells: Sequence[str]) -> list[float] | None:
        """The same values as `_number` gives, many times faster, if every cell is plainly written."""
        if self.decimal_mark == ",":
            if "." in "".join(cells):
                return None
            cells = [cell.replace(",", ".") for cell in cells]
        values = _json_numbers(cells)
        if values is None:
            as_nan = _AS_NAN | dict.fromkeys(self.missing, "nan")
            values = _json_numbers([as_nan.get(cell, cell) for cell in map(str.strip, cells)])
        return values

    def _number(self, cell: str) -> float:
        number = self._parse(cell)
        return math.nan if math.isinf(number) and self.is_missing(cell) else number

    def _parse(self, cell: str) -> float:
        text = _bare(cell)
        if either_way := _EITHER_WAY.fullmatch(text):
            if either_way[1] == self.thousands_mark:
                return float(text.replace(self.thousands_mark, ""))
            if either_way[1] != self.decimal_mark:
                return UNREADABLE
        if _PLAIN.fullmatch(text):
            return float(text.replace(",", "."))
        if grouped := _GROUPED.fullmatch(text):
            return float(grouped[1].replace(grouped[2], "") + (grouped[3] or "").replace(",", "."))
        return UNREADABLE


def is_number(cell: str) -> bool:
    """Whether a cell is a number in any notation."""
    text = _bare(cell)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def _bare(cell: str) -> str:
    return cell.strip() if cell.isascii() else cell.translate(_ASCII_FORMS).strip().strip(_INVISIBLE)


def _array(values: list[float]) -> Floats:
    return np.frombuffer(bytearray(struct.pack(f"{len(values)}d", *values)))  # Faster than np.array.


def _json_numbers(cells: Sequence[str]) -> list[float] | None:
    try:
        return msgspec.convert(cells, list[float], strict=False)
    except msgspec.ValidationError:
        return None
