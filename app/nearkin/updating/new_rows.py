"""Reading labelled rows as a model reads them, to add them to it."""

from collections import defaultdict
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import TableError, counted, describe, listing
from nearkin.model.fitted import Fitted
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.cells import cell_text
from nearkin.schema.dataset import Dataset, Provenance
from nearkin.schema.frames import DataFrame
from nearkin.schema.names import NameIndex
from nearkin.schema.ranges import RangeValidator
from nearkin.schema.records import Records
from nearkin.tables.infer.subjects import names_a_subject
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.header import Expected
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import OutcomeReader, record_reader
from nearkin.tables.subjects import IdReader, SubjectReader, subject_column

_NOTHING_ADDED = "Nothing was changed."


class NewRows(NamedTuple):
    """Each has an outcome. A category that the model lacks is UNSEEN in `values`."""

    values: Floats
    outcomes: Floats
    ids: list[str]  # Empty text where there is none.
    subjects: Floats  # As `cell_keys` gives them.
    new_categories: dict[int, list[str]]  # By feature: the name in each of its UNSEEN cells.
    id_column: str | None
    subject_column: str | None
    notes: list[str]


def read_new_rows(
    fitted: Fitted,
    file: Path | DataFrame,
    options: ReadOptions,
    *,
    id_column: str | None,
    extrapolate: bool,
) -> NewRows:
    """One bad row refuses the file, so that it can be mended and added whole."""
    dataset = fitted.dataset
    expected = Expected(features=dataset.schema.names, target=dataset.target.name)
    with open_table(file, options, expected) as table:
        reader = _Reader(table, fitted, _id_column(table, dataset, id_column), extrapolate)
        parts = list(map(reader.read, table.record_chunks(reader.records.confirm_asides)))
        notes = table.notes
    if not sum(len(outcomes) for _, outcomes, _ in parts):
        raise TableError(f"No row has a value for '{dataset.target.name}', so none can be added.")
    if reader.without_target:
        notes.append(f"Skipped {counted(reader.without_target, 'row')} without a target.")
    values, outcomes, subjects = map(np.concatenate, zip(*parts, strict=True))
    return NewRows(
        values=values,
        outcomes=outcomes,
        ids=reader.ids,
        subjects=subjects,
        new_categories=reader.new_categories,
        id_column=reader.id_column,
        subject_column=reader.subject_column,
        notes=notes,
    )


class _Reader:
    def __init__(self, table: Table, fitted: Fitted, id_column: str | None, extrapolate: bool):
        dataset = fitted.dataset
        self.records = record_reader(table, fitted)
        _require_grouping_column(table, dataset.provenance)
        self.id_column = id_column
        self.subject_column = subject_column(table, dataset.provenance)
        self.ids: list[str] = []
        self.new_categories: dict[int, list[str]] = defaultdict(list)
        self.without_target = 0
        self._table = table
        self._labels = dataset.target.labels
        self._outcomes = OutcomeReader(table, dataset.target, dataset.schema.missing_tokens)
        self._subjects = SubjectReader(table, self.subject_column)
        self._ids = IdReader(table, id_column)
        self._validator = RangeValidator(dataset.schema, fitted.ranges)
        self._extrapolate = extrapolate

    def read(self, chunk: Chunk) -> tuple[Floats, Floats, Floats]:
        """The values, outcomes and subjects of the rows that have an outcome."""
        if chunk.ragged:
            raise TableError(chunk.ragged[min(chunk.ragged)])
        outcomes = self._outcomes.read(chunk)
        if self._labels and (outcomes == UNSEEN).any():
            raise self._refusal(
                chunk,
                int((outcomes == UNSEEN).argmax()),
                f"its label is none of {listing(self._labels)}. Correct it, or train again to "
                "add a class.",
            )
        rows = np.flatnonzero(~np.isnan(outcomes))
        self.without_target += len(chunk) - len(rows)
        records = self.records.read(chunk)
        self._check(chunk, records, set(rows.tolist()))
        self._note_new_categories(chunk, records.values, rows.tolist())
        self.ids += compress(self._ids.read(chunk), ~np.isnan(outcomes))
        return records.values[rows], outcomes[rows], self._subjects.read(chunk)[rows]

    def _check(self, chunk: Chunk, records: Records, rows: set[int]) -> None:
        """A wrong unit would be learned, and would widen the limits that catch it."""
        problems = self._validator.check(records, self._extrapolate).problems
        for row in sorted(problems.keys() & rows):
            if problems[row][0].type != "all_missing":  # Training takes such a row too.
                raise self._refusal(chunk, row, describe(problems[row][:1]))

    def _note_new_categories(self, chunk: Chunk, values: Floats, rows: list[int]) -> None:
        for at, (position, (feature, notation)) in enumerate(self.records.columns.items()):
            if feature.categories is None:
                continue
            for place in np.flatnonzero(values[rows, at] == UNSEEN):
                if feature.kind.name != "categorical":
                    known = listing(feature.categories)
                    message = f"{feature.name} is none of {known}. Correct it, or train again."
                    raise self._refusal(chunk, rows[place], message)
                cell = chunk.columns[position][rows[place]]
                name = notation.labels.get(cell) or cell_text(cell)
                self.new_categories[at].append(" ".join(name.split()))

    def _refusal(self, chunk: Chunk, row: int, reason: str) -> TableError:
        place = f"{self._table.unit.capitalize()} {chunk.lines[row]}"
        return TableError(f"{place}: {reason} {_NOTHING_ADDED}")


def _id_column(table: Table, dataset: Dataset, given: str | None) -> str | None:
    """As the table names it. None if no column of it could hold ids."""
    if dataset.ids is None:
        if given is not None:
            raise TableError("The model holds no ids. Leave out --id, or train again with it.")
        return None
    index = NameIndex(table.names)
    name = given or dataset.provenance.id_column
    position = None if name is None else index.find(name)
    if position is not None:
        return table.names[position]
    known = [*dataset.schema.names, dataset.target.name, *dataset.provenance.left_out]
    taken = set(index.find_all(known).values())
    others = [each for at, each in enumerate(table.names) if each and at not in taken]
    if name is None and len(others) == 1 and names_a_subject(others[0]):
        return others[0]
    if given or others:
        absent = f"The table has no column '{name}'. " if name else ""
        raise TableError(f"{absent}Name the column that holds the ids with --id.")
    return None


def _require_grouping_column(table: Table, provenance: Provenance) -> None:
    name = provenance.grouped_by
    if name and name != provenance.id_column and NameIndex(table.names).find(name) is None:
        raise TableError(
            f"The table has no column '{name}', which keeps a subject's rows together in "
            "validation. Add it."
        )
