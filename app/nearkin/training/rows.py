"""Labelled rows in an order that depends on their content alone."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Flags, Floats, Ints
from nearkin.errors import TrainingError
from nearkin.training.outcome_scale import OutcomeScale

Hashes = NDArray[np.uint64]

_LARGEST_OUTCOME = 1e60  # Its fourth power must not overflow.


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Training data as plain arrays."""

    values: Floats
    outcomes: Floats
    classes: int  # 0 for regression.
    levels: Ints  # By feature: its number of categories, or 0.
    feature_order: Ints
    groups: Ints  # Rows of one group are never on both sides of a split.
    outcome_scale: OutcomeScale = field(default_factory=OutcomeScale)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def class_of_row(self) -> Ints:
        """For regression, all rows are of one class."""
        return self.outcomes.astype(np.int64) if self.classes else np.zeros(len(self), np.int64)

    def take(self, rows: Flags | Ints) -> "Rows":
        return replace(
            self, values=self.values[rows], outcomes=self.outcomes[rows], groups=self.groups[rows]
        )

    def without(self, rows: Ints) -> "Rows":
        return self.take(np.delete(np.arange(len(self)), rows))

    def sample(self, size: int, seed: int) -> "Rows":
        """At most `size` rows, still in order."""
        if len(self) <= size:
            return self
        chosen = np.random.default_rng(seed).choice(len(self), size, replace=False)
        return self.take(np.sort(chosen))


def canonical_order(
    values: Floats, outcomes: Floats, *, classes: int, levels: Ints, groups: Ints | None = None
) -> Rows:
    """Sort by hashes, which ignore the order of rows and columns and the labels' spelling."""
    if np.abs(outcomes).max() > _LARGEST_OUTCOME:
        raise TrainingError(
            f"The target has values beyond the limit of {_LARGEST_OUTCOME:g}. Rescale it."
        )
    row_hashes, feature_hashes = _content_hashes(values)
    outcome_hashes = outcomes.view(np.uint64)
    if classes:
        class_hashes = np.zeros(classes, np.uint64)
        np.add.at(class_hashes, outcomes.astype(int), row_hashes)
        outcome_hashes = class_hashes[outcomes.astype(int)]
    order = np.argsort(mix(row_hashes + outcome_hashes), kind="stable")
    numbered = np.arange(len(order))
    if groups is not None:  # Each takes the position of its first row.
        _, first_rows, group_of_row = np.unique(
            groups[order], return_index=True, return_inverse=True
        )
        numbered = first_rows[group_of_row]
    return Rows(
        values=values[order],
        outcomes=outcomes[order],
        classes=classes,
        levels=levels,
        feature_order=np.argsort(feature_hashes, kind="stable"),
        groups=numbered,
        outcome_scale=OutcomeScale() if classes else OutcomeScale.fit(outcomes[order]),
    )


def _content_hashes(values: Floats) -> tuple[Hashes, Hashes]:
    """Of each row and of each column. They are sums, which no order changes."""
    row_hashes = np.zeros(len(values), np.uint64)
    feature_hashes = np.zeros(values.shape[1], np.uint64)
    for at, column in enumerate(values.T):
        cell_hashes = value_hashes(column)
        feature_hashes[at] = cell_hashes.sum()
        if (cell_hashes != cell_hashes[0]).any():  # A constant must not even change the folds.
            row_hashes += mix(cell_hashes + feature_hashes[at])
    return row_hashes, feature_hashes


def value_hashes(values: Floats) -> Hashes:
    one_form = np.where(np.isnan(values), np.inf, values + 0.0)  # Of NaN, and of zero.
    return mix(one_form.view(np.uint64))


def mix(keys: Hashes) -> Hashes:
    keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return keys ^ (keys >> np.uint64(32))
