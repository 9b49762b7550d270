"""Exact nearest neighbours, the same for a query whether it comes alone or in a batch."""

from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.compiling import helper, kernel
from nearkin.core.index import Index
from nearkin.core.lanes import WIDTH
from nearkin.core.shortlist import OVERFLOWED, Workspace, shortlist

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
    return Neighbours(*_search(tuple(index), queries, k))


@kernel()
def _search(fields: tuple, queries: Floats, k: int) -> tuple[Ints, Floats, Floats]:  # type: ignore[type-arg]
    index = Index(*fields)  # A plain tuple crosses into numba several times faster than a named one.
    found = Neighbours(
        np.empty((len(queries), k), np.int64),
        np.empty((len(queries), k)),
        np.zeros((len(queries), index.columns + 1)),
    )
    pending = np.empty(len(queries), np.int64)
    for row in range(len(queries)):
        pending[row] = row
    waiting, room = len(queries), 2 * k + 4 * WIDTH
    while waiting:
        tile = max(1, min(waiting, _TILE, _TILE_ENTRIES // room))
        work = Workspace(
            np.empty((tile, queries.shape[1]), np.float32),
            np.empty(tile),
            np.empty(tile, np.float32),
            np.empty((tile, len(index.group_boxes) * WIDTH), np.float32),
            np.empty((tile, WIDTH), np.float32),
            np.empty((tile, room), np.float32),
            np.empty((tile, room), np.int64),
            np.empty(tile, np.int64),
            np.empty(tile, np.int64),
            np.empty(tile, np.int64),
            np.empty(tile, np.int64),
            np.empty(tile, np.int64),
            np.empty(WIDTH, np.float32),
        )
        exact = np.empty(room)
        overflowed = 0
        for start in range(0, waiting, tile):
            rows = pending[start : min(start + tile, waiting)]
            shortlist(index, queries, rows, work, k)
            for query in range(len(rows)):
                if work.counts[query] == OVERFLOWED:
                    pending[overflowed] = rows[query]
                    overflowed += 1
                else:
                    points = work.points[query, : work.counts[query]]
                    _measure(index, queries[rows[query]], points, exact)
                    _sort(exact, points)
                    _list_rows(index, exact, points, found, rows[query])
        # Queries with more ties than the shortlist holds go again with more room.
        waiting, room = overflowed, room * 8
    return found.rows, found.distances, found.last_level


@kernel(_nrt=False, fastmath={"reassoc"})
def _measure(index: Index, query: Floats, points: Ints, distances: Floats) -> None:
    numbers = len(index.centre)
    for at in range(len(points)):
        point, total = index.points[points[at]], 0.0
        if index.squared:
            for axis in range(numbers):
                total += (query[axis] - point[axis]) * (query[axis] - point[axis])
        else:
            for axis in range(numbers):
                total += abs(query[axis] - point[axis])
        for axis in range(len(index.costs)):
            total += index.costs[axis] * (query[numbers + axis] != point[numbers + axis])
        distances[at] = np.sqrt(total) if index.squared else total


@helper
def _sort(distances: Floats, points: Ints) -> None:
    """Shell sort, in place. Equal distances go by point, so that the order of the scan leaves no trace."""
    step = len(points)
    while step > 1:
        step = 1 if step < 24 else step // 3 | 1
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
