"""One pass over a training table: its columns, and the checks on whole rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.errors import TableError, shorten
from nearkin.schema.cells import cell_text
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.holdout import HoldoutRule
from nearkin.tables.infer.left_out import is_named_as_id, is_unnamed
from nearkin.tables.infer.roles import Positions
from nearkin.tables.infer.subjects import cell_keys, names_a_subject
from nearkin.tables.layout.table import Table

_CHUNK_ROWS = 1200  # Few enough for their cells to stay in the processor's cache.
_FEWEST_SUMMED = 5  # Rows.


@dataclass(frozen=True, kw_only=True)
class TableScan:
    """What is kept of a table once it has been read."""

    columns: dict[int, ColumnScan]  # By position: the target, and each that may be a feature.
    keys: dict[int, Floats]  # By position, as `cell_keys` gives them: each that may name subjects.
    ids: list[str]
    is_held_out: Flags | None
    lines: Ints
    unit: str
    ends_in_totals: bool  # Its columns then have a gap there.

    def place(self, row: int, column: str) -> str:
        """A cell's place, as the start of a message."""
        return f"Column '{shorten(column)}', {self.unit} {self.lines[row]}"


def scan_table(table: Table, positions: Positions, rule: HoldoutRule | None) -> TableScan:
    columns = {}
    for at, name in enumerate(table.names):
        is_unused = (
            at in (positions.id, positions.holdout) or at in positions.ignore or is_unnamed(name)
        )
        if at == positions.target or not is_unused:
            columns[at] = ColumnScan(name, table.notation(at))

    key_parts: dict[int, list[Floats]] = {
        at: []
        for at, name in enumerate(table.names)
        if at in (positions.id, positions.group) or names_a_subject(name) or is_named_as_id(name)
    }
    ids: list[str] = []
    lines = []
    held_parts = []
    for chunk in table.record_chunks(most_rows=_CHUNK_ROWS):
        if chunk.ragged:
            raise TableError(chunk.ragged[min(chunk.ragged)])
        for at, column in columns.items():
            column.add(chunk.columns[at])
        for at, parts in key_parts.items():
            parts.append(cell_keys(chunk.columns[at], table.notation(at)))
        if positions.id is not None:
            ids += [cell_text(cell).strip() for cell in chunk.columns[positions.id]]
        if rule is not None and positions.holdout is not None:
            cells = chunk.columns[positions.holdout]
            held_parts.append(rule.holds(cells, table.notation(positions.holdout)))
        lines.append(chunk.lines)
    if not lines:
        raise TableError("The table has a header but no records. Add a row for each.")
    keys = {at: np.concatenate(parts) for at, parts in key_parts.items()}
    all_lines = np.concatenate(lines)
    may_have_totals = len(all_lines) > _FEWEST_SUMMED and not table.all_rows
    ends_in_totals = may_have_totals and _ends_in_sums(columns.values())
    if ends_in_totals:
        for column in columns.values():
            column.blank_last()
    return TableScan(
        columns=columns,
        keys=keys,
        ids=ids,
        is_held_out=np.concatenate(held_parts) if held_parts else None,
        lines=all_lines,
        unit=table.unit,
        ends_in_totals=ends_in_totals,
    )


def _ends_in_sums(columns: Collection[ColumnScan]) -> bool:
    """Whether too many do for it to be chance. This finds totals with any caption, or none."""
    summed = sum(_ends_in_its_sum(column.numbers) for column in columns)
    return summed > 1 or 2 * summed >= len(columns)


def _ends_in_its_sum(numbers: Floats) -> bool:
    first = numbers[:100]
    if ((first < 0) | (np.isfinite(first) & (first > numbers[-1]))).any():  # Most end here.
        return False
    above = numbers[:-1][np.isfinite(numbers[:-1])]
    if (above < 0).any() or (above > 0).sum() < 4:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(above.sum() / numbers[-1] - 1) < 1e-6)
