"""Exact nearest neighbours, the same for a query whether it comes alone or in a batch.

The shortlist is measured again in float64, as sums of differences, and only those distances decide.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import helper, kernel
from nearkin.search.blocks import BLOCK
from nearkin.search.index import Index, build_index
from nearkin.search.shortlist import shortlist
from nearkin.search.simd import WIDTH, sum_absolute_differences, sum_squared_differences
from nearkin.search.sorting import rank_sort, shell_sort
from nearkin.search.workspace import OVERFLOWED, Workspace

TIE_TOLERANCE = 1e-9  # Distances this close, relatively, differ by rounding alone.

_TILE_QUERIES = 128
_TILE_ENTRIES = 2**18  # Shortlist entries for a whole tile, which bounds the working memory.


class Neighbours(NamedTuple):
    """The k nearest rows of each query, nearest first. Tied rows have exactly equal distances."""

    rows: Ints  # (query, k)
    distances: Floats  # (query, k)
    # (query, column of the vote + 1): all rows at the last distance, listed or not. Their count by
    # class, or their summed outcome, and then their number.
    last_tie: Floats


def search(index: Index, queries: Floats, k: int) -> Neighbours:
    """`k` is at most the number of rows, and `queries` is contiguous."""
    # Made here, because an array takes several times longer to come out of numba than to go in.
    rows = np.empty((len(queries), k), np.int64)
    distances = np.empty((len(queries), k))
    last_tie = np.zeros((len(queries), index.columns + 1))
    _search(index[:], queries, rows, distances, last_tie)
    return Neighbours(rows, distances, last_tie)


def search_among(index: Index, rows: Ints, queries: Floats, k: int) -> Neighbours:
    """For one query, only among some `rows`. It tallies no outcomes.

    All are measured, and the nearest get an index of their own, whose search settles the ties.
    """
    point_of_row = np.empty(len(index.rows), np.int64)
    rows_by_point = np.diff(index.starts[:, 0])
    point_of_row[index.rows] = np.arange(len(index.points)).repeat(rows_by_point)
    distances = np.empty(len(rows))
    _measure_points(index[:], queries[0], point_of_row[rows], distances)
    kth_distance = np.partition(distances, k - 1)[k - 1]
    rows = rows[distances <= kth_distance * (1 + 4 * TIE_TOLERANCE)]
    mismatch = np.sqrt(index.mismatch_costs) if index.squared else index.mismatch_costs
    part = build_index(
        index.points[point_of_row[rows]],
        mismatch=mismatch,
        squared=index.squared,
        outcomes=np.zeros(len(rows)),
        classes=0,
    )
    found = search(part, queries, k)
    return found._replace(rows=rows[found.rows])


@kernel()
def _measure_points(fields: Any, query: Floats, points: Ints, distances: Floats) -> None:
    _measure(Index(*fields), query, points, distances)


@kernel()
def _search(fields: Any, queries: Floats, rows: Ints, distances: Floats, last_tie: Floats) -> None:
    index = Index(*fields)  # A plain tuple crosses into numba several times faster.
    found = Neighbours(rows, distances, last_tie)
    pending = np.empty(len(queries), np.int64)
    for query in range(len(queries)):
        pending[query] = query
    waiting = len(queries)
    room = 2 * rows.shape[1] + 4 * WIDTH
    while waiting:
        tile = max(1, min(waiting, _TILE_QUERIES, _TILE_ENTRIES // room))
        # One allocation for six arrays: with one query, each costs as much as scanning a leaf.
        integers = np.empty((6, tile), np.int64)
        work = Workspace(
            queries=np.empty((tile, queries.shape[1]), np.float32),
            slice_totals=np.empty((tile, index.slice_totals.shape[1]), np.float32),
            extents=np.empty(tile),
            limits=np.empty(tile, np.float32),
            group_bounds=np.empty((tile, len(index.group_boxes) * WIDTH), np.float32),
            leaf_bounds=np.empty((tile, WIDTH), np.float32),
            leaf_sums=np.empty((tile, WIDTH), np.float32),
            sums=np.empty((tile, room), np.float32),
            points=np.empty((tile, room), np.int64),
            counts=integers[0],
            tighten_at=integers[1],
            home_groups=integers[2],
            seeded=integers[3],
            group_queries=integers[4],
            leaf_queries=integers[5],
            block_starts=np.empty(BLOCK, np.int64),
            shared=np.empty((BLOCK, WIDTH), np.float32),
        )
        scratch = np.empty(room), np.empty((2, room + 1), np.int64)
        waiting = _search_tiles(index, queries, pending[:waiting], work, scratch, found)
        room *= 8  # Queries with more ties than the shortlist holds go again with more room.


@helper
def _search_tiles(
    index: Index,
    queries: Floats,
    pending: Ints,
    work: Workspace,
    scratch: tuple[Floats, Ints],
    found: Neighbours,
) -> int:
    """Returns how many queries overflowed, having moved them to the front of `pending`."""
    floats, integers = scratch
    overflowed = 0
    for start in range(0, len(pending), len(work.counts)):
        tile = pending[start : start + len(work.counts)]
        shortlist(index, queries, tile, work, found.rows.shape[1])
        for query in range(len(tile)):
            count = work.counts[query]
            if count == OVERFLOWED:
                pending[overflowed] = tile[query]
                overflowed += 1
                continue
            distances = floats[:count]
            points = integers[0, :count]
            rank_sort(work, query, integers[1, : count + 1], points)
            _measure(index, queries[tile[query]], points, distances)
            shell_sort(distances, points)
            _list_rows(index, distances, points, found, tile[query])
    return overflowed


@helper
def _measure(index: Index, query: Floats, points: Ints, distances: Floats) -> None:
    numbers = len(index.centre)
    for at in range(len(points)):
        point = index.points[np.uint64(points[at])]
        if index.squared:
            total = sum_squared_differences(query, point, numbers)
        else:
            total = sum_absolute_differences(query, point, numbers)
        for axis in range(len(index.mismatch_costs)):
            total += index.mismatch_costs[axis] * (query[numbers + axis] != point[numbers + axis])
        distances[at] = np.sqrt(total) if index.squared else total


@helper
def _list_rows(
    index: Index, distances: Floats, points: Ints, found: Neighbours, query: int
) -> None:
    """Write the first k rows of the sorted points, and tally all that tie with the last."""
    rows = found.rows[query]
    listed_distances = found.distances[query]
    listed = 0
    tie_start = 0
    tie_stop = len(points)
    tied = distances[0]
    for at in range(len(points)):
        if distances[at] > tied * (1 + TIE_TOLERANCE):
            if listed == len(rows):
                tie_stop = at
                break
            tie_start = at
            tied = distances[at]
        # Unsigned indices spare numba's test for a negative one.
        member = index.starts[np.uint64(points[at]), 0]
        stop = index.starts[np.uint64(points[at] + 1), 0]
        while listed < len(rows):
            rows[np.uint64(listed)] = index.rows[np.uint64(member)]
            listed_distances[np.uint64(listed)] = tied
            listed += 1
            member += 1
            if member == stop:
                break
    for point in points[tie_start:tie_stop]:
        members = index.starts[point + 1, 0] - index.starts[point, 0]
        found.last_tie[query, index.columns] += members
        for entry in range(index.starts[point, 1], index.starts[point + 1, 1]):
            column = int(index.tallies[entry, 0])
            found.last_tie[query, column] += index.tallies[entry, 1]
