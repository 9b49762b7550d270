"""Labelled rows in an order that depends on their content alone, and their split into folds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats, Ints

NEVER_HELD_OUT = -1


@dataclass(frozen=True)
class Rows:
    values: Floats
    outcomes: Floats
    classes: int  # 0 for regression.
    levels: Ints  # By feature: its number of categories, or 0.
    feature_order: Ints
    groups: Ints  # Rows of one group are never on both sides of a split.

    def __len__(self) -> int:
        return len(self.outcomes)

    def take(self, rows: NDArray[np.bool_] | Ints) -> "Rows":
        return replace(self, values=self.values[rows], outcomes=self.outcomes[rows], groups=self.groups[rows])

    def sample(self, size: int, seed: int) -> "Rows":
        if len(self) <= size:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), size, replace=False)))


def arrange(values: Floats, outcomes: Floats, classes: int, levels: Ints, ids: list[str] | None = None) -> Rows:
    """Sort by content, so that the order of rows and columns and the spelling of labels decide nothing."""
    row_keys = np.zeros(len(values), np.uint64)
    feature_keys = np.zeros(values.shape[1], np.uint64)
    for at, column in enumerate(values.T):
        cell_keys = _scramble(np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64))
        feature_keys[at] = cell_keys.sum()
        if (cell_keys != cell_keys[0]).any():  # A constant column must have no effect, even on the folds.
            row_keys += _scramble(cell_keys + feature_keys[at])
    outcome_keys = outcomes.view(np.uint64)
    if classes:
        class_keys = np.zeros(classes, np.uint64)
        np.add.at(class_keys, outcomes.astype(int), row_keys)
        outcome_keys = class_keys[outcomes.astype(int)]
    order = np.argsort(_scramble(row_keys + outcome_keys), kind="stable")
    groups = np.arange(len(order))
    if ids is not None:
        first: dict[str, int] = {}
        groups = np.array([first.setdefault(ids[row], at) for at, row in enumerate(order.tolist())])
    return Rows(values[order], outcomes[order], classes, levels, np.argsort(feature_keys, kind="stable"), groups)


def deal(rows: Rows, folds: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Groups are shuffled and dealt class by class, so every fold has its share of each."""
    _, leaders, group_of_row = np.unique(rows.groups, return_index=True, return_inverse=True)
    order = random.permutation(len(leaders))
    if rows.classes:
        outcomes = rows.outcomes[leaders]
        _, first, label, sizes = np.unique(outcomes, return_index=True, return_inverse=True, return_counts=True)
        order = order[sizes[label[order]] > 1]  # A class of one stays in training.
        order = order[np.argsort(first[label[order]], kind="stable")]
    elif len(leaders) < 2:
        order = order[:0]
    fold_of_group = np.full(len(leaders), NEVER_HELD_OUT)
    # From the last fold down, so that fold 0 is the smallest and stays empty when rows are very few.
    fold_of_group[order] = folds - 1 - np.arange(len(order)) % folds
    return fold_of_group[group_of_row]


def _scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return keys ^ (keys >> np.uint64(32))
