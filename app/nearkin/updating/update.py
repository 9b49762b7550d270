"""One update of a model's file, from start to end."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags
from nearkin.artifact.storage import FORMAT_VERSION, Opened
from nearkin.artifact.versions import Replacement, Versions
from nearkin.errors import counted
from nearkin.parallel import Workers
from nearkin.schema.dataset import Dataset
from nearkin.schema.frames import DataFrame
from nearkin.tables.reader import ReadOptions
from nearkin.training.progress import Progress, no_progress
from nearkin.updating.addition import add_rows
from nearkin.updating.erasure import erase_rows, perhaps_renamed, rows_of, unknown_id, was_dropped
from nearkin.updating.new_rows import read_new_rows
from nearkin.updating.refit import refit, refit_after_erasure


@dataclass(frozen=True, kw_only=True)
class Update:
    """What to change. With nothing to add or to forget, a model is only brought up to date."""

    add: Path | DataFrame | None = None
    forget: tuple[str, ...] = ()
    id_column: str | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)
    extrapolate: bool = False
    force: bool = False


class Updated(NamedTuple):
    """`replacement` is None if the model's file is as it was."""

    replacement: Replacement | None
    notes: list[str]


def update_model(
    path: Path, update: Update, workers: Workers, progress: Progress = no_progress
) -> Updated:
    versions = Versions(path)
    # From reading to writing, so that a second update starts from this one's result.
    with versions.locked(lambda: progress("Waiting for another change to this model", 0)):
        current = versions.current()
        fitted = current.fitted
        dataset = fitted.dataset
        notes: list[str] = []
        added = named = 0
        _check_ids(dataset, update, versions)
        if update.add is not None:
            new = read_new_rows(
                fitted,
                update.add,
                update.read_options,
                id_column=update.id_column,
                extrapolate=update.extrapolate,
            )
            if dataset.ids is None:
                dataset = _past_kept_numbers(dataset, versions)
            dataset, added, named, notes = add_rows(dataset, new, update.forget, force=update.force)
            notes.append(f"Added {counted(added, 'row')}.")
        is_erased = _rows_of_any(dataset, update.forget)
        if update.forget:
            notes.append(f"Erased {counted(int(is_erased.sum()), 'row')}.")
            dataset = erase_rows(dataset, is_erased)

        is_old = current.format_version < FORMAT_VERSION
        is_changed = added or named or is_erased.any() or is_old
        fit = refit_after_erasure if is_erased.any() else refit
        refitted = fit(fitted, dataset, workers, progress) if is_changed else None
        # An erasure alone is owed to the patient, whatever it does to the scores.
        if refitted and not update.force and (added or not update.forget):
            versions.check_replacement(current, refitted)
        if update.forget:
            # First, so that after a kill the same command still finds the id, and finishes.
            notes.append(f"Deleted {counted(versions.delete_kept(), 'kept version')}.")
        if refitted is None:
            return Updated(None, notes)
        notes += _changes_of_method(current)
        return Updated(versions.replace(current, refitted, keep=not update.forget), notes)


def _check_ids(dataset: Dataset, update: Update, versions: Versions) -> None:
    """An id is also known if only a kept version has its rows."""
    found = rows_of(dataset, update.forget)
    absent = {at for at, rows in enumerate(found) if not rows.any()}
    unknown = set(absent)
    for kept in versions.opened_kept() if absent and dataset.ids else ():
        earlier = kept.fitted.dataset
        if earlier.ids is None:  # Row numbers mean nothing from one training to the next.
            continue
        in_kept = rows_of(earlier, update.forget)
        for at in (at for at in absent if in_kept[at].any()):
            if not (update.force or was_dropped(in_kept[at], earlier, dataset)):
                raise perhaps_renamed()
            unknown.discard(at)
    if unknown:
        raise unknown_id(dataset, min(unknown), len(update.forget))


def _past_kept_numbers(dataset: Dataset, versions: Versions) -> Dataset:
    """So that the numbers of rows that a rollback took away go to no new row."""
    highest = [int(kept.fitted.dataset.numbers.max()) for kept in versions.opened_kept()]
    return replace(dataset, highest_number=max([dataset.highest_number, *highest]))


def _rows_of_any(dataset: Dataset, ids: Sequence[str]) -> Flags:
    return reduce(np.logical_or, rows_of(dataset, ids), np.zeros(len(dataset), bool))


def _changes_of_method(earlier: Opened) -> list[str]:
    notes = []
    if earlier.format_version < FORMAT_VERSION:
        notes.append(f"Brought the model from format {earlier.format_version} to {FORMAT_VERSION}.")
    holdout = earlier.fitted.validation.holdout
    if holdout and holdout.held_out:
        notes.append(
            f"The earlier scores were for {holdout.held_out}. The model does not hold that "
            "column, so the new ones are from cross-validation."
        )
    return notes
