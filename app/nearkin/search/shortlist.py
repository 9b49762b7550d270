"""The float32 pass of the search: every point that could be among a query's k nearest, or tied with them.

The limit is widened by all that rounding could move a distance, so the shortlist never misses a point and
the exact pass alone decides the answer.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints, Singles
from nearkin.jit import helper
from nearkin.search import simd as lanes
from nearkin.search.index import SLICE, Index
from nearkin.search.simd import WIDTH

OVERFLOWED = -1

_EPSILON = 2.0**-23
_FARTHEST = 2.0**55  # No sum of squares of such coordinates overflows float32.
_SEED_LEAVES = 4


class Workspace(NamedTuple):
    """Room for one tile of queries. Each array has a row per query."""

    queries: Singles
    sizes: Singles  # As in the index.
    extents: Floats  # The sum between the query and the centre.
    limits: Singles  # Sums above this cannot matter.
    group_bounds: Singles
    leaf_bounds: Singles
    sums: Singles  # Of the shortlisted points, with a spare 64 at the end.
    points: Ints
    counts: Ints  # Points on the shortlist, or OVERFLOWED.
    tighten_at: Ints
    homes: Ints  # The nearest group.
    seeded: Ints  # A mask of the home leaves that were scanned first.
    active: Ints  # The queries that need the current group.
    scanning: Ints  # Those that need the current leaf.
    partial: Singles  # Their sums over the axes so far.


@helper
def _category_term(index: Index, axis: int, gap: Any) -> Any:
    zoom = index.zoom * index.zoom if index.squared else index.zoom
    cost = lanes.splat(np.float32(index.costs[axis - len(index.centre)] * zoom))
    return lanes.multiply(lanes.minimum(gap, lanes.splat(np.float32(1))), cost)


@helper
def _box_bounds(index: Index, boxes: Singles, block: int, work: Workspace, query: int) -> Any:
    """The least sum between the query and any point inside each of 64 boxes."""
    axes = work.queries.shape[1]
    total = zero = lanes.splat(np.float32(0))
    for axis in range(axes):
        at = (block * axes + axis) * 2 * WIDTH
        value = lanes.splat(work.queries[query, axis])
        below = lanes.subtract(lanes.load(boxes, at), value)
        gap = lanes.maximum(lanes.maximum(below, lanes.subtract(value, lanes.load(boxes, at + WIDTH))), zero)
        if axis >= len(index.centre):
            total = lanes.add(total, _category_term(index, axis, gap))
        elif index.squared:
            total = lanes.add(total, lanes.multiply(gap, gap))
        else:
            total = lanes.add(total, gap)
    return total


@helper
def _add_differences(index: Index, leaf: int, work: Workspace, query: int, total: Any, start: int) -> Any:
    """Add the axes from `start` on to the sums between a query and a leaf's 64 points."""
    numbers, axes = len(index.centre), work.queries.shape[1]
    if index.squared:
        for axis in range(start, numbers):
            gap = lanes.subtract(_value(work, query, axis), lanes.load(index.leaves, (leaf * axes + axis) * WIDTH))
            total = lanes.add(total, lanes.multiply(gap, gap))
        start = numbers
    for axis in range(start, axes):
        gap = lanes.subtract(_value(work, query, axis), lanes.load(index.leaves, (leaf * axes + axis) * WIDTH))
        gap = lanes.absolute(gap)
        total = lanes.add(total, gap if axis < numbers else _category_term(index, axis, gap))
    return total


@helper
def _slice_sums(index: Index, leaf: int, work: Workspace, query: int, part: int) -> Any:
    """The sums over one slice of many numbers, in a third to a half fewer operations than by differences.

    (p - q)² is p² + q² - 2pq, and |p - q| is p + q - 2 min(p, q). Only the last terms need the pair.
    """
    slices, axes = index.sizes.shape[1], work.queries.shape[1]
    start, stop = part * SLICE, min((part + 1) * SLICE, len(index.centre))
    shared = lanes.splat(np.float32(0))
    if index.squared:
        for axis in range(start, stop):
            points = lanes.load(index.leaves, (leaf * axes + axis) * WIDTH)
            shared = lanes.add(shared, lanes.multiply(_value(work, query, axis), points))
    else:
        for axis in range(start, stop):
            points = lanes.load(index.leaves, (leaf * axes + axis) * WIDTH)
            shared = lanes.add(shared, lanes.minimum(points, _value(work, query, axis)))
    sizes = lanes.add(lanes.load(index.sizes, (leaf * slices + part) * WIDTH), lanes.splat(work.sizes[query, part]))
    return lanes.add(sizes, lanes.multiply(shared, lanes.splat(np.float32(-2))))


