"""A table's rows as records for a trained model."""

import math
from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import Problem, TableError
from nearkin.schema.feature import Feature, Records, Target
from nearkin.schema.names import NameIndex, listing
from nearkin.tables.layout.header import looks_like_data
from nearkin.tables.reader import Chunk, Table

_CELLS_NAMED = 3  # Of the unreadable ones in a row.


class RecordReader:
    """Binds a table's columns to features. It keeps no hold on the table, so it can be sent to workers."""

    def __init__(self, table: Table, features: Sequence[Feature], missing: Sequence[str] = ()) -> None:
        self._unit = table.unit
        positions = _bind(table, [feature.name for feature in features])
        self._columns = [(f, at, table.rules(at, missing)) for f, at in zip(features, positions, strict=True)]

    def read(self, chunk: Chunk) -> Records:
        values = np.empty((len(chunk), len(self._columns)))
        for index, (feature, position, rules) in enumerate(self._columns):
            cells = chunk.columns[position]
            if feature.categories is None:
                values[:, index] = rules.numbers(cells)
            else:
                codes = {cell: math.nan if rules.is_missing(cell) else feature.code(cell) for cell in set(cells)}
                values[:, index] = [codes[cell] for cell in cells]

        problems = {row: [Problem((), message, "ragged_row")] for row, message in chunk.ragged.items()}
        unreadable = np.isinf(values)
        if unreadable.any():
            unreadable &= unreadable.cumsum(axis=1) <= _CELLS_NAMED
        for row, index in np.argwhere(unreadable).tolist():
            if row not in chunk.ragged:
                feature, position, rules = self._columns[index]
                complaint = rules.complaint(chunk.rows[row][position])
                message = f"The value on {self._unit} {chunk.lines[row]} {complaint}."
                problems.setdefault(row, []).append(Problem((feature.name,), message, "not_a_number"))
        values[list(problems)] = np.nan
        return Records(values, problems)


class OutcomeReader:
    """Reads the true outcomes, to score a model against."""

    def __init__(self, table: Table, target: Target, missing: Sequence[str] = ()) -> None:
        self._reader = RecordReader(table, [Feature(target.name, target.labels)], missing)

    def read(self, chunk: Chunk) -> Floats:
        """A label's position or a number. NaN if it is missing or the row is ragged; UNSEEN if unknown."""
        records = self._reader.read(chunk)
        for problem, *_ in records.problems.values():
            if problem.loc:
                raise TableError(f"Column '{problem.loc[0]}': {problem.msg}")
        return records.values[:, 0]


def _bind(table: Table, names: list[str]) -> list[int]:
    index = NameIndex(table.names)
    found = {name: index.find(name) for name in names}
    for name, position in found.items():
        # With features `T` and `t`, one column must not serve both.
        if position is not None and table.names[position] != name and table.names[position] in found:
            found[name] = None
    absent = [name for name, position in found.items() if position is None]
    if not absent:
        return [position for position in found.values() if position is not None]

    # The table's own names are not repeated: without a header they are someone's values.
    if not table.has_header:
        advice = f"Without a header its {len(table.names)} columns are taken by position."
    elif len(absent) == len(names) and looks_like_data(table.names, table.sample):
        advice = f"Its first {table.unit} looks like data: add a header that names the columns."
    else:
        advice = "Check the header; case, spaces and the order of columns do not matter."
    raise TableError(f"The table has no column{'s' * (len(absent) > 1)} {listing(absent, 12)}. {advice}")
