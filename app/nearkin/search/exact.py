"""Exact nearest neighbours, the same for a query whether it comes alone or in a batch."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import helper, kernel
from nearkin.search.index import Index
from nearkin.search.shortlist import OVERFLOWED, Workspace, shortlist
from nearkin.search.simd import WIDTH, sum_of_gaps, sum_of_squared_gaps

TIE_TOLERANCE = 1e-9  # Distances this close, relatively, differ by rounding alone.

_TILE = 128
_TILE_ENTRIES = 2**18


class Neighbours(NamedTuple):
    """The k nearest rows of each query, nearest first. Tied rows have exactly equal distances."""

    rows: Ints  # (query, k)
    distances: Floats  # (query, k)
    # (query, column + 1): all rows at the last distance, listed or not. Their count by class, or their
    # summed outcome, and then their number.
    last_level: Floats


def search(index: Index, queries: Floats, k: int) -> Neighbours:
    """`k` is at most the number of rows, and `queries` is contiguous."""
    # Made here, because an array takes several times longer to come out of numba than to go in.
    rows, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    last_level = np.zeros((len(queries), index.columns + 1))
    _search(index[:], queries, rows, distances, last_level)
    return Neighbours(rows, distances, last_level)


@kernel()
def _search(fields: Any, queries: Floats, rows: Ints, distances: Floats, last_level: Floats) -> None:
    index = Index(*fields)  # A plain tuple crosses into numba several times faster than a named one.
    found, k = Neighbours(rows, distances, last_level), rows.shape[1]
    pending = np.empty(len(queries), np.int64)
    for row in range(len(queries)):
        pending[row] = row
    waiting, room = len(queries), 2 * k + 4 * WIDTH
    while waiting:
        tile = max(1, min(waiting, _TILE, _TILE_ENTRIES // room))
        # Few allocations, shared out: with one query, each costs as much as scanning a leaf.
        whole = np.empty((6, tile), np.int64)
        exact, order = np.empty((2, room)), np.empty((2, room + 1), np.int64)
        work = Workspace(
            np.empty((tile, queries.shape[1]), np.float32),
            np.empty((tile, index.sizes.shape[1]), np.float32),
            np.empty(tile),
            np.empty(tile, np.float32),
            np.empty((tile, len(index.group_boxes) * WIDTH), np.float32),
            np.empty((tile, WIDTH), np.float32),
            np.empty((tile, room), np.float32),
            np.empty((tile, room), np.int64),
            whole[0],
            whole[1],
            whole[2],
            whole[3],
            whole[4],
            whole[5],
            np.empty((tile, WIDTH), np.float32),
        )
        waiting = _search_tiles(index, queries, pending[:waiting], work, exact, order, found)
        room *= 8  # Queries with more ties than the shortlist holds go again with more room.


@helper
def _search_tiles(
    index: Index, queries: Floats, pending: Ints, work: Workspace, exact: Floats, order: Ints, found: Neighbours
) -> int:
    """Returns how many queries overflowed, having moved them to the front of `pending`."""
    overflowed = 0
    for start in range(0, len(pending), len(work.counts)):
        rows = pending[start : start + len(work.counts)]
        shortlist(index, queries, rows, work, found.rows.shape[1])
        for query in range(len(rows)):
            count = work.counts[query]
            if count == OVERFLOWED:
                pending[overflowed] = rows[query]
                overflowed += 1
                continue
            _measure(index, queries[rows[query]], work.points[query, :count], exact[0])
            distances, points = exact[1, :count], order[0, :count]
            _sort_roughly(exact[0, :count], work.points[query, :count], order[1, : count + 1], distances, points)
            _sort(distances, points)
            _list_rows(index, distances, points, found, rows[query])
    return overflowed


@helper
def _measure(index: Index, query: Floats, points: Ints, distances: Floats) -> None:
    numbers = len(index.centre)
    for at in range(len(points)):
        point = index.points[np.uint64(points[at])]
        total = sum_of_squared_gaps(query, point, numbers) if index.squared else sum_of_gaps(query, point, numbers)
        for axis in range(len(index.costs)):
            total += index.costs[axis] * (query[numbers + axis] != point[numbers + axis])
        distances[at] = np.sqrt(total) if index.squared else total


@helper
def _sort_roughly(distances: Floats, points: Ints, starts: Ints, new_distances: Floats, new_points: Ints) -> None:
    """Deal into buckets by distance, which leaves the real sort few surprises to mispredict."""
    low = high = distances[0]
    for distance in distances:
        low, high = min(low, distance), max(high, distance)
    scale = (len(points) - 1) / (high - low + 1e-300)
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for distance in distances:
        starts[np.uint64((distance - low) * scale) + np.uint64(1)] += 1
    for bucket in range(len(points)):
        starts[bucket + 1] += starts[bucket]
    for at in range(len(points)):
        own = np.uint64((distances[at] - low) * scale)
        place = np.uint64(starts[own])
        new_distances[place], new_points[place] = distances[at], points[at]
        starts[own] += 1


@helper
def _sort(distances: Floats, points: Ints) -> None:
    """Shell sort, in place. Equal distances go by point, so that the order of the scan leaves no trace."""
    step = len(points)
    while step > 1:
        step = 1 if step < 200 else step // 3 | 1
        for last in range(step, len(points)):
            distance, point, at = distances[last], points[last], last
            while at >= step and (
                distances[at - step] > distance or (distances[at - step] == distance and points[at - step] > point)
            ):
                distances[at], points[at] = distances[at - step], points[at - step]
                at -= step
            distances[at], points[at] = distance, point


@helper
def _list_rows(index: Index, distances: Floats, points: Ints, found: Neighbours, query: int) -> None:
    k, listed = found.rows.shape[1], 0
    level_start, level_stop = 0, len(points)
    for at in range(len(points)):
        if distances[at] > distances[level_start] * (1 + TIE_TOLERANCE):
            if listed == k:
                level_stop = at
                break
            level_start = at
        first, last = index.starts[points[at], 0], index.starts[points[at] + 1, 0]
        for member in range(first, min(last, first + k - listed)):
            found.rows[query, listed] = index.rows[member]
            found.distances[query, listed] = distances[level_start]
            listed += 1
    for point in points[level_start:level_stop]:
        found.last_level[query, index.columns] += index.starts[point + 1, 0] - index.starts[point, 0]
        for entry in range(index.starts[point, 1], index.starts[point + 1, 1]):
            found.last_level[query, int(index.tallies[entry, 0])] += index.tallies[entry, 1]
