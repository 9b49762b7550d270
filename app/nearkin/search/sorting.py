"""Sorting a shortlist by distance, inside a kernel and without allocating."""

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import helper
from nearkin.search.candidates import count_at_most, end_with_nans
from nearkin.search.workspace import Workspace

_INSERTION_SORT_BELOW = 200
_MOST_RANKED = 2000


@helper
def rank_sort(work: Workspace, query: int, taken: Ints, points: Ints) -> None:
    """Copy the shortlist in the order of its float32 sums, which leaves the real sort little to do.

    Counting each sum's rank takes no branch, and for a short list that outweighs its n² steps.
    `taken` is scratch space, one longer than `points`.
    """
    end_with_nans(work, query)
    for at in range(len(taken)):
        taken[at] = 0
    for at in range(len(points) - 1, -1, -1):
        total = work.sums[query, np.uint64(at)]
        rank = count_at_most(work, query, total) if len(points) <= _MOST_RANKED else at + 1
        taken[np.uint64(rank)] += 1  # Equal sums have one rank, and the places below it.
        place = rank - taken[np.uint64(rank)]
        points[np.uint64(place)] = work.points[query, np.uint64(at)]


@helper
def shell_sort(distances: Floats, points: Ints) -> None:
    """In place. Equal distances go by point, so that the order of the scan leaves no trace."""
    step = len(points)
    while step > 1:
        step = 1 if step < _INSERTION_SORT_BELOW else step // 3 | 1
        for last in range(step, len(points)):
            distance = distances[last]
            point = points[last]
            at = last
            while at >= step and _follows(distances[at - step], points[at - step], distance, point):
                distances[at] = distances[at - step]
                points[at] = points[at - step]
                at -= step
            distances[at] = distance
            points[at] = point


@helper
def _follows(distance: float, point: int, other_distance: float, other_point: int) -> bool:
    return distance > other_distance or (distance == other_distance and point > other_point)
