"""A table's rows as records for a trained model."""

import math
from collections import Counter
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import Problem, TableError, listing
from nearkin.model.fitted import Fitted
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.cells import Cell, cell_text, spelling_key
from nearkin.schema.feature import Feature, Target
from nearkin.schema.names import NameIndex
from nearkin.schema.notation import Notation, Separators
from nearkin.schema.records import Records, Schema
from nearkin.tables.layout.asides import TOTALS, is_caption
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import looks_like_data
from nearkin.tables.layout.table import Table

_CELLS_NAMED = 3  # Of the unreadable ones in a row.
_COLUMNS_NAMED = 12  # Of the absent ones.
_LARGEST_SHARE = 10
_SHARE_OR_PERCENT = (
    "could be a percentage or a share of 1. Save the sheet as CSV, which shows which"
)


class RecordReader:
    """Binds a table's columns to features. It does not hold the table, so workers can take it."""

    def __init__(self, table: Table, schema: Schema, plausible: Floats | None = None) -> None:
        """`plausible` is (feature, low then high)."""
        self._unit = table.unit
        self._features = schema.features
        self._positions = _positions(table, schema.names)
        tokens = *table.missing_tokens, *schema.missing_tokens
        largest = repeat(math.inf) if plausible is None else np.abs(plausible).max(axis=1).tolist()
        self._notations = [
            Notation(tokens, _separators(table, feature, limit), table.stated(at).labels)
            for feature, at, limit in zip(self._features, self._positions, largest, strict=False)
        ]
        # By feature in percent: the largest stored number that would be plausible as a share.
        self._largest_shares = {
            at: min(notation.separators.largest / 100, _LARGEST_SHARE)
            for at, notation in enumerate(self._notations)
            if table.source.is_workbook and getattr(self._features[at].kind, "unit", "") == "%"
        }

    @property
    def columns(self) -> dict[int, tuple[Feature, Notation]]:
        """By position in the table."""
        bound = zip(self._features, self._notations, strict=True)
        return dict(zip(self._positions, bound, strict=True))

    def confirm_asides(self, chunk: Chunk) -> dict[int, str]:
        """A row with a value that the model knows is a record, whatever the rows around it.

        Totals have numbers too, so there the model must know the caption.
        """
        confirmed = {}
        for row, what in chunk.asides.items():
            cells = chunk.rows[row]
            values = [
                feature.kind.parse(cells[at], notation)
                for at, (feature, notation) in self.columns.items()
                if what != TOTALS or is_caption(cells[at])
            ]
            if not any(math.isfinite(value) and value != UNSEEN for value in values):
                confirmed[row] = what
        return confirmed

    def read(self, chunk: Chunk) -> Records:
        values = np.empty((len(chunk), len(self._features)))
        for at, feature in enumerate(self._features):
            cells = chunk.columns[self._positions[at]]
            values[:, at] = feature.kind.parse_column(cells, self._notations[at])

        problems = {row: [Problem((), text, "ragged_row")] for row, text in chunk.ragged.items()}
        for row, what in self.confirm_asides(chunk).items():
            message = f"This {self._unit} is no record. It holds {what}."
            problems[row] = [Problem((), message, "not_a_record")]
        wholly_refused = set(problems)
        for at in self._largest_shares:
            cells = chunk.columns[self._positions[at]]
            values[[self._may_be_a_share(cell, at) for cell in cells], at] = np.inf
        unreadable = np.isinf(values)
        if unreadable.any():
            unreadable &= unreadable.cumsum(axis=1) <= _CELLS_NAMED
        for row, at in np.argwhere(unreadable).tolist():
            if row not in wholly_refused:
                problems.setdefault(row, []).append(self._problem(chunk, row, at))
        values[list(problems)] = np.nan
        return Records(values, problems)

    def _may_be_a_share(self, cell: Cell, at: int) -> bool:
        """A workbook stores 68% as 0.68, and its reader does not tell how a cell is shown."""
        return not isinstance(cell, str | None) and 0 < abs(cell) <= self._largest_shares.get(at, 0)

    def _problem(self, chunk: Chunk, row: int, at: int) -> Problem:
        feature = self._features[at]
        cell = chunk.rows[row][self._positions[at]]
        is_share = self._may_be_a_share(cell, at)
        complaint = _SHARE_OR_PERCENT if is_share else feature.kind.complaint(cell)
        message = f"The value on {self._unit} {chunk.lines[row]} {complaint}."
        return Problem((feature.name,), message, "not_a_number")


