"""Counts that describe the training data: its strata, and each column's values in bins."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.report.figures import largest
from nearkin.schema.dataset import Dataset

NOT_MEASURED = -1

_MOST_BINS = 24
_MOST_CATEGORIES = 12
_TAIL = 0.005  # The end bins take in this share of extreme values, which would squeeze the rest.
_NUDGE = 1e-9  # Keeps a value such as 0.3 out of the bin below it.


class Strata(NamedTuple):
    """The classes, or for regression the thirds of the target."""

    names: list[str]
    of_row: Ints

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.of_row, minlength=len(self.names))


class Bins(NamedTuple):
    """One column's values, counted together where they are close or rare."""

    names: list[str]
    of_row: Ints  # Or NOT_MEASURED.
    middles: list[float] | None  # None for categories.


def strata(dataset: Dataset) -> Strata:
    outcomes = dataset.outcomes
    if dataset.target.labels is not None:
        return Strata(list(dataset.target.labels), outcomes.astype(np.int64))
    thirds = np.searchsorted(np.quantile(outcomes, [1 / 3, 2 / 3]), outcomes)
    return Strata(["lowest third", "middle third", "highest third"], thirds)


def shares_by_stratum(bins: Bins, strata: Strata) -> Floats:
    """(stratum, bin): shares of the stratum's measured rows."""
    shape = len(strata.names), len(bins.names)
    measured = bins.of_row != NOT_MEASURED
    cells = strata.of_row[measured] * shape[1] + bins.of_row[measured]
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def category_bins(codes: Floats, categories: tuple[str, ...]) -> Bins:
    of_row = _positions(codes)
    if len(categories) <= _MOST_CATEGORIES:
        return Bins(list(categories), of_row, None)
    measured = of_row != NOT_MEASURED
    sizes = np.bincount(of_row[measured], minlength=len(categories))
    kept = largest(sizes, _MOST_CATEGORIES - 1)
    bin_of_code = np.full(len(categories), len(kept))
    bin_of_code[kept] = range(len(kept))
    names = [categories[code] for code in kept]
    names.append(f"({len(categories) - len(kept):,} others)")
    return Bins(names, np.where(measured, bin_of_code[of_row], NOT_MEASURED), None)


def number_bins(values: Floats) -> Bins:
    """Edges are round numbers, so none gives away a record's own value."""
    measured = values[~np.isnan(values)]
    if not len(measured):
        return Bins(["not measured"], _positions(values), None)
    low, high = np.quantile(measured, [_TAIL, 1 - _TAIL], method="nearest").tolist()
    if low == high:
        low, high = float(measured.min()), float(measured.max())
    are_whole = bool((measured == measured.round()).all())
    step = _round_step(low, high)
    if are_whole:
        step = max(step, 1)

    first = math.floor(low / step + _NUDGE)
    last = math.floor(high / step + _NUDGE)
    in_steps = np.floor(np.clip(values, low, high) / step + _NUDGE)
    of_row = _positions(in_steps - float(first))
    starts = [at * step for at in range(first, last + 1)]
    if are_whole and step == 1:
        return Bins([f"{start:.12g}" for start in starts], of_row, starts)
    names = [f"{start:.12g} to {start + step:.12g}" for start in starts]
    return Bins(names, of_row, [start + step / 2 for start in starts])


def _positions(numbers: Floats) -> Ints:
    return np.nan_to_num(numbers, nan=NOT_MEASURED).astype(np.int64)


def _round_step(low: float, high: float) -> float:
    """1, 2 or 5 times a power of ten."""
    even_step = high / _MOST_BINS - low / _MOST_BINS  # Divided first, so as not to overflow.
    least = even_step or abs(high) / 10 or 1
    power = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    return next((power * factor for factor in (1, 2, 5) if power * factor >= least), power * 10)
