"""Results as CSV that a spreadsheet opens without running any of it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from nearkin.schema.notation import is_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
# In a column's cells, each after a line break: a start that may be a formula and is not a plain number.
_MAY_BE_FORMULA = re.compile(r"\n(?:[=+@\t ]|-(?!\d+(?:\.\d*)?(?:[eE][+-]?\d+)?\n))")


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Rows of one length as CSV lines. A cell is text, a number, or None for an empty one."""
    return csv_columns(zip(*rows, strict=True))


def csv_columns(columns: Iterable[Sequence[Any]]) -> str:
    """The same from columns, which is faster: `csv_columns([*chunk.columns, labels, array.tolist()])`."""
    lines = list(map(",".join, zip(*map(_written, columns), strict=True)))
    return "\n".join(lines) + "\n" if lines else ""


def _written(cells: Sequence[Any]) -> Sequence[str]:
    try:
        text = "\n".join(cells)
    except TypeError:
        cells = ["" if cell is None else str(cell) for cell in cells]
        text = "\n".join(cells)
    needs_quotes = '"' in text or "," in text or "\r" in text or text.count("\n") >= len(cells)
    if not needs_quotes and not _MAY_BE_FORMULA.search(f"\n{text}\n"):
        return cells
    escaped = {cell: _escape(cell) for cell in set(cells)}
    return [escaped[cell] for cell in cells]


def _escape(cell: str) -> str:
    if cell.lstrip(" ").startswith(_FORMULA_STARTS) and not is_number(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
