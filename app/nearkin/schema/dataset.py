"""Labelled records: what training takes, and what a kNN model is made of."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.schema.feature import Feature, Target
from nearkin.schema.records import Schema


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where the records came from. The same data under another name or date is the same model."""

    source: str = ""
    credit: str = ""
    public: bool = False  # Only the bundled data sets are.
    trained: str = ""  # The date, once there is a model.
    left_out: dict[str, str] = field(default_factory=dict)  # By column name: why.
    grouped_by: str | None = None  # The column that told subjects apart.
    notes: tuple[str, ...] = ()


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
    # Rows with one number are of one subject. Only training needs them, so no file holds them.
    groups: Ints | None = None
    held_out: HeldOutRows | None = None  # Nor these.
    row_numbers: list[int] | None = None  # Among the file's data rows, if any were skipped.
    provenance: Provenance = field(default_factory=Provenance)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.schema.features

    @property
    def id_groups(self) -> Ints | None:
        """By row, a number that it shares with the rows of its id."""
        if self.ids is None:
            return None
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(each, len(numbers)) for each in self.ids])

    def take(self, rows: Flags) -> "Dataset":
        return replace(
            self,
            values=self.values[rows],
            outcomes=self.outcomes[rows],
            ids=self.ids and list(compress(self.ids, rows)),
            groups=None if self.groups is None else self.groups[rows],
            held_out=None,
            row_numbers=None,
        )

    def id_of(self, row: int) -> str:
        """Its id, or else its number among the file's data rows, from 1."""
        if self.ids:
            return self.ids[row]
        return str(self.row_numbers[row] if self.row_numbers else row + 1)
