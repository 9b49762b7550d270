"""One pass over a training table: its columns, and the checks on whole rows."""

import re
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.errors import TableError, shorten
from nearkin.schema.names import NameIndex
from nearkin.schema.notation import is_number
from nearkin.tables.infer.column import Column
from nearkin.tables.infer.kinds import is_unnamed
from nearkin.tables.infer.roles import Positions
from nearkin.tables.reader import Chunk, Table

_SUMMARY_WORD = re.compile(r"(?:grand |sub)?(?:totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass
class Gathered:
    columns: dict[int, Column]  # By position: the target, and every column that may be a feature.
    ids: list[str]
    lines: Ints
    unit: str

    def place(self, row: int, column: str) -> str:
        return f"Column '{shorten(column)}', {self.unit} {self.lines[row]}"


def gather(table: Table, positions: Positions) -> Gathered:
    index = NameIndex(table.names)
    columns = {}
    for at, name in enumerate(table.names):
        if at == positions.target or not (at == positions.id or at in positions.ignore or is_unnamed(name)):
            index.find(name)  # Refuses a name that occurs twice.
            columns[at] = Column(name, table.rules(at))

    ids: list[str] = []
    lines = []
    last = Chunk([], [])
    for chunk in table.chunks():
        _check_rows(table, chunk)
        for at, column in columns.items():
            column.add(chunk.columns[at])
        if positions.id is not None:
            ids += map(str.strip, chunk.columns[positions.id])
        lines.append(np.array(chunk.lines, dtype=np.int64))
        last = chunk
    gathered = Gathered(columns, ids, np.concatenate(lines), table.unit)
    _refuse_totals(table, gathered, last)
    return gathered


def _check_rows(table: Table, chunk: Chunk) -> None:
    for message in chunk.ragged.values():
        raise TableError(message)
    if table.has_header and table.names in chunk.rows and not all(map(is_number, table.names)):
        line = chunk.lines[chunk.rows.index(table.names)]
        raise TableError(f"The header is repeated on {table.unit} {line}. Remove it there.")


def _refuse_totals(table: Table, gathered: Gathered, last: Chunk) -> None:
    """A totals row would pass for a record, and its caption for a class."""
    advice = "the last row looks like totals, not a record. Remove it."
    earlier = [*table.sample[:-1], *last.rows[:-1]] if len(gathered.lines) > 3 else []
    for at, cell in enumerate(last.rows[-1] if earlier else ()):
        if _SUMMARY_WORD.fullmatch(cell.strip()) and all(row[at] != cell for row in earlier):
            raise TableError(f"{gathered.place(-1, table.names[at])}: {advice}")
    summed = [column for column in gathered.columns.values() if _ends_in_its_sum(column.numbers)]
    if summed and (len(summed) > 1 or 2 * len(summed) >= len(gathered.columns)) and len(gathered.lines) >= 6:
        raise TableError(f"{gathered.place(-1, summed[0].name)}: {advice}")


def _ends_in_its_sum(numbers: Floats) -> bool:
    above = numbers[:-1][np.isfinite(numbers[:-1])]
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(
            (above >= 0).all() and (above > 0).sum() >= 4 and abs(above.sum() / (numbers[-1] or np.inf) - 1) < 1e-6
        )
