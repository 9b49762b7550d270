"""Which of `.` and `,` separates decimals in each column, for numbers such as `1,234`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nearkin.tables.formats.source import Row

_OTHER = {".": ",", ",": "."}
_SIGN = r"^ *[+\u2212-]?"
_LEADING_GROUP = r"[1-9]\d{0,2}"


class Separators(NamedTuple):
    """Either is "" where there is none."""

    decimal: str
    thousands: str


def _decimal_proof(separator: str) -> re.Pattern[str]:
    """Matches a line such as `2,5` or `1234,567`, but not `1,234`."""
    ambiguous = rf"{_LEADING_GROUP}[{separator}]\d{{3}} *$"
    decimal = rf"\d*[{separator}]\d+(?:[eE][+-]?\d+)? *$"
    return re.compile(rf"{_SIGN}(?!{ambiguous}){decimal}", re.MULTILINE)


def _thousands_proof(separator: str) -> re.Pattern[str]:
    """Matches a line such as `1,234,567` or `1,234.5`."""
    group = rf"[{separator}]\d{{3}}"
    fraction = rf"[{_OTHER[separator]}]\d+"
    number = rf"{_LEADING_GROUP}(?:{group})+(?:{group}|{fraction})"
    return re.compile(rf"{_SIGN}{number} *$", re.MULTILINE)


_DECIMAL_PROOF = {separator: _decimal_proof(separator) for separator in _OTHER}
_THOUSANDS_PROOF = {separator: _thousands_proof(separator) for separator in _OTHER}


def find_separators(sample: Sequence[Row], width: int) -> list[Separators]:
    """By column, from the text in a table's first rows. Stored numbers prove nothing.

    A column has a thousands separator only if its own numbers prove it. One that proves nothing
    follows the rest of the table for its decimals.
    """
    texts = [_lines_of_text(column) for column in zip(*sample, strict=True)]
    if not any("," in text for text in texts):
        return [Separators(".", "")] * width
    proven = list(map(_proven, texts))
    decimals = {each.decimal for each in proven if each.decimal}
    usual = "," if decimals == {","} else "."
    return [Separators(decimal or usual, thousands) for decimal, thousands in proven]


def _lines_of_text(cells: Sequence[object]) -> str:
    return "\n".join([cell for cell in cells if isinstance(cell, str)])


def _proven(text: str) -> Separators:
    decimals = set()
    thousands = ""
    for separator in _OTHER:
        if separator not in text:
            continue
        if _DECIMAL_PROOF[separator].search(text):
            decimals.add(separator)
        elif _THOUSANDS_PROOF[separator].search(text):
            thousands = separator
            decimals.add(_OTHER[separator])
    return Separators(decimals.pop(), thousands) if len(decimals) == 1 else Separators("", "")
