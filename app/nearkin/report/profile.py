"""Counts that describe the training data: its groups, and each column's values in bins."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.model.fitted import Fitted
from nearkin.report.figures import largest

_MOST_BINS = 24
_MOST_CATEGORIES = 12
_TAIL = 0.005  # The end bins take in this share of extreme values, which would otherwise squeeze the rest.


class Groups(NamedTuple):
    names: list[str]
    of_row: Ints


class Bins(NamedTuple):
    names: list[str]
    of_row: Ints  # -1 where not measured.
    middles: list[float] | None  # None for categories.


def groups(fitted: Fitted) -> Groups:
    """The classes, or for regression the thirds of the target."""
    if fitted.target.labels is not None:
        return Groups(list(fitted.target.labels), fitted.outcomes.astype(np.int64))
    thirds = np.searchsorted(np.quantile(fitted.outcomes, [1 / 3, 2 / 3]), fitted.outcomes)
    return Groups(["lowest third", "middle third", "highest third"], thirds)


def shares_by_group(bins: Bins, groups: Groups) -> Floats:
    """(group, bin): shares of the group's measured rows."""
    shape = len(groups.names), len(bins.names)
    cells = (groups.of_row * shape[1] + bins.of_row)[bins.of_row >= 0]
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def category_bins(codes: Floats, categories: tuple[str, ...]) -> Bins:
    of_row = np.nan_to_num(codes, nan=-1).astype(np.int64)
    if len(categories) <= _MOST_CATEGORIES:
        return Bins(list(categories), of_row, None)
    kept = largest(np.bincount(of_row[of_row >= 0], minlength=len(categories)), _MOST_CATEGORIES - 1)
    places = np.full(len(categories), len(kept))
    places[kept] = range(len(kept))
    names = [*(categories[code] for code in kept), f"({len(categories) - len(kept):,} others)"]
    return Bins(names, np.where(of_row >= 0, places[of_row], -1), None)


def number_bins(values: Floats) -> Bins:
    """Edges are round numbers, so none gives away a record's own value."""
    measured = values[~np.isnan(values)]
    if not len(measured):
        return Bins(["not measured"], np.full(len(values), -1), None)
    low, high = np.quantile(measured, [_TAIL, 1 - _TAIL], method="nearest").tolist()
    if low == high:
        low, high = float(measured.min()), float(measured.max())
    whole = bool((measured == measured.round()).all())
    step = max(_round_step(high / _MOST_BINS - low / _MOST_BINS or abs(high) / 10 or 1), whole)
    # The nudge keeps a value such as 0.3 out of the bin below it.
    first, last = (math.floor(end / step + 1e-9) for end in (low, high))
    of_row = np.floor(np.clip(values, low, high) / step + 1e-9) - float(first)
    starts = [at * step for at in range(first, last + 1)]
    single = whole and step == 1
    return Bins(
        [f"{start:.12g}" if single else f"{start:.12g} to {start + step:.12g}" for start in starts],
        np.nan_to_num(of_row, nan=-1).astype(np.int64),
        [start if single else start + step / 2 for start in starts],
    )


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    return next((power * factor for factor in (1, 2, 5) if power * factor >= least), power * 10)