def record_reader(table: Table, fitted: Fitted) -> RecordReader:
    """As a trained model reads that table."""
    return RecordReader(table, fitted.dataset.schema, fitted.ranges.plausible)


class OutcomeReader:
    """Reads the true outcomes, to score a model against."""

    def __init__(self, table: Table, target: Target, missing_tokens: tuple[str, ...] = ()) -> None:
        schema = Schema(
            (Feature(target.name, target.kind, separators=target.separators),), missing_tokens
        )
        self._reader = RecordReader(table, schema)

    def read(self, chunk: Chunk) -> Floats:
        """NaN where the outcome is missing or the row is ragged, and UNSEEN for a new label."""
        records = self._reader.read(chunk)
        for problem, *_ in records.problems.values():
            if problem.loc:
                raise TableError(f"Column '{problem.loc[0]}': {problem.msg}")
        return records.values[:, 0]


class SubgroupReader:
    """Reads the column of `--by`, which need be no feature."""

    def __init__(self, table: Table, name: str | None) -> None:
        self._position = None if name is None else _positions(table, [name])[0]
        self._notation = table.notation(self._position or 0)

    def read(self, chunk: Chunk) -> NDArray[np.object_]:
        if self._position is None:
            return np.full(len(chunk), "", object)
        cells = chunk.columns[self._position]
        names = {cell: self._name(cell) for cell in set(cells)}
        return np.array([names[cell] for cell in cells], object)

    def _name(self, cell: Cell) -> str:
        if self._notation.is_missing(cell):
            return "(not given)"
        return self._notation.labels.get(cell) or cell_text(cell).strip()


def common_spellings(names: list[str]) -> list[str]:
    """Each name as the commonest of those that differ from it only in case or spacing."""
    counts = Counter(names)
    commonest = {
        spelling_key(name): name for name in sorted(sorted(counts), key=counts.__getitem__)
    }
    spelling = {name: commonest[spelling_key(name)] for name in counts}
    return [spelling[name] for name in names]


def _separators(table: Table, feature: Feature, largest: float) -> Separators:
    """As training read the feature, or as the file's kind implies. Never as other rows are."""
    if table.stated_separators:
        return table.stated_separators._replace(largest=largest)
    decimal, thousands, _ = feature.separators
    if table.source.is_workbook:  # Its text is as someone typed it, in any country's way.
        return Separators(decimal, thousands, largest)
    by_delimiter = "," if table.source.dialect.delimiter == ";" else "."
    if decimal != "," and by_delimiter not in decimal + thousands:
        decimal += by_delimiter
    return Separators(decimal, thousands, largest)


def _positions(table: Table, names: list[str]) -> list[int]:
    found = NameIndex(table.names).find_all(names)
    absent = [name for name in names if name not in found]
    if not absent:
        return list(found.values())

    NameIndex(table.headings).find_all(absent)  # Refuses a heading that is repeated.
    # The table's own names are not repeated: without a header they are someone's values.
    if not table.has_header:
        advice = f"Without a header its {len(table.names)} columns are taken by position."
    elif not found and looks_like_data(table.headings, table.sample):
        advice = f"Its first {table.unit} looks like data: add a header that names the columns."
    else:
        advice = "Check the header; case, spaces and the order of columns do not matter."
    noun = "column" if len(absent) == 1 else "columns"
    raise TableError(f"The table has no {noun} {listing(absent, _COLUMNS_NAMED)}. {advice}")
