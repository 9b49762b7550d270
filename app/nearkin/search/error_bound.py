"""How far float32 can mislead the shortlist, and so how much its limit must be widened.

Let u = 2⁻²⁴ be float32's unit roundoff, n the number of axes, and g = (n + 8)u. Measure from the
index's centre, in the distance's own norm. For a query q and a point p:

    D   is the true distance,
    D'  the distance between q and p once each coordinate is rounded to float32,
    S'  that as a sum: D'² if it is Euclidean, else D',
    S   the sum as the scan computes it, and
    E   the query's extent: |q|² if it is Euclidean, else |q|.

1. Rounding moves q by at most u|q|, and p by u|p| ≤ u(|q| + D). By the triangle inequality,

       |D' - D| ≤ uD + 2u|q|.

2. A sum of n terms, each made in a few operations, errs by at most g times the sum of their
   magnitudes (Higham, Accuracy and Stability of Numerical Algorithms, chapters 3 and 4). Summed as
   differences, those magnitudes add up to S'. Slices use the terms p², q² and -2pq, which add up
   to at most (|p| + |q|)² ≤ 8E + 2S'; or p, q and -2 min(p, q), at most 3(|p| + |q|) ≤ 6E + 3S'. So

       |S - S'| ≤ 3gS' + C,   where C = 8gE with slices and 0 without.

3. Suppose that k points were measured at S ≤ T. Each has S' ≤ (T + C) / (1 - 3g), by 2. A point
   that is truly as near as one of them, or tied with it to within 10⁻⁹, has a D' that is larger by
   at most a factor 1 + 3u and then 4u|q|, by 1 for each of the two. By 2 again, it is measured at

       S ≤ (√((T + C)(1 + 8g)) + 4u|q|)² + C    if Euclidean,
       S ≤    (T + C)(1 + 8g)  + 4u|q|   + C    if Manhattan,

   up to terms of second order.

`widened` doubles C and 4u|q|, and takes 32g for 8g, which covers those terms and the rounding of
the limit itself. A box, or the first slices of a leaf, has a true sum no larger than any of its
points' and errs no more, so the same limit decides which of them can be skipped.
"""

import numpy as np

from nearkin.jit import helper

_UNIT_ROUNDOFF = 2.0**-24
_UNDERFLOW = 1e-15  # Far above any distance whose terms are too small for float32.


@helper
def widened(total: float, extent: float, axes: int, squared: bool, sliced: bool) -> float:
    """A point measured beyond the result is truly farther than all measured within `total`."""
    relative = (axes + 8) * _UNIT_ROUNDOFF
    cancellation = 16 * relative * extent if sliced else 0.0
    total = (total + cancellation) * (1 + 32 * relative)
    if squared:
        total = (np.sqrt(total) + 8 * _UNIT_ROUNDOFF * np.sqrt(extent) + _UNDERFLOW) ** 2
    else:
        total += 8 * _UNIT_ROUNDOFF * extent + _UNDERFLOW
    return float(total + cancellation)
