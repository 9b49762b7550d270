"""A table's columns to features and a target, with a note on all that was inferred."""

import numpy as np

from nearkin.arrays import Flags, Ints
from nearkin.errors import TableError, counted
from nearkin.groups import group_count
from nearkin.schema.dataset import Dataset, HeldOutRows, Provenance
from nearkin.schema.ids import row_name, unnamed_note
from nearkin.schema.records import Schema
from nearkin.tables.infer import left_out
from nearkin.tables.infer.features import ColumnReader
from nearkin.tables.infer.grouping import Grouping, find_grouping, refuse_ids_given_once
from nearkin.tables.infer.kinds import infer_kind
from nearkin.tables.infer.roles import Roles, locate
from nearkin.tables.infer.scan import scan_table
from nearkin.tables.infer.subjects import group_numbers
from nearkin.tables.layout.asides import TOTALS
from nearkin.tables.layout.table import Table, skipped_note

_REASONS_SHOWN = 10


def build_dataset(table: Table, roles: Roles) -> Dataset:
    return _Builder(table, roles).build(roles)


class _Builder:
    def __init__(self, table: Table, roles: Roles) -> None:
        self._table = table
        self._positions = locate(table, roles)
        self._scan = scan_table(table, self._positions, roles.holdout)
        self._columns = self._scan.columns
        self._target = self._columns.pop(self._positions.target)
        if np.isnan(self._target.numbers).all():
            name = self._target.name
            raise TableError(f"The target '{name}' is empty. Fill it in, or name another.")
        self._reader = ColumnReader(table, self._scan, self._positions)
        self._as_target, outcomes = self._reader.target(self._target, roles.task)
        self._labelled: Flags = ~np.isnan(outcomes)
        self._outcomes = outcomes[self._labelled]
        self._notes = table.notes

    def build(self, roles: Roles) -> Dataset:
        rows = len(self._outcomes)
        skipped = len(self._labelled) - rows - self._scan.ends_in_totals
        if self._scan.ends_in_totals:
            self._notes.append(skipped_note(1, self._table.unit, TOTALS))
        if skipped:
            self._notes.append(f"Skipped {counted(skipped, 'row')} without a target.")

        reasons = self._reasons_to_leave_out()
        grouping = self._grouping(reasons) if roles.find_group else None
        groups = grouped_by = None
        if grouping is not None:
            groups = group_numbers(grouping.keys[self._labelled])
            grouped_by = self._table.names[grouping.position]
            self._note_groups(grouping.position, groups)
            if self._is_free(grouping.position):
                reasons = dict(sorted(({grouping.position: left_out.IDENTIFIER} | reasons).items()))
        by_name = {self._table.names[at] or f"column {at + 1}": why for at, why in reasons.items()}
        used = [at for at in self._columns if at not in reasons]
        if not used:
            raise _nothing_left(by_name)

        values = np.empty((rows, len(used)))
        features = []
        for place, at in enumerate(used):
            column = self._columns.pop(at)  # So that its memory goes as the matrix fills.
            feature, values[:, place] = self._reader.feature(column, at, self._labelled)
            features.append(feature)
        id_at = self._positions.id
        ids = self._ids()
        notes = *self._notes, *self._reader.notes.lines()
        return Dataset(
            schema=Schema(tuple(features), self._table.missing_tokens),
            values=values,
            target=self._as_target,
            outcomes=self._outcomes,
            ids=ids,
            groups=groups,
            held_out=self._held_out(roles),
            row_numbers=(np.flatnonzero(self._labelled) + 1).tolist() if skipped else None,
            provenance=Provenance(
                left_out=by_name,
                grouped_by=grouped_by,
                id_column=None if id_at is None else self._table.names[id_at],
                notes=notes,
            ),
        )

    def _held_out(self, roles: Roles) -> HeldOutRows | None:
        if self._scan.is_held_out is None:
            return None
        is_held = self._scan.is_held_out[self._labelled]
        if is_held.all() or not is_held.any():
            rows = "every row" if is_held.any() else "no row with a target"
            raise TableError(f"--holdout takes {rows}. Check its column and value.")
        return HeldOutRows(str(roles.holdout), is_held)

    def _grouping(self, reasons: dict[int, str]) -> Grouping | None:
        positions = self._positions
        names = self._table.names
        if positions.group is None:
            grouping = find_grouping(names, self._scan, self._target, positions, reasons)
        else:
            grouping = Grouping(positions.group, self._scan.keys[positions.group])
        if grouping is None or np.isnan(grouping.keys).any():
            refuse_ids_given_once(names, self._scan, positions)
        return grouping

    def _note_groups(self, at: int, groups: Ints) -> None:
        count = group_count(groups)
        name = self._table.names[at]
        if count < 2:
            raise TableError(
                f"Every row has the same '{name}', so no group could be held out. "
                "Give --group another column."
            )
        note = f"Grouped the rows by '{name}': each of its {count:,} values stayed in one fold."
        if at not in (self._positions.group, self._positions.id):
            note += " --group names another column, and --no-group none."
        self._notes.append(note)

    def _is_free(self, at: int) -> bool:
        """Whether the user gave the column no role that keeps it."""
        positions = self._positions
        return at not in (positions.id, *positions.kept)

    def _reasons_to_leave_out(self) -> dict[int, str]:
        positions = range(len(self._table.names))
        reasons = {at: why for at in positions if (why := self._reason_to_leave_out(at))}
        if all(at in reasons for at in self._columns):
            # With nothing else to go on, x = 1, 2, 3, ... is the feature.
            return {at: why for at, why in reasons.items() if why != left_out.RUNNING_NUMBER}
        return reasons

    def _reason_to_leave_out(self, at: int) -> str | None:
        positions = self._positions
        if at in positions.ignore:
            return left_out.IGNORED
        if at == positions.holdout:
            return "given to --holdout"
        if at in (positions.target, positions.id):
            return None
        if at == positions.group and self._is_free(at):
            return "given to --group"
        if at not in self._columns:
            return left_out.UNNAMED
        if np.isnan(self._columns[at].numbers[self._labelled]).all():
            return left_out.EMPTY
        if at in positions.kept:
            return None
        if self._table.stated(at).is_date:
            return left_out.DATES
        reason = left_out.reason_to_leave_out(self._columns[at], is_first=at == 0)
        if reason is None and at == 0 and self._starts_with_unlabelled_id():
            return left_out.IDENTIFIER
        return reason

    def _starts_with_unlabelled_id(self) -> bool:
        if self._table.has_header or len(self._columns) < 2:
            return False
        first, *others = (column.numbers for column in self._columns.values())
        if not self._target.overflowed:
            others.append(infer_kind(self._target, categorical=False).values)
        else:
            others.append(self._target.numbers)
        return left_out.is_unlabelled_id(first, others)

    def _ids(self) -> list[str] | None:
        """As typed. A row without one gets an id that no other row has."""
        if self._positions.id is None:
            return None
        ids = self._scan.ids
        taken = set(ids)
        gaps = set(filter(self._table.notation(self._positions.id).is_missing, taken))
        rows = np.flatnonzero(self._labelled).tolist()
        if unnamed := sum(ids[row] in gaps for row in rows):
            self._notes.append(unnamed_note(unnamed))
        return [row_name(row + 1, taken) if ids[row] in gaps else ids[row] for row in rows]


def _nothing_left(reasons: dict[str, str]) -> TableError:
    shown = [f"'{name}': {reason}" for name, reason in reasons.items()][:_REASONS_SHOWN]
    return TableError(
        f"No column is left to predict from ({'; '.join(shown)}). "
        "Add one, or keep one with --numeric or --categorical."
    )
