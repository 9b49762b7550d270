"""Which of a file's rows a model already has."""

from collections import defaultdict
from itertools import compress

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.errors import TableError, listing
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset, numbered
from nearkin.schema.ids import as_stored, is_row_name
from nearkin.training.copies import matched, record_hashes, training_records
from nearkin.training.rows import Hashes, mix

_FEWEST_REPEATS = 10


def find_repeats(dataset: Dataset, values: Floats, outcomes: Floats, ids: list[str]) -> Flags:
    """A row with an id repeats an equal row of that id. One without goes by its values alone."""
    known = record_hashes(dataset.values, dataset.outcomes)
    new = record_hashes(values, outcomes)
    has_id = np.array([bool(each) for each in ids])
    is_repeat = np.zeros(len(new), bool)
    if dataset.ids:
        by_id = mix(numbered(map(spelling_key, [*dataset.ids, *ids])).astype(np.uint64))
        of_known, of_new = np.split(by_id, [len(known)])
        is_repeat = matched(new + of_new, known + of_known)
    if not has_id.all():
        is_repeat[~has_id] = _anonymous_repeats(dataset, new[~has_id], known)
    return is_repeat


def ids_for_unnamed(
    dataset: Dataset, values: Floats, outcomes: Floats, ids: list[str]
) -> dict[int, str]:
    """By row of the model that came without an id: the one that these rows now give it."""
    is_unnamed = np.array(list(map(is_row_name, dataset.ids or ())), bool)
    if not is_unnamed.any():
        return {}
    has_id = np.array([bool(each) for each in ids])
    rows = np.flatnonzero(has_id & ~find_repeats(dataset, values, outcomes, ids))
    unnamed = dataset.take(is_unnamed)
    known = record_hashes(unnamed.values, unnamed.outcomes)
    new = record_hashes(values[rows], outcomes[rows])
    waiting = defaultdict(list)
    for row, key in zip(np.flatnonzero(is_unnamed).tolist(), known.tolist(), strict=True):
        waiting[key].append(row)
    found = {}
    for at in np.flatnonzero(_anonymous_repeats(unnamed, new, known)):
        if equal := waiting[int(new[at])]:
            found[equal.pop(0)] = ids[rows[at]]
    return found


def with_zeros_restored(
    dataset: Dataset, values: Floats, outcomes: Floats, ids: list[str], *, force: bool
) -> list[str]:
    """`547` is the model's `000547` if such rows repeat the model's. Else it may be a stranger."""
    restored = as_stored(ids, dataset.ids or ())
    is_changed = np.array([one != other for one, other in zip(ids, restored, strict=True)])
    if not is_changed.any():
        return ids
    repeats = int(find_repeats(dataset, values, outcomes, restored)[is_changed].sum())
    changed_ids = set(compress(restored, is_changed))
    their_rows = sum(each in changed_ids for each in dataset.ids or ())
    if repeats > their_rows / 2:
        return restored
    if force:
        return ids
    raise TableError(
        "Some ids differ from the model's only in their zeros, as 547 does from 000547. If they "
        "are the same subjects, write them as in training, and else pass --force. "
        "Nothing was changed."
    )


def refuse_renamed(dataset: Dataset, values: Floats, outcomes: Floats) -> None:
    """For rows that would be added. Under a second id, a patient would outlive their erasure."""
    if equal := _many_equal(dataset, values, outcomes, np.ones(values.shape[1], bool)):
        raise TableError(
            f"{equal:,} rows equal records of the model, but have other ids. Give them the ids "
            "that they had, or pass --force if they are other subjects. Nothing was changed."
        )


def refuse_recoded(dataset: Dataset, values: Floats, outcomes: Floats) -> None:
    """For rows that would be added, as when an export has `Female` where training had `f`."""
    has_categories = np.array([bool(feature.categories) for feature in dataset.features])
    is_recoded = has_categories & (values == UNSEEN).any(axis=0)
    if is_recoded.any() and (equal := _many_equal(dataset, values, outcomes, ~is_recoded)):
        names = listing(compress(dataset.schema.names, is_recoded))
        raise TableError(
            f"{equal:,} rows equal records of the model, but for new categories in {names}. Spell "
            "those as in training, or pass --force if the rows are new. Nothing was changed."
        )


def _many_equal(dataset: Dataset, values: Floats, outcomes: Floats, compared: Flags) -> int:
    """How many rows repeat the model's in the `compared` features, or 0 if those are few."""
    if len(values) < _FEWEST_REPEATS or not compared.any():
        return 0
    new = record_hashes(values[:, compared], outcomes)
    known = dataset.values[:, compared]
    equal = int(training_records(new, known, dataset.outcomes, dataset.target.classes).sum())
    half = min(len(new), len(dataset)) / 2
    return equal if equal >= max(_FEWEST_REPEATS, half) else 0


def _anonymous_repeats(dataset: Dataset, new: Hashes, known: Hashes) -> Flags:
    """In a table of a few categories, new cases equal old ones, and must still be added.

    So equal rows are repeats if they make up the whole of an earlier file, or are too many for
    chance.
    """
    is_repeat = np.zeros(len(new), bool)
    additions = np.zeros(len(known)) if dataset.additions is None else dataset.additions
    for addition in np.unique(additions):
        earlier = known[additions == addition]
        left = np.flatnonzero(~is_repeat)
        found = matched(new[left], earlier)
        if found.sum() == len(earlier):
            is_repeat[left[found]] = True
    left = np.flatnonzero(~is_repeat)
    classes = dataset.target.classes
    if len(left):
        are_too_many = training_records(new[left], dataset.values, dataset.outcomes, classes)
        is_repeat[left] = are_too_many & matched(new[left], known)
    return is_repeat
