"""Reference points arranged for search.

Equal rows collapse into one point. Points are split by medians into leaves of 64, and leaves into groups of
64. Every leaf and group has a bounding box. All three are stored axis by axis in float32, so that one pass
measures a query against 64 of them.

The first axes of a point are numbers, which count by their difference. The last `len(mismatch)` axes are
category codes, which count `mismatch[i]` when they differ.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints, Singles
from nearkin.search.simd import WIDTH

SLICE = 64  # Axes. A slice of a leaf fits the processor's fastest cache.

_SPREAD_SAMPLE = 256
_FEWEST_SLICED = 16


class Index(NamedTuple):
    points: Floats  # (point, axis), in leaf order
    costs: Floats  # What each category axis adds to the sum when it differs.
    squared: bool  # Euclidean if true, else Manhattan.
    centre: Floats  # The float32 copies hold (number - centre) * zoom.
    zoom: float
    leaves: Singles  # (leaf, axis, lane)
    sizes: Singles  # (leaf, slice of the numbers, lane): the sum, or sum of squares. No slices for few numbers.
    leaf_boxes: Singles  # (group, axis, low then high, lane)
    group_boxes: Singles  # (64 groups, axis, low then high, lane)
    rows: Ints  # Row numbers, point by point.
    starts: Ints  # (point + 1, 2): where each point begins in `rows` and in `tallies`.
    tallies: Floats  # (entry, 2): a column of the vote and what the point's rows add to it.
    columns: int  # The number of classes, or 1 for regression.


def build_index(points: Floats, mismatch: Floats, squared: bool, outcomes: Floats, classes: int) -> Index:
    """`outcomes` are class numbers below `classes`, or values to average when `classes` is 0."""
    numbers = points.shape[1] - len(mismatch)
    first_rows, point_of_row = _distinct(points)
    order = _leaf_order(points, first_rows, mismatch)
    ordered = points[first_rows[order]]
    del points
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    point_of_row = position[point_of_row]

    # Centring and zooming keep large offsets and extreme units within float32's reach.
    sample = ordered[:: max(1, len(ordered) // _SPREAD_SAMPLE), :numbers]
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    reaches = np.maximum(ordered[:, :numbers].max(axis=0) - centre, centre - ordered[:, :numbers].min(axis=0))
    zoom = float(2.0 ** (30 - np.ceil(np.log2(max(reaches.max(initial=1e-100), mismatch.max(initial=0))))))
    singles = np.empty(ordered.shape, np.float32)
    singles[:, numbers:] = ordered[:, numbers:]
    for start in range(0, len(ordered), WIDTH * WIDTH):  # In blocks, to spare a copy of the table.
        block = slice(start, start + WIDTH * WIDTH)
        singles[block, :numbers] = (ordered[block, :numbers] - centre) * zoom
    leaves = _by_lane(singles)
    del singles
    boxes = np.stack([np.fmin.reduce(leaves, axis=2), np.fmax.reduce(leaves, axis=2)], axis=2)
    leaf_boxes = _by_lane(boxes)
    boxes = np.stack([np.fmin.reduce(leaf_boxes[:, :, 0], 2), np.fmax.reduce(leaf_boxes[:, :, 1], 2)], axis=2)

    rows = np.argsort(point_of_row, kind="stable")
    columns = max(classes, 1)
    keys = point_of_row * columns + (outcomes.astype(np.int64) if classes else 0)
    entries, entry_of_row = np.unique(keys, return_inverse=True)
    amounts = np.bincount(entry_of_row, weights=None if classes else outcomes)
    edges = np.arange(len(ordered) + 1)
    return Index(
        points=ordered,
        costs=mismatch**2 if squared else mismatch.copy(),
        squared=squared,
        centre=centre,
        zoom=zoom,
        leaves=leaves,
        sizes=_slice_sizes(leaves[:, :numbers], squared),
        leaf_boxes=leaf_boxes,
        group_boxes=_by_lane(boxes),
        rows=rows,
        starts=np.column_stack([point_of_row[rows].searchsorted(edges), entries.searchsorted(edges * columns)]),
        tallies=np.column_stack([entries % columns, amounts]).astype(np.float64),
        columns=columns,
    )


def _distinct(points: Floats) -> tuple[Ints, Ints]:
    """One row of each distinct point, and each row's point. A hash collision only leaves a point twice."""
    hashes = np.zeros(len(points), np.uint64)
    for column in np.ascontiguousarray(points).view(np.uint64).T:
        hashes = (hashes ^ column) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    order = np.argsort(hashes)
    is_new = np.ones(len(points), bool)
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    is_new[repeats + 1] = (points[order[repeats]] != points[order[repeats + 1]]).any(axis=1)
    point_of_row = np.empty(len(points), np.int64)
    point_of_row[order] = np.cumsum(is_new) - 1
    return order[is_new], point_of_row


def _leaf_order(points: Floats, rows: Ints, mismatch: Floats) -> Ints:
    """Positions in `rows`, ordered so that each run of 64, and of 64 x 64, is compact."""
    numbers = points.shape[1] - len(mismatch)
    order = np.arange(len(rows))
    pending = [(0, len(rows))]
    while pending:
        start, stop = pending.pop()
        size = stop - start
        if size <= WIDTH:
            continue
        members = order[start:stop]
        sample = points[rows[members[:: max(1, size // _SPREAD_SAMPLE)]]]
        gaps = np.abs(sample - sample[::-1])
        gaps[:, numbers:] = np.minimum(gaps[:, numbers:], 1) * mismatch
        axis = np.einsum("ij,ij->j", gaps, gaps).argmax()
        unit = WIDTH * WIDTH if size > WIDTH * WIDTH else WIDTH
        half = -(-size // unit) // 2 * unit
        members[:] = members[np.argpartition(points[rows[members], axis], half)]
        pending += [(start, start + half), (start + half, stop)]
    return order


def _slice_sizes(numbers: Singles, squared: bool) -> Singles:
    axes = numbers.shape[1]
    slices = -(-axes // SLICE) if axes >= _FEWEST_SLICED else 0
    sizes = np.empty((len(numbers), slices, WIDTH), np.float32)
    for part in range(slices):
        values = numbers[:, part * SLICE : (part + 1) * SLICE]
        sizes[:, part] = np.einsum("lap,lap->lp", values, values) if squared else values.sum(axis=1)
    return sizes


def _by_lane(items: Singles) -> Singles:
    """(item, ...) as (block, ..., lane), padded with NaN and aligned to a cache line."""
    blocks, inner = -(-len(items) // WIDTH), items.shape[1:]
    size = blocks * WIDTH * items[0].size
    memory = np.full(size + 16, np.nan, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    result = memory[skip : skip + size].reshape(blocks, *inner, WIDTH)
    by_item = np.moveaxis(result, -1, 1)
    whole = len(items) // WIDTH
    by_item[:whole] = items[: whole * WIDTH].reshape(whole, WIDTH, *inner)
    by_item[whole:, : len(items) % WIDTH] = items[whole * WIDTH :] if whole < blocks else 0
    return result
