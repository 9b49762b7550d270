"""Rows that are copies of one another, as opposed to rows that are equal by chance.

A copy on the other side of a split would vouch for its original. But in a table of a few
categories, new records will equal training records too, and validation must let them.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import betabinom

from nearkin.arrays import Flags, Floats, Ints
from nearkin.training.rows import Hashes, mix, value_hashes

_LEAST_SHARE = 0.05  # Fewer copies than this, in the table and twice it in a class, sway no score.
_MOST_BY_CHANCE = 0.1  # Equal rows are copies if chance explains less than this share of them.
_LARGEST_SET = 0.1  # Of the table. More equal rows than this are usually a kind of record.
_MANY_UNIQUE = 0.25
# The share of rows that repeat varies about this much more than a binomial one.
_OVERDISPERSION = 3
_FALSE_ALARM = 0.01


def find_copies(values: Floats, outcomes: Floats, classes: int) -> Ints | None:
    """By row, a number that it shares with its copies alone. None if too few matter."""
    _, first_rows, set_of_row, sizes = np.unique(
        record_hashes(values, outcomes), return_index=True, return_inverse=True, return_counts=True
    )
    original = first_rows[set_of_row]
    is_repeat = original != np.arange(len(values))
    if not _are_many(is_repeat, outcomes, classes):
        return None
    by_chance = _equal_by_chance(values)[first_rows]
    are_copies = by_chance < _MOST_BY_CHANCE * (sizes - 1)
    are_large = sizes > _LARGEST_SET * len(values)
    if not _are_oversampled(values[first_rows[are_large]], (sizes == 1).sum() / len(values)):
        are_copies &= ~are_large
    is_copy = is_repeat & are_copies[set_of_row]
    if not _are_many(is_copy, outcomes, classes):
        return None
    return np.where(is_copy, original, np.arange(len(values)))


def joined_groups(*groupings: Ints | None) -> Ints | None:
    """Rows are in one group if any of these groupings links them, directly or through others."""
    given = [grouping for grouping in groupings if grouping is not None]
    if len(given) < 2:
        return given[0] if given else None
    leaders = []
    for grouping in given:
        _, first_rows, group_of_row = np.unique(grouping, return_index=True, return_inverse=True)
        leaders.append(first_rows[group_of_row])
    count = len(given[0])
    ends = np.tile(np.arange(count), len(given)), np.concatenate(leaders)
    links = coo_array((np.ones(len(ends[0])), ends), shape=(count, count))
    _, groups = connected_components(links, directed=False)
    return np.asarray(groups, np.int64)


def training_records(new: Hashes, values: Floats, outcomes: Floats, classes: int) -> Flags:
    """Which new rows are training rows again. None is, if chance explains those that are equal."""
    known = record_hashes(values, outcomes)
    is_equal = np.isin(new, known)
    is_same_table = len(new) == len(known) and matched(new, known).all()
    if is_same_table or not is_equal.any():
        return is_equal
    if (copies := find_copies(values, outcomes, classes)) is not None:
        known = known[np.unique(copies)]
    # A new record equals some training row about as often as one of those equals another.
    _, sizes = np.unique(known, return_counts=True)
    repeating = sizes[sizes > 1].sum()
    if not repeating:
        return is_equal
    # That share is itself an estimate.
    shape = np.array([repeating, len(known) - repeating + 1]) / _OVERDISPERSION
    too_many = betabinom.sf(is_equal.sum() - 1, len(new), *shape) < _FALSE_ALARM
    return is_equal if too_many else np.zeros(len(new), bool)


def repeated_records(new: Hashes, values: Floats, outcomes: Floats, classes: int) -> Flags:
    """The same for a file that may hold training rows among new ones that equal them by chance."""
    is_repeat = training_records(new, values, outcomes, classes)
    is_repeat &= matched(new, record_hashes(values, outcomes))
    if is_repeat.any():
        is_repeat[~is_repeat] = training_records(new[~is_repeat], values, outcomes, classes)
    return is_repeat


def matched(new: Hashes, known: Hashes) -> Flags:
    """Each known row matches one new row at most."""
    order = np.argsort(new, kind="stable")
    ordered = new[order]
    known = np.sort(known)
    earlier_equals = np.arange(len(new)) - ordered.searchsorted(ordered)
    available = known.searchsorted(ordered, "right") - known.searchsorted(ordered)
    is_matched = np.empty(len(new), bool)
    is_matched[order] = earlier_equals < available
    return is_matched


def record_hashes(values: Floats, outcomes: Floats) -> Hashes:
    """By row. Unlike the hashes that order rows, these are the same in any table."""
    return _feature_hashes(values) + _cell_hashes(outcomes, position=values.shape[1])


def _are_oversampled(of_large_sets: Floats, unique_share: float) -> bool:
    """Several large sets among unique rows. One alone is a default record, such as all zeros."""
    return unique_share >= _MANY_UNIQUE and len(np.unique(_feature_hashes(of_large_sets))) > 1


def _feature_hashes(values: Floats) -> Hashes:
    hashes = np.zeros(len(values), np.uint64)
    for position, column in enumerate(values.T):
        hashes += _cell_hashes(column, position)
    return hashes


def _cell_hashes(column: Floats, position: int) -> Hashes:
    return mix(value_hashes(column) + np.uint64(position + 1))


def _equal_by_chance(values: Floats) -> Floats:
    """By row: how many others would be expected to equal it.

    That is the most that either of two guesses gives. The features may be independent. Or some of
    the rows that differ from it in just one feature might as well have had its value there.
    """
    rows = len(values)
    hashes = _feature_hashes(values)
    equal = _multiplicity(hashes)
    independent = np.full(rows, float(rows))
    from_near_rows = np.zeros(rows)
    for position, column in enumerate(values.T):
        cells = _cell_hashes(column, position)
        with_value = _multiplicity(cells)
        independent *= (with_value - equal) / np.maximum(rows - equal, 1)
        near = _multiplicity(hashes - cells) - equal
        odds = (with_value - equal) / np.maximum(rows - with_value, 1)
        from_near_rows = np.maximum(from_near_rows, near * odds)
    expected: Floats = np.maximum(independent, from_near_rows)
    return expected


def _multiplicity(hashes: Hashes) -> Ints:
    _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return counts[inverse]


def _are_many(chosen: Flags, outcomes: Floats, classes: int) -> bool:
    if chosen.mean() >= _LEAST_SHARE:
        return True
    if not classes:
        return False
    codes = outcomes.astype(int)
    by_class = np.bincount(codes, chosen)
    return bool((by_class >= np.maximum(2 * _LEAST_SHARE * np.bincount(codes), 5)).any())
