"""Choosing the column whose rows stay together in validation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats
from nearkin.tables.infer import left_out
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.kinds import are_whole
from nearkin.tables.infer.roles import Positions
from nearkin.tables.infer.scan import TableScan
from nearkin.tables.infer.subjects import (
    FEWEST_NAMED_SUBJECTS,
    FEWEST_SUBJECTS,
    are_given_once,
    given_once_error,
    lists_subjects,
    names_a_subject,
)

_MOSTLY_DISTINCT = 0.9


class Grouping(NamedTuple):
    """A column, and a key by row that its subject's rows share."""

    position: int
    keys: Floats


def find_grouping(
    names: list[str],
    scan: TableScan,
    target: ColumnScan,
    positions: Positions,
    reasons: dict[int, str],
) -> Grouping | None:
    """By its name, else as an identifier that repeats, else by how its rows are laid out.

    `reasons` are why columns are left out. One that the user made a feature is never taken.
    """
    spoken_for = {positions.target, *positions.kept}
    named = [
        Grouping(at, scan.keys[at])
        for at in _named_like_subjects(names, scan, positions)
        if _repeats(scan.keys[at], FEWEST_NAMED_SUBJECTS)
    ]
    if named:
        return max(named, key=_likeness)
    identifiers = [
        each
        for each in _identifiers(scan, positions, reasons)
        if _repeats(each.keys, FEWEST_SUBJECTS)
    ]
    if identifiers:
        return max(identifiers, key=_likeness)
    for at, column in scan.columns.items():
        if at in spoken_for or reasons.get(at) == left_out.DATES or not _may_be_listed(column):
            continue
        others = (other.keys for other in (target, *scan.columns.values()) if other is not column)
        if lists_subjects(column.keys, others, is_text=not column.is_numeric):
            return Grouping(at, column.keys)
    return None


def refuse_ids_given_once(names: list[str], scan: TableScan, positions: Positions) -> None:
    """Of the columns that are merely named like subjects, one that is complete clears the rest."""
    named = _named_like_subjects(names, scan, positions)
    if any(not np.isnan(scan.keys[at]).any() for at in named):
        named = []
    for at in positions.id, positions.group, *named:
        if at is not None and at not in positions.ignore and are_given_once(scan.keys[at]):
            raise given_once_error(names[at], scan.keys[at], "--no-group")


def _named_like_subjects(names: list[str], scan: TableScan, positions: Positions) -> list[int]:
    return [
        at
        for at in scan.keys
        if at not in (positions.target, *positions.kept)
        and names_a_subject(names[at])
        and _may_name_subjects(scan.columns.get(at))
    ]


def _identifiers(
    scan: TableScan, positions: Positions, reasons: dict[int, str]
) -> Iterator[Grouping]:
    for at, reason in reasons.items():
        if at in scan.keys and (reason == left_out.IDENTIFIER or at in positions.ignore):
            yield Grouping(at, scan.keys[at])
        elif reason == left_out.IDENTIFIER:
            yield Grouping(at, scan.columns[at].keys)


def _may_name_subjects(column: ColumnScan | None) -> bool:
    """Not if it holds fractions, or a few words such as the subjects of a school."""
    if column is None:
        return True
    if column.is_numeric:
        return are_whole(column.numbers[np.isfinite(column.numbers)])
    are_numbered = all(any(map(str.isdigit, text)) for text in column.texts)
    return len(column.texts) > 10 or are_numbered


def _may_be_listed(column: ColumnScan) -> bool:
    """Text, or whole numbers that count up as ids do. A weight or an age can have runs too."""
    if not column.is_numeric:
        return True
    numbers = column.numbers
    starts_like_an_id = not 1 < numbers[0] < 100
    never_falls = bool((numbers[1:] >= numbers[:-1]).all())
    return starts_like_an_id and never_falls and are_whole(numbers)


def _likeness(grouping: Grouping) -> tuple[bool, int]:
    """A site has fewer values than its patients. A sample's id has more, but hardly repeats."""
    distinct = _distinct(grouping.keys)
    return bool(distinct <= _MOSTLY_DISTINCT * np.isfinite(grouping.keys).sum()), distinct


def _distinct(keys: Floats) -> int:
    return len(np.unique(keys[~np.isnan(keys)]))


def _repeats(keys: Floats, fewest: int) -> bool:
    return bool(fewest <= _distinct(keys) < np.count_nonzero(~np.isnan(keys)))
