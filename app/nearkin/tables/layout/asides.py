"""Rows that stand among the records and are none: more headings, units, totals and footnotes.

One test finds them. A record resembles the rows around it: it has numbers where they do, and its
words recur in their column. An aside has text where they have numbers, or words found nowhere else.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from nearkin.schema.amounts import split_amount
from nearkin.schema.cells import Cell, cell_text, is_blank, spelling_key
from nearkin.schema.notation import is_missing_marker
from nearkin.tables.formats.source import Row

HEADINGS = "headings or units"
REPEATED_HEADER = "the header again"
TOTALS = "totals"
FOOTNOTES = "footnotes"

MOST_BELOW_HEADER = 3
MOST_AT_END = 20
COMPARED_ROWS = 100

_SUMMARY = r"(?:grand |sub)?(?:totals?|sum|average|mean|overall)"
# These are also a state, a response and a grade, so they count only beside a summary.
_STATISTIC = r"median|m(?:in|ax)(?:imum)?|range|count|n|s[de]m?|st(?:d|andard)\.? ?(?:dev|err)\w*"
_ENDING = r"\.?:?(?: ?\(.*\))?"
_IS_SUMMARY = re.compile(_SUMMARY + _ENDING)
_IS_CAPTION = re.compile(f"(?:{_SUMMARY}|{_STATISTIC}){_ENDING}")
_ROWS_PER_WORD = 4  # Where words recur this often, a new one stands out.
_FEWEST_SUMMED = 3


class _Column(NamedTuple):
    words: Counter[str]  # How often each value occurs.
    unit: str | None  # That of its numbers. None unless it is mostly numbers.


class Resemblance:
    """Compares each of some rows with all the others."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._columns: dict[int, _Column] = {}

    def is_heading(self, row: Row) -> bool:
        """For a row just below the header. One odd cell is no proof, unless it is all there is."""
        odd = self._odd_cells(row)
        return odd is not None and (odd > 1 or odd == _filled(row) == 1 < len(row))

    def is_footnote(self, row: Row, width: int) -> bool:
        """For a row at the end."""
        odd = self._odd_cells(row)
        if odd is None or width < 2:
            return False
        has_words = any(" " in cell_text(cell).strip() for cell in row)
        if 2 * _filled(row) <= width:
            return odd > 0 or has_words
        return has_words and (len(row) != width or odd == _filled(row) < width)

    def is_totals(self, row: Row) -> bool:
        """For a row at the end: it has a caption of its own, and none of the records' words."""
        keys = list(enumerate(map(_key, row)))
        if len(self._rows) <= _FEWEST_SUMMED or not any(is_caption(key) for _, key in keys):
            return False
        of_words = [(at, key) for at, key in keys if is_caption(key) or not split_amount(key)]
        return all(self._column(at).words[key] <= 1 for at, key in of_words)

    def _odd_cells(self, row: Row) -> int | None:
        """How many cells are unlike their column. None if any is like it."""
        odd = 0
        for at, key in enumerate(map(_key, row)):
            if is_missing_marker(key):
                continue
            words, unit = self._column(at)
            amount = split_amount(key)
            if words[key] > 1 or (unit is not None and amount and amount.unit in ("", unit)):
                return None
            odd += unit is not None or (len(words) - 1) * _ROWS_PER_WORD < words.total() > 1
        return odd

    def _column(self, at: int) -> _Column:
        if at not in self._columns:
            keys = (_key(row[at]) for row in self._rows if at < len(row))
            words = Counter(key for key in keys if not is_missing_marker(key))
            units = Counter(each.unit for each in map(split_amount, words.elements()) if each)
            has_numbers = 2 * units.total() >= words.total() > 0
            self._columns[at] = _Column(words, units.most_common(1)[0][0] if has_numbers else None)
        return self._columns[at]


def is_caption(cell: Cell) -> bool:
    """Whether it could name a row of totals."""
    return bool(_IS_CAPTION.fullmatch(_key(cell)))


def count_headings(rows: Sequence[Row]) -> int:
    """How many of the rows that follow a header are more of it."""
    resemblance = Resemblance(rows[:COMPARED_ROWS])
    candidates = rows[: min(MOST_BELOW_HEADER, len(rows) - 1)]
    return len(list(takewhile(resemblance.is_heading, candidates)))


def closing_rows(rows: Sequence[Row], width: int) -> list[str]:
    """What each of a table's last `rows` is, from the first that is no record."""
    resemblance = Resemblance(rows)
    found: list[str] = []
    for row in rows[::-1][: min(MOST_AT_END, len(rows) // 2)]:
        if resemblance.is_footnote(row, width):
            found.insert(0, FOOTNOTES)
        elif resemblance.is_totals(row):
            found.insert(0, TOTALS)
        else:
            break
    cells = (cell for row in rows[len(rows) - len(found) :] for cell in row)
    if TOTALS in found and not any(_IS_SUMMARY.fullmatch(_key(cell)) for cell in cells):
        return found[len(found) - found[::-1].index(TOTALS) :]
    return found


def _key(cell: Cell) -> str:
    return spelling_key(cell_text(cell))


def _filled(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row)
