"""A model's records with new ones after them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, cast

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.errors import counted, listing
from nearkin.groups import if_repeated
from nearkin.schema.categorical import UNSEEN, Categorical
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset, numbered
from nearkin.schema.ids import row_name, unnamed_note
from nearkin.schema.lost_digits import DigitRestorer
from nearkin.schema.notation import Notation
from nearkin.tables.infer.subjects import are_given_once, cell_keys, given_once_error, group_numbers
from nearkin.training.copies import joined_groups
from nearkin.updating.categories import extended, with_codes_of, with_unseen_pooled
from nearkin.updating.new_rows import NewRows
from nearkin.updating.repeats import (
    find_repeats,
    ids_for_unnamed,
    refuse_recoded,
    refuse_renamed,
    with_zeros_restored,
)
from nearkin.updating.returning import with_returning_joined


class Addition(NamedTuple):
    """The records afterwards, how many are new, and what the user should know."""

    dataset: Dataset
    rows: int
    named: int  # Earlier rows that now have an id.
    notes: list[str]


def add_rows(
    dataset: Dataset, new: NewRows, erased_ids: Collection[str], *, force: bool
) -> Addition:
    """Rows of `erased_ids` stay out, or a fresh export would bring an erased patient back."""
    restorer = DigitRestorer(dataset.values, dataset.outcomes)
    pooled = with_unseen_pooled(dataset.schema, new.values)
    values, outcomes = restorer.restore(pooled, new.outcomes)  # To compare, not to store.
    if not force:
        _refuse_ids_given_once(new)
    new = new._replace(ids=with_zeros_restored(dataset, values, outcomes, new.ids, force=force))
    named = ids_for_unnamed(dataset, values, outcomes, new.ids)
    dataset = _with_ids(dataset, named)
    erased = set(map(spelling_key, erased_ids))
    is_erased = np.array([bool(each) and spelling_key(each) in erased for each in new.ids])
    is_repeat = find_repeats(dataset, values, outcomes, new.ids) & ~is_erased
    is_added = ~is_repeat & ~is_erased
    if not force:
        refuse_recoded(dataset, values[is_added], outcomes[is_added])
        has_id = is_added & np.array(list(map(bool, new.ids)))
        refuse_renamed(dataset, values[has_id], outcomes[has_id])
    notes = list(new.notes)
    if is_repeat.any():
        notes.append(f"Skipped {counted(int(is_repeat.sum()), 'row')} that the model already has.")
    if named:
        notes.append(f"Stored the ids of {counted(len(named), 'row')} that had come without.")
    if is_erased.any():
        notes.append(f"Skipped {counted(int(is_erased.sum()), 'row')} of an id to forget.")
    if is_added.any():
        dataset, about_added = _appended(dataset, new, is_added)
        notes += about_added
    return Addition(dataset, int(is_added.sum()), len(named), notes)


def _appended(dataset: Dataset, new: NewRows, is_added: Flags) -> tuple[Dataset, list[str]]:
    """The records with those rows after them, and notes on the rows."""
    notes = []
    new_categories = _new_categories(new, is_added)
    dataset, values = _with_new_categories(dataset, new.values[is_added], new_categories)
    count = int(is_added.sum())
    numbers = max(dataset.numbers.max(), dataset.highest_number) + 1 + np.arange(count)
    new_ids = list(compress(new.ids, is_added))
    if dataset.ids and (unnamed := new_ids.count("")):
        notes.append(unnamed_note(unnamed))
    known = set(map(spelling_key, dataset.ids or ()))
    if visits := sum(spelling_key(each) in known for each in new_ids):
        notes.append(f"Took {counted(visits, 'row')} with a known id and other values for visits.")
    if new_categories:
        names = listing(dataset.schema.names[at] for at in sorted(new_categories))
        notes.append(f"There are new categories in {names}.")
    additions = np.zeros(len(dataset), np.int64) if dataset.additions is None else dataset.additions
    provenance = replace(
        dataset.provenance,
        public=False,  # Whatever the model began with.
        id_column=dataset.provenance.id_column or new.id_column,
    )
    joined = replace(
        dataset,
        values=np.concatenate([dataset.values, values]),
        outcomes=np.concatenate([dataset.outcomes, new.outcomes[is_added]]),
        ids=dataset.ids and _joined_ids(dataset.ids, new_ids, numbers),
        additions=np.append(additions, np.full(count, additions.max() + 1)),
        row_numbers=np.append(dataset.numbers, numbers).tolist(),
        provenance=provenance,
    )
    groups = _groups(dataset, joined, new.subject_column, new.subjects[is_added])
    return replace(joined, groups=groups), notes


def _refuse_ids_given_once(new: NewRows) -> None:
    by_column = {new.id_column: cell_keys(new.ids, Notation()), new.subject_column: new.subjects}
    for column, keys in by_column.items():
        if column is not None and are_given_once(keys):
            raise given_once_error(column, keys, "--force")


def _with_ids(dataset: Dataset, named: dict[int, str]) -> Dataset:
    if not (named and dataset.ids):
        return dataset
    ids = [named.get(row, each) for row, each in enumerate(dataset.ids)]
    groups = joined_groups(dataset.groups, numbered(map(spelling_key, ids)))
    return replace(dataset, ids=ids, groups=if_repeated(groups))


def _new_categories(new: NewRows, is_added: Flags) -> dict[int, list[str]]:
    """Of the added rows alone."""
    found = {
        at: list(compress(names, is_added[new.values[:, at] == UNSEEN]))
        for at, names in new.new_categories.items()
    }
    return {at: names for at, names in found.items() if names}


def _with_new_categories(
    dataset: Dataset, values: Floats, new_categories: dict[int, list[str]]
) -> tuple[Dataset, Floats]:
    """And the new rows' values under its schema."""
    if not new_categories:
        return dataset, values
    features = list(dataset.features)
    old_values = dataset.values.copy()
    new_values = values.copy()
    for at, names in new_categories.items():
        earlier = cast(Categorical, features[at].kind)
        kind = extended(earlier, names, features[at].name)
        features[at] = replace(features[at], kind=kind)
        is_new = new_values[:, at] == UNSEEN
        old_values[:, at] = with_codes_of(kind, earlier, old_values[:, at])
        new_values[~is_new, at] = with_codes_of(kind, earlier, new_values[~is_new, at])
        new_values[is_new, at] = kind.parse_column(names, Notation())
    schema = replace(dataset.schema, features=tuple(features))
    return replace(dataset, schema=schema, values=old_values), new_values


def _joined_ids(old: list[str], new: list[str], numbers: Ints) -> list[str]:
    taken = {*old, *new}
    rows = zip(new, numbers.tolist(), strict=True)
    return old + [given or row_name(number, taken) for given, number in rows]


def _groups(old: Dataset, joined: Dataset, column: str | None, subjects: Floats) -> Ints | None:
    by_id = joined.ids is not None and column in (None, joined.provenance.id_column)
    if by_id or column is None:
        groups = numbered(map(spelling_key, joined.ids or ()))
    else:
        old_groups = np.arange(len(old)) if old.groups is None else old.groups
        groups = with_returning_joined(joined.values, old_groups, group_numbers(subjects))
    return if_repeated(groups)
