"""Where a table starts among its first rows, how wide it is, and whether its first row is a header."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nearkin.schema.names import are_numbered, name_key, numbered
from nearkin.schema.notation import CellRules, is_number
from nearkin.tables.formats.source import Row

SEARCHED_ROWS = 100


@dataclass(frozen=True)
class Layout:
    names: list[str]
    titles: int  # Rows above the table.
    has_header: bool
    usual_length: int  # Cells in most rows, counting those made by trailing separators.


def find_layout(
    rows: list[Row], header: bool, expected: Sequence[str], is_grid: bool, target: str | None = None
) -> Layout:
    """`rows` are the first rows that are not blank."""
    at = _row_naming(expected, rows)
    if not header or (at is None and are_numbered(expected)):
        return _without_header(rows, expected)
    if at is None:
        at = _header_by_shape(rows)
        at = _header_with(target, rows, at) if target else at
    top, body = rows[at], rows[at + 1 :] or rows[at:]
    width = len(top) if is_grid else max(reach(top), min(len(top), _commonest(map(reach, body))))
    names = [" ".join(cell.replace("\u200b", "").split()) for cell in top[:width]]
    return Layout(names, at, True, _commonest(map(len, body)))


def reach(row: Row) -> int:
    """How many cells a row has, up to the last one that is filled."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def looks_like_data(top: Sequence[str], body: Sequence[Row]) -> bool:
    """Whether more cells of `top` resemble the cells below them than stand out as names."""
    is_missing = CellRules().is_missing
    votes = 0
    for position, cell in enumerate(top):
        if is_missing(cell):
            continue
        below = [row[position].strip() for row in body if position < len(row)]
        if is_number(cell):
            votes += 1
        elif 2 * sum(map(is_number, below[:10])) > len(below[:10]):
            votes -= 1
        elif cell.strip() in below:
            votes += 1
    return votes > 0


def _row_naming(expected: Sequence[str], rows: list[Row]) -> int | None:
    """The row with the most expected names, if it has at least half of them."""
    keys = set(map(name_key, expected))
    best, most = None, (len(keys) - 1) // 2
    for at, row in enumerate(rows if keys else ()):
        found = len(keys.intersection(map(name_key, row)))
        if found > most:
            best, most = at, found
        if found == len(keys):
            break
    return best


def _header_by_shape(rows: list[Row]) -> int:
    lower_half = rows[len(rows) // 2 :]
    length, width = _commonest(map(len, lower_half)), _commonest(map(reach, lower_half))
    several = [at for at, row in enumerate(rows) if _filled(row) > 1]
    if not several:
        return 0
    for at in several:
        row = rows[at]
        if width <= reach(row) <= length and 2 * _filled(row) > width:
            # If the first row as wide as the table is data, the odd row above it is the header after all.
            if at == several[0] or not looks_like_data(row, rows[at + 1 :]):
                return at
            break
    return several[0]


def _header_with(target: str, rows: list[Row], guess: int) -> int:
    """A title can be as wide as the table. Then the header is the row further down that names the target."""
    key = name_key(target)
    for at, row in enumerate(rows[guess:], guess):
        if key in map(name_key, row):
            is_header = _filled(row) > 1 and not looks_like_data(row, rows[at + 1 :])
            return at if is_header and rows[at + 1 :] else guess
    return guess


def _without_header(rows: list[Row], expected: Sequence[str]) -> Layout:
    length = _commonest(map(len, rows))
    titles = 0
    while length > 1 and len(rows[titles]) == 1 and not is_number(rows[titles][0]):
        titles += 1
    width = max(reach(row) for row in rows if len(row) == length)
    needed = max(int(name[1:]) for name in expected) if are_numbered(expected) else len(expected)
    if width < needed <= length:
        width = needed  # The last values are missing; those are not trailing separators.
    # A file with just the model's features has them in the model's order, whatever their first positions.
    names = list(expected) if width == len(expected) else numbered(width)
    return Layout(names, titles, False, length)


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _commonest(lengths: Iterable[int]) -> int:
    counts = Counter(lengths)
    return max(counts, key=lambda length: (counts[length], length))
