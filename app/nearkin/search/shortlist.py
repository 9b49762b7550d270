"""The float32 pass: every point that could be among a query's k nearest, or tied with them.

Each query's limit is widened by all that rounding could move a distance (see error_bound.py), so
the shortlist never misses a point, and the exact pass alone decides the answer.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints, Singles
from nearkin.jit import helper
from nearkin.search import simd
from nearkin.search.candidates import append, tighten
from nearkin.search.index import SLICE, Index
from nearkin.search.simd import WIDTH
from nearkin.search.sums import add_differences, box_bounds, share_slice, slice_sums
from nearkin.search.workspace import Workspace

_FARTHEST = 2.0**55  # No sum of squares of such coordinates overflows float32.
_SEED_LEAVES = 4


@helper
def shortlist(index: Index, queries: Floats, tile: Ints, work: Workspace, k: int) -> None:
    """Fill `work` for the queries that `tile` lists."""
    for query in range(len(tile)):
        _load_query(index, queries[tile[query]], work, query)
        _seed(index, work, query, k)
    for group in range(len(index.leaf_boxes)):
        _scan_group(index, group, work, len(tile), k)
    for query in range(len(tile)):
        if work.counts[query] > k:
            tighten(index, work, query, k)


@helper
def _load_query(index: Index, point: Floats, work: Workspace, query: int) -> None:
    numbers = len(index.centre)
    extent = 0.0
    for axis in range(numbers):
        value = (point[axis] - index.centre[axis]) * index.zoom
        extent += value * value if index.squared else abs(value)
        work.queries[query, axis] = min(max(value, -_FARTHEST), _FARTHEST)
    for axis in range(numbers, len(point)):
        work.queries[query, axis] = point[axis]
    # An infinite extent widens the limit for ever, so a query that was clipped rules nothing out.
    largest = _FARTHEST**2 if index.squared else _FARTHEST
    work.extents[query] = extent if extent < largest else np.inf
    for part in range(index.slice_totals.shape[1]):
        total = 0.0
        for axis in range(part * SLICE, min((part + 1) * SLICE, numbers)):
            value = float(work.queries[query, axis])
            total += value * value if index.squared else value
        work.slice_totals[query, part] = total


@helper
def _seed(index: Index, work: Workspace, query: int, k: int) -> None:
    """Scan a query's nearest few leaves, so that the sweep starts with a tight limit."""
    work.limits[query] = np.inf
    work.counts[query] = 0
    work.seeded[query] = 0
    work.tighten_at[query] = k

    home = _nearest_group(index, work, query)
    work.home_groups[query] = home
    bounds = box_bounds(index, index.leaf_boxes, home, work, query)
    simd.store(work.leaf_bounds, query * WIDTH, bounds)
    leaves = min(WIDTH, len(index.leaves) - home * WIDTH)
    for _ in range(min(leaves, _SEED_LEAVES)):
        lane = _argmin(work.leaf_bounds, query, leaves)
        if work.leaf_bounds[query, lane] > work.limits[query] or work.seeded[query] >> lane & 1:
            break
        work.leaf_queries[0] = query
        _scan_leaf(index, home * WIDTH + lane, work, np.int64(1), k)  # A literal compiles it twice.
        work.seeded[query] |= 1 << lane
        work.leaf_bounds[query, lane] = np.inf


@helper
def _nearest_group(index: Index, work: Workspace, query: int) -> int:
    """Also fills in the query's `group_bounds`, unless there is only one group."""
    groups = len(index.leaf_boxes)
    if groups == 1:
        return 0
    for block in range(len(index.group_boxes)):
        bounds = box_bounds(index, index.group_boxes, block, work, query)
        simd.store(work.group_bounds, query * work.group_bounds.shape[1] + block * WIDTH, bounds)
    return _argmin(work.group_bounds, query, groups)


@helper
def _scan_group(index: Index, group: int, work: Workspace, queries: int, k: int) -> None:
    """Read each of the group's leaves once, for all the queries that need it."""
    needing_group = 0
    wanted_leaves = 0
    for query in range(queries):
        if len(index.leaf_boxes) == 1:
            bounds = simd.load(work.leaf_bounds, query * WIDTH)  # Left there by `_seed`.
        elif work.group_bounds[query, group] <= work.limits[query]:
            bounds = box_bounds(index, index.leaf_boxes, group, work, query)
            simd.store(work.leaf_bounds, query * WIDTH, bounds)
        else:
            continue
        if group == work.home_groups[query]:
            _skip_seeded_leaves(work, query)
        wanted_leaves |= simd.at_most(bounds, work.limits[query])
        work.group_queries[needing_group] = query
        needing_group += 1
    while wanted_leaves:
        lane = simd.lowest_bit(wanted_leaves)
        wanted_leaves &= wanted_leaves - 1
        needing_leaf = np.int64(0)
        for at in range(needing_group):
            query = work.group_queries[at]
            work.leaf_queries[needing_leaf] = query
            needing_leaf += work.leaf_bounds[query, lane] <= work.limits[query]
        _scan_leaf(index, group * WIDTH + lane, work, needing_leaf, k)


@helper
def _skip_seeded_leaves(work: Workspace, query: int) -> None:
    seeded = work.seeded[query]
    while seeded:
        work.leaf_bounds[query, simd.lowest_bit(seeded)] = np.nan
        seeded &= seeded - 1


@helper
def _scan_leaf(index: Index, leaf: int, work: Workspace, queries: Any, k: int) -> None:
    """Measure a leaf against the first `queries` of `work.leaf_queries`.

    One slice serves all of them while it is in the fastest cache. A query drops out as soon as
    all 64 of its sums are past its limit.
    """
    slices = index.slice_totals.shape[1]
    for part in range(slices):
        remaining = 0
        place = block = 0
        for at in range(queries):
            if place == block:
                place, block = 0, share_slice(index, leaf, work, at, queries, part)
            query = work.leaf_queries[at]
            total = slice_sums(index, leaf, work, query, part, place)
            place += 1
            if part:
                total = simd.add(total, simd.load(work.leaf_sums, query * WIDTH))
            if simd.at_most(total, work.limits[query]):
                simd.store(work.leaf_sums, query * WIDTH, total)
                work.leaf_queries[remaining] = query
                remaining += 1
        queries = remaining
    first_unsliced = len(index.centre) if slices else 0
    for at in range(queries):
        query = work.leaf_queries[at]
        total = simd.load(work.leaf_sums, query * WIDTH) if slices else simd.splat(np.float32(0))
        total = add_differences(index, leaf, work, query, total, first_unsliced)
        near = simd.at_most(total, work.limits[query])
        if near:
            simd.store(work.leaf_sums, query * WIDTH, total)
            append(index, leaf, work, query, near, k)


@helper
def _argmin(bounds: Singles, query: int, count: int) -> int:
    best = 0
    least = bounds[query, 0]
    for at in range(1, count):
        if bounds[query, at] < least:
            best = at
            least = bounds[query, at]
    return best
