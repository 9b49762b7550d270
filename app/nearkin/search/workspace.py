"""The working memory of the search, for one tile of queries."""

from typing import NamedTuple

from nearkin.arrays import Floats, Ints, Singles

OVERFLOWED = -1


class Workspace(NamedTuple):
    """Each array has a row for each query of the tile.

    A *sum* is a distance in the index's zoomed units, squared if it is Euclidean.
    """

    queries: Singles  # Centred and zoomed, like the leaves.
    slice_totals: Singles  # As in the index.
    extents: Floats  # The sum between the query and the centre.
    limits: Singles  # Sums above this cannot matter.
    group_bounds: Singles  # The least sum to any point of each group.
    leaf_bounds: Singles  # The same for each leaf of the current group.
    leaf_sums: Singles  # To each point of the current leaf, over the axes so far.
    sums: Singles  # To the shortlisted points, with room for 64 more at the end.
    points: Ints  # The shortlisted points.
    counts: Ints  # The length of the shortlist, or OVERFLOWED.
    tighten_at: Ints  # The length at which the limit is next lowered.
    home_groups: Ints  # The nearest group.
    seeded: Ints  # A mask of the home group's leaves that were scanned first.
    group_queries: Ints  # A list of the queries that need the current group.
    leaf_queries: Ints  # A list of those that need the current leaf.
    # These have a row for each query of the current block, as blocks.py takes and gives them.
    block_starts: Ints
    shared: Singles
