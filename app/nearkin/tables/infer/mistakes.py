"""Columns that were meant as numbers, and would lose their meaning as categories."""

import re
from collections.abc import Callable

import numpy as np

from nearkin.errors import TableError, listing, shorten
from nearkin.schema.amounts import split_amount, unit_key
from nearkin.schema.cells import cell_text
from nearkin.schema.notation import is_number
from nearkin.tables.infer.amounts import mixed_units
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.order import plain_order
from nearkin.tables.layout.header import are_numbered

_UNITS_SHOWN = 5
_DECORATED = re.compile(r"[^\w]{0,3}\d[\d.,]*[^\w]{0,3}")  # (1.5), 1.5-, 7*


def is_spoiled(column: ColumnScan) -> bool:
    """Whether some cells keep a column of amounts from being read as numbers."""
    if not np.isinf(column.numbers).any() or plain_order(column.texts):
        return False
    return _has_stray_text(column) or bool(mixed_units(column.texts))


def not_a_number(
    column: ColumnScan, place_of: Callable[[int, str], str], option: str
) -> TableError:
    """`option` is a way to keep the column as it is."""
    if units := mixed_units(column.written):
        return TableError(
            f"Column '{shorten(column.name)}' mixes the units {listing(units, _UNITS_SHOWN)}. "
            f"Convert its values to one, or pass {option}."
        )
    row, cell = column.first_unreadable()
    advice = (
        " Correct it, or remove the row if it is no record. "
        f"Otherwise pass --missing with the text that means not measured, or {option}."
    )
    if split_amount(cell_text(cell)):
        # It was measured, so --missing would lose it.
        advice = "" if is_number(cell_text(cell)) else f" Or pass {option}."
    elif row == 0 and are_numbered([column.name]):
        advice = " If that names the columns, leave out --no-header."
    complaint = column.numeric.complaint(cell)
    return TableError(f"{place_of(row, column.name)}: the value {complaint}.{advice}")


def _has_stray_text(column: ColumnScan) -> bool:
    """As opposed to categories or codes, of which some happen to be numbers."""
    words = [text for text in column.texts if not _is_amount(text, column.numeric.unit)]
    if not words:
        return True  # The unreadable cells are numbers that can be read two ways.
    different_numbers = len(column.texts) - len(words)

    are_counts = different_numbers <= 10 and "." not in "".join(column.texts)
    if column.numeric.has_limits and are_counts:
        return False  # The choices of a question: none, <1, 1, 2, 3+.

    strays = int(np.isinf(column.numbers).sum())
    numbers = int(np.isfinite(column.numbers).sum())
    are_one_or_two = (strays == 1 and numbers > 0) or (strays == 2 and numbers > 2)
    if strays <= numbers / 9 or are_one_or_two:
        return True

    real_words = sum(1 for word in words if not _DECORATED.fullmatch(word))
    many_numbers = different_numbers >= 5 or len(column.texts) - real_words > 10
    return many_numbers and real_words <= max(3, different_numbers / 10)


def _is_amount(text: str, unit: str) -> bool:
    amount = split_amount(text)
    return amount is not None and unit_key(amount.unit) in ("", unit_key(unit))
