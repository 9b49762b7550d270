"""Sorting a shortlist by distance, inside a kernel and without allocating."""

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import helper

_INSERTION_SORT_BELOW = 200


@helper
def bucket_sort(
    distances: Floats, points: Ints, starts: Ints, new_distances: Floats, new_points: Ints
) -> None:
    """Copy into rough order, which leaves the real sort few branches to mispredict.

    There is a bucket for each point. `starts` is scratch space, one longer than `points`.
    """
    low = high = distances[0]
    for distance in distances:
        low = min(low, distance)
        high = max(high, distance)
    scale = (len(points) - 1) / (high - low + 1e-300)
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for distance in distances:
        starts[np.uint64((distance - low) * scale) + np.uint64(1)] += 1
    for bucket in range(len(points)):
        starts[bucket + 1] += starts[bucket]
    for at in range(len(points)):
        own_bucket = np.uint64((distances[at] - low) * scale)
        place = np.uint64(starts[own_bucket])
        new_distances[place] = distances[at]
        new_points[place] = points[at]
        starts[own_bucket] += 1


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
