"""Training points arranged for search: a k-d tree, flattened to two levels.

Equal rows collapse into one point. Points are split at medians into leaves of 64, and leaves into
groups of 64. Every leaf and group has a bounding box. All three are stored axis by axis in
float32, so that one pass measures a query against 64 of them.

A point's first axes are numbers, which count by their difference. Its last `len(mismatch)` axes
are category codes, which count `mismatch[i]` when they differ.
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints, Singles
from nearkin.search.simd import WIDTH

SLICE = 64  # Axes. A slice of a leaf fits the processor's fastest cache.

_GROUP_POINTS = WIDTH * WIDTH
_SAMPLE_POINTS = 256  # Enough to find a centre, or the widest axis.
_FEWEST_SLICED_AXES = 16
_LARGEST_EXPONENT = 30  # Zoomed coordinates stay below 2 to this power.
_CACHE_LINE = 64  # Bytes.


class Index(NamedTuple):
    """Everything that the search reads. `build_index` makes one."""

    points: Floats  # (point, axis), in leaf order.
    mismatch_costs: Floats  # What each category axis adds to the sum when it differs.
    squared: bool  # Euclidean if true, else Manhattan.
    centre: Floats  # By numeric axis. The float32 copies hold (number - centre) * zoom.
    zoom: float
    leaves: Singles  # (leaf, axis, lane)
    # (leaf, slice, lane): the sum of a slice's numbers, or of their squares. Few numbers have none.
    slice_totals: Singles
    leaf_boxes: Singles  # (group, axis, low then high, lane)
    group_boxes: Singles  # (block of 64 groups, axis, low then high, lane)
    rows: Ints  # Row numbers, point by point.
    starts: Ints  # (point + 1, 2): where each point begins in `rows` and in `tallies`.
    tallies: Floats  # (entry, 2): a column of the vote, and what the point's rows add to it.
    columns: int  # Of the vote: the number of classes, or 1 for regression.


def build_index(
    points: Floats, *, mismatch: Floats, squared: bool, outcomes: Floats, classes: int
) -> Index:
    """`outcomes` are class numbers below `classes`, or values to average when `classes` is 0."""
    numbers = points.shape[1] - len(mismatch)
    first_rows, point_of_row = _distinct(points)
    order = _leaf_order(points, first_rows, mismatch)
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    point_of_row = position[point_of_row]
    rows = np.argsort(point_of_row, kind="stable")
    row_starts = point_of_row[rows].searchsorted(np.arange(len(order) + 1))
    tallies, tally_starts = _tally(point_of_row, len(order), outcomes, classes)
    starts = np.column_stack([row_starts, tally_starts])
    first_rows = first_rows[order]
    del order, position, point_of_row, row_starts, tally_starts  # Before the points are copied.

    points = points[first_rows]
    centre, zoom = _centre_and_zoom(points[:, :numbers], mismatch)
    leaves = _leaves(points, centre, zoom)
    leaf_boxes = _bounding_boxes(leaves, leaves)
    group_boxes = _bounding_boxes(leaf_boxes[:, :, 0], leaf_boxes[:, :, 1])
    return Index(
        points=points,
        mismatch_costs=mismatch**2 if squared else mismatch.copy(),
        squared=squared,
        centre=centre,
        zoom=zoom,
        leaves=leaves,
        slice_totals=_slice_totals(leaves[:, :numbers], squared),
        leaf_boxes=leaf_boxes,
        group_boxes=group_boxes,
        rows=rows,
        starts=starts,
        tallies=tallies,
        columns=max(classes, 1),
    )


def _distinct(points: Floats) -> tuple[Ints, Ints]:
    """One row of each distinct point, and each row's point.

    Rows are sorted by a hash and compared with the next. A collision only leaves a point twice.
    """
    hashes = np.zeros(len(points), np.uint64)
    for column in np.ascontiguousarray(points).view(np.uint64).T:
        hashes = (hashes ^ column) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    order = np.argsort(hashes)
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    differs = points[order[repeats]] != points[order[repeats + 1]]
    is_new = np.ones(len(points), bool)
    is_new[repeats + 1] = differs.any(axis=1)
    point_of_row = np.empty(len(points), np.int64)
    point_of_row[order] = np.cumsum(is_new) - 1
    return order[is_new], point_of_row


def _leaf_order(points: Floats, rows: Ints, mismatch: Floats) -> Ints:
    """Positions in `rows`, ordered so that each run of 64, and of 64 x 64, is compact."""
    order = np.arange(len(rows))
    pending = [(0, len(rows))]
    while pending:
        start, stop = pending.pop()
        size = stop - start
        if size <= WIDTH:
            continue
        members = order[start:stop]
        sample = members[:: max(1, size // _SAMPLE_POINTS)]
        axis = _widest_axis(points[rows[sample]], mismatch)
        unit = _GROUP_POINTS if size > _GROUP_POINTS else WIDTH
        half = _ceiling_division(size, unit) // 2 * unit
        members[:] = members[np.argpartition(points[rows[members], axis], half)]
        pending += [(start, start + half), (start + half, stop)]
    return order


def _widest_axis(sample: Floats, mismatch: Floats) -> int:
    numbers = sample.shape[1] - len(mismatch)
    differences = np.abs(sample - sample[::-1])
    differences[:, numbers:] = np.minimum(differences[:, numbers:], 1) * mismatch
    return int(np.einsum("ij,ij->j", differences, differences).argmax())


def _centre_and_zoom(numbers: Floats, mismatch: Floats) -> tuple[Floats, float]:
    """They bring large offsets and extreme units within float32's range."""
    sample = numbers[:: max(1, len(numbers) // _SAMPLE_POINTS)]
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    extents = np.maximum(numbers.max(axis=0) - centre, centre - numbers.min(axis=0))
    largest = max(extents.max(initial=1e-100), mismatch.max(initial=0))
    exponent = np.ceil(np.log2(largest))
    return centre, float(2.0 ** (_LARGEST_EXPONENT - exponent))  # A power of two rounds nothing.


def _leaves(points: Floats, centre: Floats, zoom: float) -> Singles:
    """In blocks, to spare a copy of the table."""
    shape = _ceiling_division(len(points), WIDTH), points.shape[1], WIDTH
    leaves = _aligned_nans(math.prod(shape)).reshape(shape)
    for start in range(0, len(points), _GROUP_POINTS):
        block = points[start : start + _GROUP_POINTS].copy()
        numbers = block[:, : len(centre)]
        numbers -= centre
        numbers *= zoom
        leaves[start // WIDTH :][:WIDTH] = _by_lane(block.astype(np.float32))
    return leaves


def _bounding_boxes(lows: Singles, highs: Singles) -> Singles:
    """A box around the lanes of each block of (block, axis, lane), itself stored by lane."""
    low = np.fmin.reduce(lows, axis=2)
    high = np.fmax.reduce(highs, axis=2)
    return _by_lane(np.stack([low, high], axis=2))


def _tally(point_of_row: Ints, points: int, outcomes: Floats, classes: int) -> tuple[Floats, Ints]:
    """Each point's count by class, or its summed outcome, and where each point's entries begin."""
    columns = max(classes, 1)
    column_of_row = outcomes.astype(np.int64) if classes else 0
    entries, entry_of_row = np.unique(point_of_row * columns + column_of_row, return_inverse=True)
    amounts = np.bincount(entry_of_row, weights=None if classes else outcomes)
    tallies = np.column_stack([entries % columns, amounts]).astype(np.float64)
    return tallies, entries.searchsorted(np.arange(points + 1) * columns)


def _slice_totals(numbers: Singles, squared: bool) -> Singles:
    axes = numbers.shape[1]
    slices = _ceiling_division(axes, SLICE) if axes >= _FEWEST_SLICED_AXES else 0
    totals = np.empty((len(numbers), slices, WIDTH), np.float32)
    for part in range(slices):
        values = numbers[:, part * SLICE : (part + 1) * SLICE]
        if squared:
            totals[:, part] = np.einsum("lap,lap->lp", values, values)
        else:
            totals[:, part] = values.sum(axis=1)
    return totals


def _by_lane(items: Singles) -> Singles:
    """(item, ...) as (block, ..., lane), padded with NaN and aligned to a cache line."""
    blocks = _ceiling_division(len(items), WIDTH)
    inner = items.shape[1:]
    result = _aligned_nans(blocks * WIDTH * items[0].size).reshape(blocks, *inner, WIDTH)
    by_item = np.moveaxis(result, -1, 1)
    whole, rest = divmod(len(items), WIDTH)
    by_item[:whole] = items[: whole * WIDTH].reshape(whole, WIDTH, *inner)
    if rest:
        by_item[whole, :rest] = items[whole * WIDTH :]
    return result


def _aligned_nans(size: int) -> Singles:
    memory = np.full(size + _CACHE_LINE, np.nan, np.float32)
    skipped = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skipped : skipped + size]


def _ceiling_division(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
