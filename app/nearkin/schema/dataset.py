"""Labelled records: what training takes, and what a kNN model is made of."""

from dataclasses import dataclass, field

from nearkin.arrays import Floats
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
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Records in the order of their source, each with its outcome."""

    schema: Schema
    values: Floats
    target: Target
    outcomes: Floats  # Never NaN.
    ids: list[str] | None = None  # From --id. Rows that share one stay in one fold.
    row_numbers: list[int] | None = None  # Among the file's data rows, if any were skipped.
    provenance: Provenance = field(default_factory=Provenance)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.schema.features

    def id_of(self, row: int) -> str:
        """Its id, or else its number among the file's data rows, from 1."""
        if self.ids:
            return self.ids[row]
        return str(self.row_numbers[row] if self.row_numbers else row + 1)
