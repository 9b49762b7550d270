"""One pass over a training table: its columns, and the checks on whole rows."""

import re
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.errors import TableError, shorten
from nearkin.schema.cells import cell_text
from nearkin.schema.names import NameIndex
from nearkin.schema.notation import is_number
from nearkin.tables.formats.source import Row
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.left_out import is_named_as_id, is_unnamed
from nearkin.tables.infer.roles import Positions
from nearkin.tables.infer.subjects import cell_keys, names_a_subject
from nearkin.tables.layout.header import row_text
from nearkin.tables.layout.table import Chunk, Table

_SUMMARY_WORD = re.compile(r"(?:grand |sub)?(?:totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class TableScan:
    """What is kept of a table once it has been read."""

    columns: dict[int, ColumnScan]  # By position: the target, and each that may be a feature.
    keys: dict[int, Floats]  # By position, as `cell_keys` gives them: each that may name subjects.
    ids: list[str]
    lines: Ints
    unit: str

    def place(self, row: int, column: str) -> str:
        """A cell's place, as the start of a message."""
        return f"Column '{shorten(column)}', {self.unit} {self.lines[row]}"


def scan_table(table: Table, positions: Positions) -> TableScan:
    index = NameIndex(table.names)
    columns = {}
    for at, name in enumerate(table.names):
        is_unused = at == positions.id or at in positions.ignore or is_unnamed(name)
        if at == positions.target or not is_unused:
            index.find(name)  # Refuses a name that occurs twice.
            columns[at] = ColumnScan(name, table.notation(at))

    key_parts: dict[int, list[Floats]] = {
        at: []
        for at, name in enumerate(table.names)
        if at == positions.group or names_a_subject(name) or is_named_as_id(name)
    }
    ids: list[str] = []
    lines = []
    last_rows: list[Row] = []
    for chunk in table.chunks():
        _check_rows(table, chunk)
        for at, column in columns.items():
            column.add(chunk.columns[at])
        for at, parts in key_parts.items():
            parts.append(cell_keys(chunk.columns[at], table.notation(at)))
        if positions.id is not None:
            ids += [cell_text(cell).strip() for cell in chunk.columns[positions.id]]
        lines.append(np.array(chunk.lines, dtype=np.int64))
        last_rows = chunk.rows
    keys = {at: np.concatenate(parts) for at, parts in key_parts.items()}
    scan = TableScan(
        columns=columns, keys=keys, ids=ids, lines=np.concatenate(lines), unit=table.unit
    )

    # A totals row would pass for a record, and its caption for a class.
    if column_name := _captioned_as_totals(table, scan, last_rows) or _summed_in_last_row(scan):
        raise TableError(
            f"{scan.place(-1, column_name)}: the last row looks like totals, not a record. "
            "Remove it."
        )
    return scan


def _check_rows(table: Table, chunk: Chunk) -> None:
    if chunk.ragged:
        raise TableError(chunk.ragged[min(chunk.ragged)])
    header = list(table.names)
    at = next((at for at, name in enumerate(header) if not is_number(name)), None)
    if not table.has_header or at is None or header[at] not in chunk.columns[at]:
        return
    for row, line in zip(chunk.rows, chunk.lines, strict=True):
        if row[at] == header[at] and row_text(row) == header:
            raise TableError(f"The header is repeated on {table.unit} {line}. Remove it there.")


def _captioned_as_totals(table: Table, scan: TableScan, last_rows: list[Row]) -> str | None:
    """The column whose last cell is a word such as "Total", and is not found above."""
    if len(scan.lines) <= 3:
        return None
    earlier = [*table.sample[:-1], *last_rows[:-1]]
    for at, cell in enumerate(last_rows[-1]):
        is_caption = _SUMMARY_WORD.fullmatch(cell_text(cell).strip())
        if is_caption and all(row[at] != cell for row in earlier):
            return table.names[at] or f"column {at + 1}"
    return None


def _summed_in_last_row(scan: TableScan) -> str | None:
    """The first column that ends in its sum, if too many do for it to be chance."""
    if len(scan.lines) < 6:
        return None
    summed = [column for column in scan.columns.values() if _ends_in_its_sum(column.numbers)]
    is_no_chance = len(summed) > 1 or 2 * len(summed) >= len(scan.columns)
    return summed[0].name if summed and is_no_chance else None


def _ends_in_its_sum(numbers: Floats) -> bool:
    above = numbers[:-1][np.isfinite(numbers[:-1])]
    if (above < 0).any() or (above > 0).sum() < 4:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(above.sum() / numbers[-1] - 1) < 1e-6)
