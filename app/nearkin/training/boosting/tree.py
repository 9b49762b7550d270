"""Growing one oblivious tree from histograms of the gradients.

With G and H the sums of a leaf's gradients and curvatures, its Newton step is G / (H + λ), and it
lowers the loss by about G² / (H + λ) (Chen and Guestrin, 2016). Each depth takes the one split that
gains most over all leaves.
"""

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats, Ints, Singles
from nearkin.jit import helper, kernel
from nearkin.metric.trees import DEPTH

Bins = NDArray[np.uint8]

BINS = 248
# A candidate tries only every so many thresholds, from a random first one. That is quicker, and
# the trees add up to a smoother function.
STRIDE = 8
LEAVES = 2**DEPTH

_COARSE_BINS = BINS // STRIDE + 1


@kernel(fastmath=True)
def grow_tree(
    bins: Bins, gradients: Singles, candidates: Ints, shifts: Ints, ridge: float
) -> tuple[Ints, Ints, Floats, NDArray[np.uint32]]:
    """By depth, an input and its first bin to the right. Then the leaves' steps and the rows' leaf.

    `bins` is (input, row). `gradients` is (output, row), with the curvatures as one more output.
    `candidates` and their `shifts`, which are below STRIDE, are (depth, candidate).
    """
    outputs = len(gradients) - 1
    leaf_of_row = np.zeros(bins.shape[1], np.uint32)
    sums = np.empty((outputs + 1, _COARSE_BINS, LEAVES), np.float32)
    splits = np.empty(DEPTH, np.int64)
    first_bins = np.empty(DEPTH, np.int64)
    for depth in range(DEPTH):
        best_gain = np.float32(-1)
        for at in range(candidates.shape[1]):
            shift = shifts[depth, at]
            _sum_up(bins[candidates[depth, at]], shift, leaf_of_row, gradients, 1 << depth, sums)
            for last in range(_COARSE_BINS - 1):
                gain = _gain(sums, last, 1 << depth, np.float32(ridge))
                if gain > best_gain:
                    best_gain = gain
                    splits[depth] = candidates[depth, at]
                    first_bins[depth] = (last + 1) * STRIDE - shift
        chosen = bins[splits[depth]]
        first_bin = first_bins[depth]
        for row in range(len(chosen)):
            leaf_of_row[row] |= (chosen[row] >= first_bin) << depth

    # A literal would compile it a second time.
    _sum_up(bins[0], np.int64(0), leaf_of_row, gradients, np.int64(LEAVES), sums)
    steps = np.empty((outputs, LEAVES))
    for output in range(outputs):
        for leaf in range(LEAVES):
            curvature = sums[outputs, -1, leaf] + ridge
            steps[output, leaf] = sums[output, -1, leaf] / curvature
    return splits, first_bins, steps, leaf_of_row


@helper
def _sum_up(
    bins: Bins,
    shift: int | np.int64,
    leaf_of_row: NDArray[np.uint32],
    gradients: Singles,
    leaves: int | np.int64,
    sums: Singles,
) -> None:
    """Into (output, coarse bin, leaf): over the leaf's rows in that bin or a lower one."""
    for output in range(len(sums)):
        for coarse in range(_COARSE_BINS):
            for leaf in range(leaves):
                sums[output, coarse, leaf] = 0
    # Two outputs to a pass, which is all of them unless there are three classes or more.
    for first in range(0, len(sums), 2):
        second = min(first + 1, len(sums) - 1)
        counts = np.float32(second > first)
        for row in range(len(bins)):
            coarse_bin = np.uint64((bins[row] + shift) // STRIDE)
            sums[first, coarse_bin, leaf_of_row[row]] += gradients[first, row]
            sums[second, coarse_bin, leaf_of_row[row]] += gradients[second, row] * counts
    for output in range(len(sums)):
        for coarse in range(1, _COARSE_BINS):
            for leaf in range(leaves):
                sums[output, coarse, leaf] += sums[output, coarse - 1, leaf]


@helper
def _gain(sums: Singles, last: int, leaves: int, ridge: np.float32) -> np.float32:
    curvatures = len(sums) - 1
    gain = np.float32(0)
    for output in range(curvatures):
        for leaf in range(leaves):
            left = sums[output, last, leaf]
            right = sums[output, _COARSE_BINS - 1, leaf] - left
            left_curvature = sums[curvatures, last, leaf]
            right_curvature = sums[curvatures, _COARSE_BINS - 1, leaf] - left_curvature
            gain += left * left / (left_curvature + ridge)
            gain += right * right / (right_curvature + ridge)
    return gain
