"""A model's records without those of some patients."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nearkin.arrays import Flags
from nearkin.errors import TrainingError
from nearkin.schema.categorical import Categorical
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset
from nearkin.tables.infer import left_out
from nearkin.updating.categories import pruned, with_codes_of

_ROW = re.compile(r"(?P<word>row )?(?P<number>[0-9]{1,15})")


def rows_of(dataset: Dataset, ids: Sequence[str]) -> list[Flags]:
    """For each id. As in training, case and spacing do not tell two ids apart."""
    keys = list(map(spelling_key, ids))
    if dataset.ids is None:
        return [_numbered_row(dataset, key) for key in keys]
    known = np.array(list(map(spelling_key, dataset.ids)), object)
    return [known == key for key in keys]


def unknown_id(dataset: Dataset, position: int, count: int) -> TrainingError:
    """The id is not repeated, since messages end up in logs."""
    which = "that id" if count == 1 else f"id {position + 1} of the {count} to forget"
    advice = "Give it as /neighbors shows it."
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
    """If the table had ids of its own, a bare number may be one, and would erase someone else."""
    provenance = dataset.provenance
    reasons = {left_out.IDENTIFIER, left_out.RUNNING_NUMBER, left_out.IGNORED}
    had_ids = provenance.grouped_by or reasons & set(provenance.left_out.values())
    found = _ROW.fullmatch(key)
    if found is None or (had_ids and not found["word"]):
        return np.zeros(len(dataset), bool)
    is_row: Flags = dataset.numbers == int(found["number"])
    return is_row
