"""Labelled records: what training takes, and what a kNN model is made of."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.schema.feature import Feature, Target
from nearkin.schema.records import Schema

LIKELY_LEAK = "Likely leak:"  # How such a note begins.


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where the records came from. The same data under another name or date is the same model."""

    source: str = ""
    credit: str = ""
    public: bool = False  # Only the bundled data sets are.
    trained: str = ""  # The date, once there is a model.
    left_out: dict[str, str] = field(default_factory=dict)  # By column name: why.
    grouped_by: str | None = None  # The column that told subjects apart.
    id_column: str | None = None  # Format 1 kept the ids without it.
    notes: tuple[str, ...] = ()

    @property
    def leaks(self) -> list[str]:
        return [note for note in self.notes if note.startswith(LIKELY_LEAK)]


class HeldOutRows(NamedTuple):
    """A site or period to validate on."""

    rule: str
    is_held: Flags


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Records in the order of their source, each with its outcome."""

    schema: Schema
    values: Floats
    target: Target
    outcomes: Floats  # Never NaN.
    ids: list[str] | None = None  # From --id. Rows that share one stay in one fold.
    groups: Ints | None = None  # Rows with one number are of one subject, whom it does not name.
    held_out: HeldOutRows | None = None  # Only training needs these, so no file holds them.
    additions: Ints | None = None  # By row: which update added it, or 0. None before the first.
    row_numbers: list[int] | None = None  # Among the file's data rows, if any were skipped.
    highest_number: int = 0  # That an erased row had. No later row may get it.
    provenance: Provenance = field(default_factory=Provenance)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.schema.features

    @property
    def other_columns(self) -> list[str]:
        """Those of the training table that are no features."""
        about = self.provenance
        names = about.id_column, about.grouped_by, *about.left_out, self.target.name
        return list(filter(None, names))

    @property
    def id_groups(self) -> Ints | None:
        """By row, a number that it shares with the rows of its id."""
        if self.ids is None:
            return None
        return numbered(self.ids)

    def take(self, rows: Flags) -> "Dataset":
        return replace(
            self,
            values=self.values[rows],
            outcomes=self.outcomes[rows],
            ids=self.ids and list(compress(self.ids, rows)),
            groups=None if self.groups is None else self.groups[rows],
            held_out=None,
            additions=None if self.additions is None else self.additions[rows],
            row_numbers=self.numbers[rows].tolist(),
        )

    @property
    def numbers(self) -> Ints:
        """By row: its number among the file's data rows, from 1. Added rows count on."""
        return np.array(self.row_numbers) if self.row_numbers else np.arange(1, len(self) + 1)

    def id_of(self, row: int) -> str:
        """Its id, or else its number among the file's data rows, from 1."""
        if self.ids:
            return self.ids[row]
        return str(self.row_numbers[row] if self.row_numbers else row + 1)


def numbered(keys: Iterable[Hashable]) -> Ints:
    """Equal keys get one number, in the order of their first rows."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