@helper
def _value(work: Workspace, query: int, axis: int) -> Any:
    return lanes.splat(work.queries[np.uint64(query), np.uint64(axis)])  # Unsigned: no test for a negative index.


@helper
def _scan_leaf(index: Index, leaf: int, work: Workspace, scanning: Any, k: int) -> None:
    """Measure a leaf against the first `scanning` queries of `work.scanning`.

    One slice serves all the queries while it is in the fastest cache. A query drops out as soon as all 64
    of its sums are past its limit.
    """
    slices, zero = index.sizes.shape[1], lanes.splat(np.float32(0))
    for part in range(slices):
        remaining = 0
        for at in range(scanning):
            query = work.scanning[at]
            total = _slice_sums(index, leaf, work, query, part)
            if part:
                total = lanes.add(total, lanes.load(work.partial, query * WIDTH))
            if lanes.at_most(total, work.limits[query]):
                lanes.store(work.partial, query * WIDTH, total)
                work.scanning[remaining] = query
                remaining += 1
        scanning = remaining
    for at in range(scanning):
        query = work.scanning[at]
        total = lanes.load(work.partial, query * WIDTH) if slices else zero
        total = _add_differences(index, leaf, work, query, total, len(index.centre) if slices else 0)
        near = lanes.at_most(total, work.limits[query])
        if near:
            lanes.store(work.partial, query * WIDTH, total)
            _append(index, leaf, work, query, near, k)


@helper
def _append(index: Index, leaf: int, work: Workspace, query: int, near: int, k: int) -> None:
    count = np.uint64(work.counts[query])
    sums, points, partial = work.sums[query], work.points[query], work.partial[query]
    while near:
        lane = lanes.lowest_bit(near)
        near &= near - 1
        sums[count], points[count] = partial[np.uint64(lane)], leaf * WIDTH + lane
        count += np.uint64(1)
    work.counts[query] = count
    if work.counts[query] >= work.tighten_at[query]:
        _tighten(index, work, query, k)


@helper
def _count_at_most(work: Workspace, query: int, limit: float) -> int:
    count = 0
    for start in range(0, work.counts[query], WIDTH):
        sums = lanes.load(work.sums, query * work.sums.shape[1] + start)
        count += lanes.count_bits(lanes.at_most(sums, np.float32(limit)))
    return count


@helper
def _widened(index: Index, work: Workspace, query: int, total: float) -> float:
    """A point measured beyond the result is truly farther than every point measured within `total`."""
    size, share = work.extents[query], (work.queries.shape[1] + 8) * _EPSILON
    # Slices cancel, so they err in proportion to the coordinates and not to the distance.
    cancelled = 8 * share * size if index.sizes.shape[1] else 0.0
    total = (total + cancelled) * (1 + 16 * share)
    # The rest is from rounding the coordinates to float32, and from sums too small for it.
    if index.squared:
        total = (np.sqrt(total) + 4 * _EPSILON * np.sqrt(size) + 1e-15) ** 2
    else:
        total += 4 * _EPSILON * size + 1e-15
    return float(total + cancelled)


