"""Which of a file's rows a model already has."""

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset, numbered
from nearkin.training.copies import record_hashes, training_records
from nearkin.training.rows import Hashes, mix


def find_repeats(dataset: Dataset, values: Floats, outcomes: Floats, ids: list[str]) -> Flags:
    """A row with an id repeats an equal row of that id. One without goes by its values alone."""
    known = record_hashes(dataset.values, dataset.outcomes)
    new = record_hashes(values, outcomes)
    has_id = np.array([bool(each) for each in ids])
    is_repeat = np.zeros(len(new), bool)
    if dataset.ids:
        by_id = mix(numbered(map(spelling_key, [*dataset.ids, *ids])).astype(np.uint64))
        is_repeat = _matched(new + by_id[len(known) :], known + by_id[: len(known)])
    if not has_id.all():
        is_repeat[~has_id] = _anonymous_repeats(dataset, new[~has_id], known)
    return is_repeat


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
        found = _matched(new[left], earlier)
        if found.sum() == len(earlier):
            is_repeat[left[found]] = True
    left = np.flatnonzero(~is_repeat)
    classes = dataset.target.classes
    if len(left):
        is_repeat[left] = training_records(new[left], dataset.values, dataset.outcomes, classes)
    return is_repeat


def _matched(new: Hashes, known: Hashes) -> Flags:
    """Each known row matches one new row at most."""
    order = np.argsort(new, kind="stable")
    ordered = new[order]
    known = np.sort(known)
    earlier_equals = np.arange(len(new)) - ordered.searchsorted(ordered)
    available = known.searchsorted(ordered, "right") - known.searchsorted(ordered)
    is_matched = np.empty(len(new), bool)
    is_matched[order] = earlier_equals < available
    return is_matched
