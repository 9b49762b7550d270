"""A table's columns to features and a target."""

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.errors import TableError
from nearkin.schema.feature import Dataset, Feature, Target, Task
from nearkin.schema.notation import is_number
from nearkin.tables.infer import kinds
from nearkin.tables.infer.column import Categories, Column
from nearkin.tables.infer.roles import Roles, locate
from nearkin.tables.infer.scan import gather
from nearkin.tables.reader import Table

MAX_CATEGORIES = 1000  # In a feature, and classes in a target.


def read_dataset(table: Table, roles: Roles) -> Dataset:
    return _Builder(table, roles).build(roles.task)


class _Builder:
    def __init__(self, table: Table, roles: Roles) -> None:
        self.table = table
        self.positions = locate(table, roles)
        self.gathered = gather(table, self.positions)
        self.target = self.gathered.columns.pop(self.positions.target)
        self.kept: Flags = ~np.isnan(self.target.numbers)
        self.notes = list(table.notes)

    def build(self, task: Task | None) -> Dataset:
        if not self.kept.any():
            raise TableError(f"The target '{self.target.name}' is empty. Fill it in, or name another.")
        if skipped := int((~self.kept).sum()):
            self.notes.append(f"Skipped {skipped:,} row{'s' * (skipped > 1)} without a target.")
        reasons = self._reasons_to_leave_out()
        left_out = {self.table.names[at] or f"column {at + 1}": reasons[at] for at in sorted(reasons)}
        used = [at for at in self.gathered.columns if at not in reasons]
        if not used:
            why = "; ".join(f"'{name}': {reason}" for name, reason in list(left_out.items())[:10])
            raise TableError(
                f"No column is left to predict from ({why}). Add one, or keep one with --numeric or --categorical."
            )

        values = np.empty((int(self.kept.sum()), len(used)))
        features = []
        for index, at in enumerate(used):
            feature, values[:, index] = self._feature(self.gathered.columns.pop(at), at)
            features.append(feature)
        target, outcomes = self._outcomes(task)
        row_numbers = (np.flatnonzero(self.kept) + 1).tolist() if skipped else None
        return Dataset(
            tuple(features),
            values,
            target,
            outcomes,
            ids=self._ids(),
            row_numbers=row_numbers,
            left_out=left_out,
            missing_tokens=self.table.missing,
            notes=tuple(self.notes),
        )

    def _reasons_to_leave_out(self) -> dict[int, str]:
        columns, positions = self.gathered.columns, self.positions
        reasons, wanted = {}, positions.categorical | positions.numeric
        for at in range(len(self.table.names)):
            if at in positions.ignore:
                reasons[at] = "given to --ignore"
            elif at in (positions.target, positions.id):
                continue
            elif at not in columns:
                reasons[at] = "an index, or another column without a name"
            elif np.isnan(columns[at].numbers[self.kept]).all():
                reasons[at] = "empty"
            elif at not in wanted and (why := kinds.reason_to_leave_out(columns[at], at == 0)):
                reasons[at] = why

        if not self.table.has_header and 0 in columns and 0 not in {*reasons, *wanted}:
            others = [column.numbers for at, column in columns.items() if at]
            if not kinds.is_numeric(self.target) and not self.target.overflowed:
                others.append(self.target.categories(np.ones_like(self.kept)).codes)
            if len(columns) > 1 and kinds.is_unlabelled_id(columns[0].numbers, [*others, self.target.numbers]):
                reasons[0] = kinds.IDENTIFIER
        if all(at in reasons for at in columns):
            # With nothing else to go on, x = 1, 2, 3, ... is the feature.
            return {at: why for at, why in reasons.items() if why != kinds.RUNNING_NUMBER}
        return reasons

    def _feature(self, column: Column, at: int) -> tuple[Feature, Floats]:
        if at not in self.positions.categorical:
            if kinds.is_numeric(column):
                return Feature(column.name), column.numbers[self.kept]
            if at in self.positions.numeric or kinds.has_stray_text(column) or kinds.has_units(column):
                raise self._not_a_number(column, "--categorical or --ignore for the column")
            if np.isfinite(column.numbers).any():
                self.notes.append(f"'{column.name}' mixes numbers and words, so it is read as categories.")
        found = self._categories(column, "categories", "Group them, or leave it out with --ignore.")
        return Feature(column.name, found.names), found.codes

    def _outcomes(self, task: Task | None) -> tuple[Target, Floats]:
        column = self.target
        spoiled = not kinds.is_numeric(column) and task != "classification"
        if spoiled and (task or kinds.has_stray_text(column) or kinds.has_units(column)):
            raise self._not_a_number(column, "--task classification")
        if (task or kinds.infer_task(column)) == "regression":
            labels, outcomes = None, column.numbers[self.kept]
        else:
            advice = "Name another target, or pass --task regression if it holds amounts."
            labels, outcomes, _ = self._categories(column, "classes", advice)
        if outcomes.min() == outcomes.max():
            raise TableError(
                f"The target '{column.name}' has only one {'class' if labels else 'value'}, so there is "
                "nothing to predict. Add rows with another, or name another target."
            )
        return Target(column.name, labels), outcomes

    def _categories(self, column: Column, what: str, advice: str) -> Categories:
        found = None if column.overflowed else column.categories(self.kept)
        if found is None or len(found.names) > MAX_CATEGORIES:
            raise TableError(f"'{column.name}' has more {what} than the limit of {MAX_CATEGORIES:,}. {advice}")
        if found.merged:
            self.notes.append(f"In '{column.name}', spellings that differ only in case or spacing were merged.")
        if any(name.endswith(".") and name[:-1] in found.names for name in found.names):
            self.notes.append(
                f"In '{column.name}', some {what} differ only by a full stop at the end, and were kept apart."
            )
        return found

    def _not_a_number(self, column: Column, option: str) -> TableError:
        row, cell = column.first_unreadable()
        if is_number(cell):
            advice = ""
        elif kinds.has_units(column):
            advice = f" Remove the unit or symbol from the column's cells, or pass {option}."
        elif row == 0 and not self.table.has_header:
            advice = f" If that {self.table.unit} names the columns, leave out --no-header."
        else:
            advice = (
                " Correct it, or remove the row if it holds units or totals. "
                f"Otherwise pass --missing with the text that means not measured, or {option}."
            )
        place = self.gathered.place(row, column.name)
        return TableError(f"{place}: the value {column.rules.complaint(cell)}.{advice}")

    def _ids(self) -> list[str] | None:
        if self.positions.id is None:
            return None
        ids, is_missing = self.gathered.ids, self.table.rules(self.positions.id).is_missing
        taken = set(ids)
        blanks = {text for text in taken if is_missing(text)}
        for row in (row for row, text in enumerate(ids) if text in blanks):
            ids[row] = f"row {row + 1}"
            while ids[row] in taken:
                ids[row] += "*"
        return [ids[row] for row in np.flatnonzero(self.kept).tolist()]