@helper
def _tighten(index: Index, work: Workspace, query: int, k: int) -> None:
    """Lower the limit to just above the k-th sum, found by bisection, and drop the points beyond it."""
    count = work.counts[query]
    lanes.store(work.sums, query * work.sums.shape[1] + count, lanes.splat(np.float32(np.nan)))
    low, high = 0.0, float(work.limits[query])
    if high == np.inf:
        high = 0.0
        for at in range(count):
            high = max(high, float(work.sums[query, at]))
    within = _count_at_most(work, query, high)
    if within >= k:
        while within > k + (k >> 3) and high - low > high * 0.004 + 1e-30:
            middle = (low + high) / 2
            within_middle = _count_at_most(work, query, middle)
            enough = within_middle >= k
            low, high = (low, middle) if enough else (middle, high)
            within = within_middle if enough else within
        limit = min(work.limits[query], np.float32(_widened(index, work, query, high)))
        work.limits[query] = limit
        kept = 0
        for at in range(count):
            value = work.sums[query, at]
            work.sums[query, kept] = value
            work.points[query, kept] = work.points[query, at]
            kept += value <= limit
        count = kept
    room = work.sums.shape[1] - 2 * WIDTH
    work.counts[query] = count
    work.tighten_at[query] = min(count + count // 2 + 2, room)
    if count >= room * 3 // 4:
        work.counts[query] = OVERFLOWED
        work.limits[query] = -1


@helper
def _least(bounds: Singles, query: int, count: int) -> int:
    best, least = 0, bounds[query, 0]
    for at in range(1, count):
        if bounds[query, at] < least:
            best, least = at, bounds[query, at]
    return best


@helper
def _load_query(index: Index, values: Floats, work: Workspace, query: int) -> None:
    numbers, slices = len(index.centre), index.sizes.shape[1]
    extent = 0.0
    for axis in range(numbers):
        value = (values[axis] - index.centre[axis]) * index.zoom
        extent += value * value if index.squared else abs(value)
        work.queries[query, axis] = min(max(value, -_FARTHEST), _FARTHEST)
    for axis in range(numbers, len(values)):
        work.queries[query, axis] = values[axis]
    # A query that was cut short rules nothing out.
    work.extents[query] = extent if extent < (_FARTHEST**2 if index.squared else _FARTHEST) else np.inf
    for part in range(slices):
        size = 0.0
        for axis in range(part * SLICE, min((part + 1) * SLICE, numbers)):
            value = float(work.queries[query, axis])
            size += value * value if index.squared else value
        work.sizes[query, part] = size


@helper
def _begin(index: Index, work: Workspace, query: int, k: int) -> None:
    """Scan a query's nearest few leaves, so that the sweep starts with a tight limit."""
    work.limits[query] = np.inf
    work.counts[query] = work.seeded[query] = home = 0
    work.tighten_at[query] = k

    if len(index.leaf_boxes) > 1:
        for block in range(len(index.group_boxes)):
            bounds = _box_bounds(index, index.group_boxes, block, work, query)
            lanes.store(work.group_bounds, query * work.group_bounds.shape[1] + block * WIDTH, bounds)
        home = _least(work.group_bounds, query, len(index.leaf_boxes))
    work.homes[query] = home
    lanes.store(work.leaf_bounds, query * WIDTH, _box_bounds(index, index.leaf_boxes, home, work, query))
    leaves = min(WIDTH, len(index.leaves) - home * WIDTH)
    for _ in range(min(leaves, _SEED_LEAVES)):
        lane = _least(work.leaf_bounds, query, leaves)
        if work.leaf_bounds[query, lane] > work.limits[query] or work.seeded[query] >> lane & 1:
            break
        work.scanning[0] = query
        _scan_leaf(index, home * WIDTH + lane, work, np.int64(1), k)  # A literal would compile it twice.
        work.seeded[query] |= 1 << lane
        work.leaf_bounds[query, lane] = np.inf


@helper
def shortlist(index: Index, values: Floats, rows: Ints, work: Workspace, k: int) -> None:
    """Fill `work` for these rows of `values`. Each leaf is read once for all the queries that need it."""
    for query in range(len(rows)):
        _load_query(index, values[rows[query]], work, query)
        _begin(index, work, query, k)
    for group in range(len(index.leaf_boxes)):
        active = wanted = 0
        for query in range(len(rows)):
            if len(index.leaf_boxes) == 1:
                bounds = lanes.load(work.leaf_bounds, query * WIDTH)
            elif work.group_bounds[query, group] <= work.limits[query]:
                bounds = _box_bounds(index, index.leaf_boxes, group, work, query)
                lanes.store(work.leaf_bounds, query * WIDTH, bounds)
            else:
                continue
            if group == work.homes[query]:
                seeded = work.seeded[query]
                while seeded:
                    work.leaf_bounds[query, lanes.lowest_bit(seeded)] = np.nan
                    seeded &= seeded - 1
            wanted |= lanes.at_most(bounds, work.limits[query])
            work.active[active] = query
            active += 1
        while wanted:
            lane = lanes.lowest_bit(wanted)
            wanted &= wanted - 1
            scanning = 0
            for at in range(active):
                query = work.active[at]
                work.scanning[scanning] = query
                scanning += work.leaf_bounds[query, lane] <= work.limits[query]
            _scan_leaf(index, group * WIDTH + lane, work, scanning, k)
    for query in range(len(rows)):
        if work.counts[query] > k:
            _tighten(index, work, query, k)
