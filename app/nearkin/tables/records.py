"""A table's rows as records for a trained model."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import Problem, TableError, listing
from nearkin.schema.feature import Feature, Target
from nearkin.schema.names import NameIndex
from nearkin.schema.records import Records, Schema
from nearkin.tables.infer.subjects import cell_keys
from nearkin.tables.layout.header import looks_like_data
from nearkin.tables.layout.table import Chunk, Table

_CELLS_NAMED = 3  # Of the unreadable ones in a row.
_COLUMNS_NAMED = 12  # Of the absent ones.


class RecordReader:
    """Binds a table's columns to features. It does not hold the table, so workers can take it."""

    def __init__(self, table: Table, schema: Schema) -> None:
        self._unit = table.unit
        self._features = schema.features
        self._positions = _positions(table, schema.names)
        self._notations = [table.notation(at, schema.missing_tokens) for at in self._positions]

    def read(self, chunk: Chunk) -> Records:
        values = np.empty((len(chunk), len(self._features)))
        for at, feature in enumerate(self._features):
            cells = chunk.columns[self._positions[at]]
            values[:, at] = feature.kind.parse_column(cells, self._notations[at])

        problems = {row: [Problem((), text, "ragged_row")] for row, text in chunk.ragged.items()}
        unreadable = np.isinf(values)
        if unreadable.any():
            unreadable &= unreadable.cumsum(axis=1) <= _CELLS_NAMED
        for row, at in np.argwhere(unreadable).tolist():
            if row not in chunk.ragged:
                problems.setdefault(row, []).append(self._problem(chunk, row, at))
        values[list(problems)] = np.nan
        return Records(values, problems)

    def _problem(self, chunk: Chunk, row: int, at: int) -> Problem:
        feature = self._features[at]
        complaint = feature.kind.complaint(chunk.rows[row][self._positions[at]])
        message = f"The value on {self._unit} {chunk.lines[row]} {complaint}."
        return Problem((feature.name,), message, "not_a_number")


class OutcomeReader:
    """Reads the true outcomes, to score a model against."""

    def __init__(self, table: Table, target: Target, missing_tokens: tuple[str, ...] = ()) -> None:
        schema = Schema((Feature(target.name, target.kind),), missing_tokens)
        self._reader = RecordReader(table, schema)

    def read(self, chunk: Chunk) -> Floats:
        """NaN where the outcome is missing or the row is ragged, and UNSEEN for a new label."""
        records = self._reader.read(chunk)
        for problem, *_ in records.problems.values():
            if problem.loc:
                raise TableError(f"Column '{problem.loc[0]}': {problem.msg}")
        return records.values[:, 0]


class SubjectReader:
    """Reads which rows are of one subject, from the column that training grouped by."""

    def __init__(self, table: Table, name: str | None) -> None:
        self._position = None if name is None else NameIndex(table.names).find(name)
        self._notation = table.notation(self._position or 0)

    def read(self, chunk: Chunk) -> Floats:
        """A key by row, which is NaN if the table does not tell."""
        if self._position is None:
            return np.full(len(chunk), np.nan)
        return cell_keys(chunk.columns[self._position], self._notation)


def _positions(table: Table, names: list[str]) -> list[int]:
    found = NameIndex(table.names).find_all(names)
    absent = [name for name in names if name not in found]
    if not absent:
        return list(found.values())

    # The table's own names are not repeated: without a header they are someone's values.
    if not table.has_header:
        advice = f"Without a header its {len(table.names)} columns are taken by position."
    elif not found and looks_like_data(table.names, table.sample):
        advice = f"Its first {table.unit} looks like data: add a header that names the columns."
    else:
        advice = "Check the header; case, spaces and the order of columns do not matter."
    noun = "column" if len(absent) == 1 else "columns"
    raise TableError(f"The table has no {noun} {listing(absent, _COLUMNS_NAMED)}. {advice}")
