"""Splitting rows into folds, stratified and by group."""

import numpy as np

from nearkin.arrays import Ints
from nearkin.training.rows import Rows

NEVER_HELD_OUT = -1
MAX_VALIDATED = 20_000  # Larger tables validate a sample of this many rows, in fewer folds.
MAX_FOLD = 10_000

_FEW_ROWS = 1000  # Below this, a fold can spare fewer of them.
_FOLDS, _FOLDS_IF_FEW = 5, 10


def plan_folds(rows: Rows, seed: int) -> list[Ints]:
    """The rows that each fold holds out."""
    parts = _FOLDS_IF_FEW if len(rows) < _FEW_ROWS else max(_FOLDS, len(rows) // MAX_FOLD)
    wanted = min(parts, round(MAX_VALIDATED * parts / len(rows)))
    fold_of_row = assign_folds(rows, parts, np.random.default_rng([seed, 1]))
    held = [np.flatnonzero(fold_of_row == fold) for fold in range(parts - wanted, parts)]
    return list(filter(len, held))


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
