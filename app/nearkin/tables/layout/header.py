"""Where a table starts among its first rows, how wide it is, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from nearkin.schema.cells import Cell, cell_text, is_blank
from nearkin.schema.names import name_key
from nearkin.schema.notation import is_missing_marker, is_number
from nearkin.tables.formats.source import Row
from nearkin.tables.layout.asides import count_headings

SEARCHED_ROWS = 100

TextRow = list[str]

_NUMBERED_NAME = re.compile(r"c[1-9]\d*")
_COMPARED_ROWS = 10


@dataclass(frozen=True, kw_only=True)
class Expected:
    """The names that show where a header is: a model's features, a target, or both."""

    features: Sequence[str] = ()
    target: str | None = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A blank heading is ""."""

    headings: list[str]
    titles: int  # Rows above the table, not counting blank ones.
    header_rows: int
    usual_length: int  # Cells in most rows, counting those made by trailing delimiters.
    header_length: int = 0  # Counted the same way.


def find_layout(
    rows: list[Row], expected: Expected, *, header: bool, is_grid: bool, may_join: bool = True
) -> Layout:
    """`rows` are the first rows that are not blank. `header` is False under --no-header."""
    texts = list(map(row_text, rows))
    at = _row_naming(expected.features, texts)
    if not header or (at is None and are_numbered(expected.features)):
        return _without_header(texts, expected.features)
    if at is None:
        at = _header_by_shape(texts)
        if expected.target:
            at = _header_with_target(expected.target, texts, at)
    wanted = set(map(name_key, expected.features))
    is_complete = bool(wanted) and wanted <= set(map(name_key, texts[at]))
    at, header_rows = _with_second_row(texts, at) if may_join and not is_complete else (at, 1)
    top = _joined(*texts[at : at + 2]) if header_rows == 2 else texts[at]
    body = texts[at + header_rows :] or [top]
    usual_width = _commonest(map(filled_width, body))
    width = len(top) if is_grid else max(filled_width(top), min(len(top), usual_width))
    return Layout(
        headings=[" ".join(cell.replace("\u200b", "").split()) for cell in top[:width]],
        titles=at,
        header_rows=header_rows,
        usual_length=_commonest(map(len, body)),
        header_length=len(top),
    )


def has_expected_header(expected: Expected, rows: Iterable[Row]) -> bool:
    """Whether a sheet has records under a header with every expected name."""
    names = [*expected.features, expected.target] if expected.target else expected.features
    top = list(islice(filter(filled_width, rows), SEARCHED_ROWS))
    if not names or len(top) < 2:
        return False
    layout = find_layout(top, Expected(), header=True, is_grid=True)
    return set(map(name_key, names)) <= set(map(name_key, layout.headings))


def looks_like_data(top: Sequence[str], body: Sequence[Sequence[Cell]]) -> bool:
    """Whether more cells of `top` resemble the cells below them than stand out as names."""
    votes = 0
    for position, cell in enumerate(top):
        if is_missing_marker(cell):
            continue
        below = [cell_text(row[position]).strip() for row in body if position < len(row)]
        nearest = below[:_COMPARED_ROWS]
        if is_number(cell):
            votes += 1
        elif 2 * sum(map(is_number, nearest)) > len(nearest):
            votes -= 1
        elif cell.strip() in below:
            votes += 1
    return votes > 0


def row_text(row: Sequence[Cell]) -> TextRow:
    return list(map(cell_text, row))


def filled_width(row: Sequence[Cell]) -> int:
    """How many cells a row has, up to the last one that is not blank."""
    width = len(row)
    while width and is_blank(row[width - 1]):
        width -= 1
    return width


def are_numbered(names: Sequence[str]) -> bool:
    """Whether these are the names given to a file without a header: c1, c2 and so on."""
    return bool(names) and all(map(_NUMBERED_NAME.fullmatch, names))


def _row_naming(names: Sequence[str], rows: list[TextRow]) -> int | None:
    """The row with the most of these names, if it has at least half of them."""
    keys = set(map(name_key, names))
    if not keys:
        return None
    best = None
    most = (len(keys) - 1) // 2
    for at, row in enumerate(rows):
        found = len(keys.intersection(map(name_key, row)))
        if found == len(keys):
            return at
        if found > most:
            best, most = at, found
    return best


def _header_by_shape(rows: list[TextRow]) -> int:
    """The first row that is as wide as the table, and mostly filled."""
    lower_half = rows[len(rows) // 2 :]
    length = _commonest(map(len, lower_half))
    width = _commonest(map(filled_width, lower_half))
    with_several_cells = [at for at, row in enumerate(rows) if _filled_cells(row) > 1]
    if not with_several_cells:
        return 0
    first = with_several_cells[0]
    for at in with_several_cells:
        row = rows[at]
        if width <= filled_width(row) <= length and 2 * _filled_cells(row) > width:
            # If this row is data, the odd row above it is the header after all.
            is_data = at != first and looks_like_data(row, rows[at + 1 :])
            return first if is_data else at
    return first


def _header_with_target(target: str, rows: list[TextRow], guess: int) -> int:
    """A title can be as wide as the table. The header is then the row that names the target."""
    key = name_key(target)
    for at, row in enumerate(rows[guess:], guess):
        if key in map(name_key, row):
            body = rows[at + 1 :]
            is_header = body and _filled_cells(row) > 1 and not looks_like_data(row, body)
            return at if is_header else guess
    return guess


def _with_second_row(rows: list[TextRow], at: int) -> tuple[int, int]:
    """Where the header starts, and its rows. It has two if one fills the other's blank headings."""
    if all(map(str.strip, rows[at][: filled_width(rows[-1])])):
        return at, 1
    above = rows[at - 1] if at else []
    is_no_title = _filled_cells(above) > 1 and 2 * filled_width(above) > filled_width(rows[at])
    if is_no_title and _fills_blanks(above, rows[at], start=0):
        return at - 1, 2
    body: list[Any] = rows[at + 1 :]
    # The first heading is often blank above row names, which are no headings.
    start = 1 if body and _filled_cells(body[0]) > 1 else 0
    if body and _fills_blanks(body[0], rows[at], start) and count_headings(body):
        return at, 2
    return at, 1


