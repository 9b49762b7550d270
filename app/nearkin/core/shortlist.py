"""The float32 pass of the search: every point that could be among a query's k nearest, or tied with them.

Rounding moves a distance by at most `slack` plus a share that grows with the number of axes. The limit is
widened by both, so the shortlist never misses a point and the exact pass alone decides the answer.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.core import lanes
from nearkin.core.arrays import Floats, Ints, Singles
from nearkin.core.compiling import helper
from nearkin.core.index import Index
from nearkin.core.lanes import WIDTH

OVERFLOWED = -1

_EPSILON = 2.0**-23
_LARGEST = 1e37  # Of a float32 sum that is still trusted not to have overflowed on the way.
_AXES_BETWEEN_CHECKS = 32
_SEED_LEAVES = 6


class Workspace(NamedTuple):
    """Room for one tile of queries. Each array has a row per query."""

    queries: Singles
    slack: Floats
    limits: Singles  # Sums above this cannot matter.
    group_bounds: Singles
    leaf_bounds: Singles
    sums: Singles  # Of the shortlisted points, with a spare 64 at the end.
    points: Ints
    counts: Ints  # Points on the shortlist, or OVERFLOWED.
    tighten_at: Ints
    homes: Ints  # The nearest group.
    seeded: Ints  # A mask of the home leaves that were scanned first.
    active: Ints
    scratch: Singles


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
def _gaps(index: Index, leaf: int, work: Workspace, query: int, axis: int) -> Any:
    values = lanes.load(index.leaves, (leaf * work.queries.shape[1] + axis) * WIDTH)
    return lanes.subtract(lanes.splat(work.queries[query, axis]), values)


@helper
def _scan_leaf(index: Index, leaf: int, work: Workspace, query: int, k: int) -> None:
    numbers, limit = len(index.centre), work.limits[query]
    total = lanes.splat(np.float32(0))
    for start in range(0, numbers, _AXES_BETWEEN_CHECKS):
        if start and not lanes.at_most(total, limit):
            return
        stop = min(start + _AXES_BETWEEN_CHECKS, numbers)
        if index.squared:
            for axis in range(start, stop):
                gap = _gaps(index, leaf, work, query, axis)
                total = lanes.add(total, lanes.multiply(gap, gap))
        else:
            for axis in range(start, stop):
                total = lanes.add(total, lanes.absolute(_gaps(index, leaf, work, query, axis)))
    for axis in range(numbers, work.queries.shape[1]):
        gap = lanes.absolute(_gaps(index, leaf, work, query, axis))
        total = lanes.add(total, _category_term(index, axis, gap))

    near = lanes.at_most(total, limit)
    if not near:
        return
    lanes.store(work.scratch, 0, total)
    count = work.counts[query]
    while near:
        lane = lanes.lowest_bit(near)
        near &= near - 1
        work.sums[query, count] = work.scratch[lane]
        work.points[query, count] = leaf * WIDTH + lane
        count += 1
    work.counts[query] = count
    if count >= work.tighten_at[query]:
        _tighten(index, work, query, k)


@helper
def _count_at_most(work: Workspace, query: int, limit: float) -> int:
    count = 0
    for start in range(0, work.counts[query], WIDTH):
        sums = lanes.load(work.sums, query * work.sums.shape[1] + start)
        count += lanes.count_bits(lanes.at_most(sums, np.float32(limit)))
    return count


@helper
def _tighten(index: Index, work: Workspace, query: int, k: int) -> None:
    """Lower the limit to just above the k-th sum, found by bisection, and drop the points beyond it."""
    count = work.counts[query]
    lanes.store(work.sums, query * work.sums.shape[1] + count, lanes.splat(np.float32(np.nan)))
    low, high = 0.0, float(work.limits[query])
    if high > _LARGEST:
        high = 0.0
        for at in range(count):
            high = max(high, min(float(work.sums[query, at]), _LARGEST))
    within = _count_at_most(work, query, high)
    if within >= k:
        while within > k + (k >> 3) and high - low > high * 0.004 + 1e-30:
            middle = (low + high) / 2
            within_middle = _count_at_most(work, query, middle)
            enough = within_middle >= k
            low, high = (low, middle) if enough else (middle, high)
            within = within_middle if enough else within
        widen = 1 + (work.queries.shape[1] + 8) * 4 * _EPSILON
        reach = ((np.sqrt(high) if index.squared else high) + work.slack[query]) * widen
        limit = min(work.limits[query], np.float32(reach * reach if index.squared else reach))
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
def _begin(index: Index, values: Floats, row: int, work: Workspace, query: int, k: int) -> None:
    """Load a query and scan its nearest few leaves, so that the sweep starts with a tight limit."""
    size = 0.0
    for axis in range(values.shape[1]):
        value = values[row, axis]
        if axis < len(index.centre):
            value = (value - index.centre[axis]) * index.zoom
            size += value * value if index.squared else abs(value)
        work.queries[query, axis] = value
    work.slack[query] = 4 * _EPSILON * (np.sqrt(size) if index.squared else size) + 1e-15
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
        _scan_leaf(index, home * WIDTH + lane, work, query, k)
        work.seeded[query] |= 1 << lane
        work.leaf_bounds[query, lane] = np.inf


@helper
def shortlist(index: Index, values: Floats, rows: Ints, work: Workspace, k: int) -> None:
    """Fill `work` for these rows of `values`. Each leaf is read once for all the queries that need it."""
    for query in range(len(rows)):
        _begin(index, values, rows[query], work, query, k)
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
            for at in range(active):
                query = work.active[at]
                if work.leaf_bounds[query, lane] <= work.limits[query]:
                    _scan_leaf(index, group * WIDTH + lane, work, query, k)
    for query in range(len(rows)):
        if work.counts[query] > k:
            _tighten(index, work, query, k)
