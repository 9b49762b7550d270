"""A model's records without those of some patients."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from nearkin.arrays import Flags
from nearkin.errors import TrainingError
from nearkin.schema.categorical import Categorical
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset
from nearkin.schema.ids import as_stored
from nearkin.training.copies import record_hashes, training_records
from nearkin.updating.categories import pruned, with_codes_of

_ROW = re.compile(r"row (?P<number>[0-9]{1,15})")


def rows_of(dataset: Dataset, ids: Sequence[str]) -> list[Flags]:
    """For each id. As in training, case and spacing do not tell two ids apart."""
    if dataset.ids is None:
        return [_numbered_row(dataset, spelling_key(each)) for each in ids]
    known = np.array(list(map(spelling_key, dataset.ids)), object)
    return [known == spelling_key(each) for each in ids]


def was_dropped(is_theirs: Flags, earlier: Dataset, now: Dataset) -> bool:
    """Whether an id's rows in an `earlier` version are surely gone, and not named otherwise."""
    ids_then = earlier.ids or []
    ids_now = set(now.ids or ())
    are_named_alike = 2 * sum(each in ids_now for each in ids_then) > len(ids_then)
    their_ids = list(compress(ids_then, is_theirs))
    if not are_named_alike or as_stored(their_ids, ids_now) != their_ids:
        return False
    theirs = record_hashes(earlier.values[is_theirs], earlier.outcomes[is_theirs])
    return not training_records(theirs, now.values, now.outcomes, now.target.classes).any()


def perhaps_renamed() -> TrainingError:
    return TrainingError(
        "Only a kept version has that id, and the model may hold its rows under another, so "
        "nothing was changed. Give the id that /neighbors shows now. If the rows are gone, "
        "--force deletes the kept versions."
    )


def unknown_id(dataset: Dataset, position: int, count: int) -> TrainingError:
    """The id is not repeated, since messages end up in logs."""
    which = "that id" if count == 1 else f"id {position + 1} of the {count} to forget"
    advice = "Give it as /neighbors shows it, with any leading zeros."
    if dataset.ids is None:
        advice = (
            "The model was trained without --id, so name each record by the number that "
            "/neighbors shows, as in --forget 'row 17'. Or train again without the patient."
        )
    return TrainingError(f"No record has {which}, so nothing was changed. {advice}")


def erase_rows(dataset: Dataset, is_erased: Flags) -> Dataset:
    highest_number = int(dataset.numbers[is_erased].max(initial=dataset.highest_number))
    kept = replace(dataset.take(~is_erased), highest_number=highest_number)
    if len(np.unique(kept.outcomes)) < 2:
        raise TrainingError(
            "That would leave one outcome or none, and so no model. Nothing was changed. "
            "To erase those records, delete the model's file and its folder of versions."
        )
    features = list(kept.features)
    for at, feature in enumerate(features):
        if isinstance(feature.kind, Categorical) and feature.kind.name == "categorical":
            kind = pruned(feature.kind, kept.values[:, at], dataset.values[is_erased, at])
            kept.values[:, at] = with_codes_of(kind, feature.kind, kept.values[:, at])
            features[at] = replace(feature, kind=kind)
    kept = replace(kept, schema=replace(kept.schema, features=tuple(features)))
    classes = kept.target.kind
    if not isinstance(classes, Categorical):
        return kept
    left = pruned(classes, kept.outcomes, dataset.outcomes[is_erased])
    target = replace(kept.target, labels=left.categories, aliases=left.aliases)
    return replace(kept, target=target, outcomes=with_codes_of(left, classes, kept.outcomes))


def _numbered_row(dataset: Dataset, key: str) -> Flags:
    """A bare number may be an id of the table's own, and would erase someone else."""
    found = _ROW.fullmatch(key)
    if found is None:
        return np.zeros(len(dataset), bool)
    is_row: Flags = dataset.numbers == int(found["number"])
    return is_row