def _fills_blanks(row: TextRow, header: TextRow, start: int) -> bool:
    pairs = zip_longest(row[start:], header[start:], fillvalue="")
    return any(is_blank(heading) and not is_blank(cell) for cell, heading in pairs)


def _joined(upper: TextRow, lower: TextRow) -> TextRow:
    """An upper heading spans the lower ones to its right, as a merged cell does."""
    headings = []
    span = ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        span = above if above.strip() or not below.strip() else span
        headings.append(f"{span} {below}")
        span = span if below.strip() else ""
    return headings


def _without_header(rows: list[TextRow], features: Sequence[str]) -> Layout:
    length = _commonest(map(len, rows))
    titles = 0
    while length > 1 and len(rows[titles]) == 1 and not is_number(rows[titles][0]):
        titles += 1
    width = max(filled_width(row) for row in rows if len(row) == length)
    needed = max(int(name[1:]) for name in features) if are_numbered(features) else len(features)
    if width < needed <= length:
        width = needed  # The last values are missing. Those are not trailing delimiters.
    if width == len(features):
        names = list(features)  # Just the model's features, so they are in the model's order.
    else:
        names = [f"c{position}" for position in range(1, width + 1)]
    return Layout(headings=names, titles=titles, header_rows=0, usual_length=length)


def _filled_cells(row: TextRow) -> int:
    return sum(not is_blank(cell) for cell in row)


def _commonest(lengths: Iterable[int]) -> int:
    """Of equally common ones, the largest."""
    counts = Counter(lengths)
    return max(counts, key=lambda length: (counts[length], length))
