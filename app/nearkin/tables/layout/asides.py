"""Rows that stand among the records and are none: more headings, units, totals and footnotes.

One test finds them. A record resembles the rows around it: it has numbers where they do, and its
words recur in their column. An aside has text where they have numbers, or words found nowhere else.
"""

import re
from collections import Counter
from collections.abc import Sequence

from nearkin.schema.amounts import split_amount
from nearkin.schema.cells import Cell, cell_text, is_blank, spelling_key
from nearkin.schema.notation import is_missing_marker
from nearkin.tables.formats.source import Row

HEADINGS = "headings or units"
REPEATED_HEADER = "the header again"
CLOSING = "totals or footnotes"

MOST_BELOW_HEADER = 3
MOST_AT_END = 20
COMPARED_ROWS = 100

_SUMMARY_WORD = re.compile(r"(?:grand |sub)?(?:totals?|sum|average|mean|median|sd):?")
_ROWS_PER_WORD = 4  # Where words recur this often, a new one stands out.


class Resemblance:
    """Compares single rows with a sample of a table's records."""

    def __init__(self, sample: Sequence[Row]) -> None:
        self._sample = sample
        self._columns: dict[int, tuple[bool, Counter[str]]] = {}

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
        return has_words and len(row) != width  # Its commas were not quoted.

    def is_totals(self, row: Row) -> bool:
        """For a row at the end: it has a caption such as "Total", which no record has."""
        keys = enumerate(map(_key, row))
        captions = [(at, key) for at, key in keys if _SUMMARY_WORD.fullmatch(key)]
        return len(self._sample) >= 3 and any(not self._column(at)[1][key] for at, key in captions)

    def _odd_cells(self, row: Row) -> int | None:
        """How many cells are unlike their column. None if any is like it."""
        odd = 0
        for at, key in enumerate(map(_key, row)):
            if is_missing_marker(key):
                continue
            has_numbers, words = self._column(at)
            if words[key] or (has_numbers and split_amount(key)):
                return None
            odd += has_numbers or 0 < len(words) * _ROWS_PER_WORD <= words.total()
        return odd

    def _column(self, at: int) -> tuple[bool, Counter[str]]:
        """Whether it is mostly numbers, and how often each value occurs."""
        if at not in self._columns:
            keys = (_key(row[at]) for row in self._sample if at < len(row))
            words = Counter(key for key in keys if not is_missing_marker(key))
            numbers = sum(times for key, times in words.items() if split_amount(key))
            self._columns[at] = 2 * numbers > words.total(), words
        return self._columns[at]


def count_headings(rows: Sequence[Row]) -> int:
    """How many of the rows that follow a header are more of it."""
    for count in range(min(MOST_BELOW_HEADER, len(rows) - 1), 0, -1):
        resemblance = Resemblance(rows[count : count + COMPARED_ROWS])
        if all(map(resemblance.is_heading, rows[:count])):
            return count
    return 0


def count_closing(rows: Sequence[Row], width: int) -> int:
    """How many of a table's last `rows` are totals or footnotes."""
    most = min(MOST_AT_END, len(rows) // 2)
    resemblance = Resemblance(rows[: len(rows) - most][-COMPARED_ROWS:])
    count = 0
    for row in reversed(rows[len(rows) - most :]):
        if not (resemblance.is_totals(row) or resemblance.is_footnote(row, width)):
            break
        count += 1
    return count


def _key(cell: Cell) -> str:
    return spelling_key(cell_text(cell))


def _filled(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row)
