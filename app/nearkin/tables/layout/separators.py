"""Which of `.` and `,` marks decimals in each column, for numbers such as `1,234` that allow both."""

import re
from collections.abc import Sequence

_SIGN = r"^ *[+\u2212-]?"
_GROUP = r"[1-9]\d{0,2}"

# Each matches a line with a number that can be read in only one way.
_DECIMAL_PROOF = {
    mark: re.compile(rf"{_SIGN}(?!{_GROUP}[{mark}]\d{{3}} *$)\d*[{mark}]\d+(?:[eE][+-]?\d+)? *$", re.MULTILINE)
    for mark in ".,"
}
_THOUSANDS_PROOF = {
    mark: re.compile(rf"{_SIGN}{_GROUP}(?:[{mark}]\d{{3}})+(?:[{mark}]\d{{3}}|[{other}]\d+) *$", re.MULTILINE)
    for mark, other in (".,", ",.")
}
_OTHER = {".": ",", ",": "."}


def find_marks(sample: Sequence[Sequence[str]], width: int) -> list[tuple[str, str]]:
    """The decimal and thousands mark of each column, from a table's first rows.

    A mark separates thousands only where the column's own numbers prove it. A column that proves nothing
    follows the rest of the table for its decimals.
    """
    if "," not in "".join(map("".join, sample)):
        return [(".", "")] * width
    proven = [_proven("\n".join(column)) for column in zip(*sample, strict=True)]
    usual = "," if {decimal for decimal, _ in proven} - {""} == {","} else "."
    return [(decimal or usual, thousands) for decimal, thousands in proven]


def _proven(column: str) -> tuple[str, str]:
    marks = [mark for mark in ".," if mark in column]
    decimals = {mark for mark in marks if _DECIMAL_PROOF[mark].search(column)}
    thousands = [mark for mark in marks if mark not in decimals and _THOUSANDS_PROOF[mark].search(column)]
    decimals.update(_OTHER[mark] for mark in thousands)
    return (decimals.pop(), "".join(thousands)) if len(decimals) == 1 else ("", "")
