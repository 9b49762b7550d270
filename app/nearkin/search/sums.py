"""Measuring one query against 64 boxes or points at a time, in float32.

Each function gives a SIMD vector of sums, with NaN in the lanes that hold nothing.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Singles
from nearkin.jit import helper
from nearkin.search import blocks, simd
from nearkin.search.blocks import BLOCK
from nearkin.search.index import SLICE, Index
from nearkin.search.simd import WIDTH
from nearkin.search.workspace import Workspace


@helper
def box_bounds(index: Index, boxes: Singles, block: int, work: Workspace, query: int) -> Any:
    """The least sum between the query and any point inside each of 64 boxes."""
    axes = work.queries.shape[1]
    total = zero = simd.splat(np.float32(0))
    for axis in range(axes):
        offset = (block * axes + axis) * 2 * WIDTH
        value = _coordinate(work, query, axis)
        below = simd.subtract(simd.load(boxes, offset), value)
        above = simd.subtract(value, simd.load(boxes, offset + WIDTH))
        outside = simd.maximum(simd.maximum(below, above), zero)
        if axis >= len(index.centre):
            total = simd.add(total, _mismatch_cost(index, axis, outside))
        elif index.squared:
            total = simd.add(total, simd.multiply(outside, outside))
        else:
            total = simd.add(total, outside)
    return total


@helper
def add_differences(
    index: Index, leaf: int, work: Workspace, query: int, total: Any, start: int
) -> Any:
    """Add the axes from `start` on to the sums between the query and a leaf's points."""
    numbers = len(index.centre)
    axes = work.queries.shape[1]
    if index.squared:
        for axis in range(start, numbers):
            points = simd.load(index.leaves, (leaf * axes + axis) * WIDTH)
            delta = simd.subtract(_coordinate(work, query, axis), points)
            total = simd.add(total, simd.multiply(delta, delta))
        start = numbers
    for axis in range(start, axes):
        points = simd.load(index.leaves, (leaf * axes + axis) * WIDTH)
        delta = simd.absolute(simd.subtract(_coordinate(work, query, axis), points))
        total = simd.add(total, delta if axis < numbers else _mismatch_cost(index, axis, delta))
    return total


@helper
def share_slice(index: Index, leaf: int, work: Workspace, at: int, stop: int, part: int) -> int:
    """Fill `work.shared` for the next few of `work.leaf_queries[at:stop]`. Returns how many.

    (p - q)² is p² + q² - 2pq, and |p - q| is p + q - 2 min(p, q). Only the last terms need both,
    which takes a third to a half fewer operations than differences do.
    """
    first = part * SLICE
    axes = min(SLICE, len(index.centre) - first)
    count = BLOCK if stop - at >= BLOCK else 1
    starts = work.block_starts
    for place in range(count):
        starts[place] = work.leaf_queries[at + place] * work.queries.shape[1] + first
    points = index.leaves[leaf, first]
    if index.squared and count == BLOCK:
        blocks.products_of_block(points, axes, work.queries, starts, work.shared)
    elif index.squared:
        blocks.products_of_one(points, axes, work.queries, starts, work.shared)
    elif count == BLOCK:
        blocks.minima_of_block(points, axes, work.queries, starts, work.shared)
    else:
        blocks.minima_of_one(points, axes, work.queries, starts, work.shared)
    return count


@helper
def slice_sums(index: Index, leaf: int, work: Workspace, query: int, part: int, place: int) -> Any:
    """The sums over one slice, from the query's `place` in `work.shared`."""
    slices = index.slice_totals.shape[1]
    shared = simd.load(work.shared, place * WIDTH)
    point_totals = simd.load(index.slice_totals, (leaf * slices + part) * WIDTH)
    totals = simd.add(point_totals, simd.splat(work.slice_totals[query, part]))
    return simd.add(totals, simd.multiply(shared, simd.splat(np.float32(-2))))


@helper
def _coordinate(work: Workspace, query: int, axis: int) -> Any:
    # Unsigned indices spare numba's test for a negative one.
    return simd.splat(work.queries[np.uint64(query), np.uint64(axis)])


@helper
def _mismatch_cost(index: Index, axis: int, delta: Any) -> Any:
    """Codes are whole numbers, so a difference capped at 1 says whether they differ."""
    zoom = index.zoom * index.zoom if index.squared else index.zoom
    cost = np.float32(index.mismatch_costs[axis - len(index.centre)] * zoom)
    differs = simd.minimum(delta, simd.splat(np.float32(1)))
    return simd.multiply(differs, simd.splat(cost))
