"""Splitting rows into folds, stratified and by group."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Ints
from nearkin.training.rows import Rows

NEVER_HELD_OUT = -1
FOLDS = 10
MAX_VALIDATED = 20_000  # Larger tables validate a sample of this many rows, in fewer folds.
MAX_FOLD = 5000

_REPEAT_BELOW = 1000  # Rows. A second shuffle steadies the choice where rows are few.


class FoldPlan(NamedTuple):
    """The rows that each fold holds out, repeat after repeat."""

    folds: list[Ints]
    per_repeat: int

    @property
    def first_repeat(self) -> list[Ints]:
        return self.folds[: self.per_repeat]


def plan_folds(rows: Rows, seed: int) -> FoldPlan:
    random = np.random.default_rng([seed, 1])
    parts = max(FOLDS, len(rows) // MAX_FOLD)
    wanted = FOLDS if len(rows) <= MAX_VALIDATED else round(MAX_VALIDATED * parts / len(rows))
    folds: list[Ints] = []
    repeats = 2 if len(rows) < _REPEAT_BELOW else 1
    for _ in range(repeats):
        fold_of_row = assign_folds(rows, parts, random)
        held = [np.flatnonzero(fold_of_row == fold) for fold in range(parts - wanted, parts)]
        folds += filter(len, held)
    return FoldPlan(folds, len(folds) // repeats)


def assign_folds(rows: Rows, folds: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Groups are shuffled and dealt by class, so each fold has its share."""
    _, first_rows, group_of_row = np.unique(rows.groups, return_index=True, return_inverse=True)
    order = random.permutation(len(first_rows))
    if rows.classes:
        _, first_group, class_of_group, sizes = np.unique(
            rows.outcomes[first_rows], return_index=True, return_inverse=True, return_counts=True
        )
        order = order[sizes[class_of_group[order]] > 1]  # A class of one stays in training.
        order = order[np.argsort(first_group[class_of_group[order]], kind="stable")]
    elif len(first_rows) < 2:
        order = order[:0]
    fold_of_group = np.full(len(first_rows), NEVER_HELD_OUT)
    # From the last fold down, since a large table validates only its last few.
    fold_of_group[order] = folds - 1 - np.arange(len(order)) % folds
    return fold_of_group[group_of_row]
