"""CSV that a spreadsheet opens without running any of it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from nearkin.schema.cells import Cell, cell_text
from nearkin.schema.notation import is_number
from nearkin.schema.number_scan import scan_cells

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile(r'["\r\n]')
# In cells that each follow a line break: a start that may be a formula, and is no plain number.
_MAY_BE_FORMULA = re.compile(r"\n(?:[=+@\t ]|-(?!\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?\n))")


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    """Rows of one length as CSV lines."""
    return csv_columns(zip(*rows, strict=True))


def csv_columns(columns: Iterable[Sequence[Cell]], delimiter: str = ",") -> str:
    """The same from columns, which is faster."""
    rows = zip(*(_written(cells, delimiter) for cells in columns), strict=True)
    lines = list(map(delimiter.join, rows))
    return "\n".join(lines) + "\n" if lines else ""


def _written(cells: Sequence[Any], delimiter: str) -> Sequence[str]:
    """One look at the whole column shows that most need no escaping."""
    try:
        text = "\n".join(cells)
    except TypeError:
        cells = _texts(cells)
        text = "\n".join(cells)
    if delimiter not in ".+-eE" and scan_cells(text, len(cells)) is not None:
        return cells
    has_line_break = "\r" in text or text.count("\n") >= len(cells)
    needs_quotes = has_line_break or '"' in text or delimiter in text
    if not needs_quotes and not _MAY_BE_FORMULA.search(f"\n{text}\n"):
        return cells
    escaped = {cell: _escape(cell, delimiter) for cell in set(cells)}
    return [escaped[cell] for cell in cells]


def _texts(cells: Sequence[Cell]) -> list[str]:
    """Stored numbers get the digits of JSON, which are several times faster to write."""
    if str not in set(map(type, cells)):
        array = msgspec.json.encode(cells).decode()
        if array.count("null") == cells.count(None):  # Else it would lose an infinity.
            return f"{array[1:-1]},".replace(".0,", ",").replace("null", "").split(",")[:-1]
    return list(map(cell_text, cells))


def _escape(cell: str, delimiter: str) -> str:
    if cell.lstrip(" ").startswith(_FORMULA_STARTS) and not is_number(cell):
        cell = "'" + cell
    if delimiter in cell or _NEEDS_QUOTES.search(cell):
        return '"' + cell.replace('"', '""') + '"'
    return cell
