"""One query's shortlist: adding points to it, and lowering its limit as it fills."""

import numpy as np

from nearkin.jit import helper
from nearkin.search import simd
from nearkin.search.error_bound import widened
from nearkin.search.index import Index
from nearkin.search.simd import WIDTH
from nearkin.search.workspace import OVERFLOWED, Workspace

_BISECTION_TOLERANCE = 0.004  # A limit this much too high lets in few more points.


@helper
def append(index: Index, leaf: int, work: Workspace, query: int, lanes: int, k: int) -> None:
    """Shortlist the points of a leaf that the mask `lanes` picks."""
    count = np.uint64(work.counts[query])
    sums = work.sums[query]
    points = work.points[query]
    leaf_sums = work.leaf_sums[query]
    while lanes:
        lane = simd.lowest_bit(lanes)
        lanes &= lanes - 1
        sums[count] = leaf_sums[np.uint64(lane)]
        points[count] = leaf * WIDTH + lane
        count += np.uint64(1)
    work.counts[query] = count
    if work.counts[query] >= work.tighten_at[query]:
        tighten(index, work, query, k)


@helper
def tighten(index: Index, work: Workspace, query: int, k: int) -> None:
    """Lower the limit to just above the k-th sum, and drop the points beyond it."""
    count = work.counts[query]
    end_with_nans(work, query)
    total = _total_holding(work, query, k)
    if total < np.inf:
        sliced = index.slice_totals.shape[1] > 0
        limit = widened(total, work.extents[query], work.queries.shape[1], index.squared, sliced)
        work.limits[query] = min(work.limits[query], np.float32(limit))
        count = _drop_beyond_limit(work, query)
    room = work.sums.shape[1] - 2 * WIDTH
    work.counts[query] = count
    work.tighten_at[query] = min(count + count // 2 + 2, room)
    if count >= room * 3 // 4:
        work.counts[query] = OVERFLOWED
        work.limits[query] = -1


@helper
def _total_holding(work: Workspace, query: int, k: int) -> float:
    """By bisection, a sum that k points and few more are within. Infinity if there is none yet."""
    low = 0.0
    high = float(work.limits[query])
    if high == np.inf:
        high = 0.0
        for at in range(work.counts[query]):
            high = max(high, float(work.sums[query, at]))
    within = count_at_most(work, query, high)
    if within < k:
        return np.inf
    while within > k + (k >> 3) and high - low > high * _BISECTION_TOLERANCE + 1e-30:
        middle = (low + high) / 2
        within_middle = count_at_most(work, query, middle)
        # Selections, not branches: the processor cannot predict this test.
        enough = within_middle >= k
        low, high = (low, middle) if enough else (middle, high)
        within = within_middle if enough else within
    return high


@helper
def end_with_nans(work: Workspace, query: int) -> None:
    """Before counting, which reads whole vectors."""
    end = query * work.sums.shape[1] + work.counts[query]
    simd.store(work.sums, end, simd.splat(np.float32(np.nan)))


@helper
def count_at_most(work: Workspace, query: int, limit: float) -> int:
    count = 0
    for start in range(0, work.counts[query], WIDTH):
        sums = simd.load(work.sums, query * work.sums.shape[1] + start)
        count += simd.count_bits(simd.at_most(sums, np.float32(limit)))
    return count


@helper
def _drop_beyond_limit(work: Workspace, query: int) -> int:
    """Returns how many points are left."""
    limit = work.limits[query]
    sums = work.sums[query]
    points = work.points[query]
    kept = np.uint64(0)
    for at in range(work.counts[query]):
        total = sums[np.uint64(at)]
        sums[kept] = total
        points[kept] = points[np.uint64(at)]
        kept += np.uint64(total <= limit)
    return int(np.int64(kept))
