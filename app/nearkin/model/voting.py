"""From neighbours to probabilities or values, for one k or for many in one pass.

Rows tied at the k-th distance share the remaining votes equally. A level vote goes to the class
whose neighbours are nearer. With d₁ the nearest distance, a row at distance d weighs:

    uniform      1
    distance     d₁ / d, so that exact matches take all the weight
    triangular   1 - (d - d₁) / ((dₖ - d₁)(1 + 1/k)), which is zero one average step past the k-th
"""

from typing import Literal, NamedTuple, get_args

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.jit import helper, kernel
from nearkin.search.exact import TIE_TOLERANCE, Neighbours

Weighting = Literal["uniform", "distance", "triangular"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)

_UNIFORM, _DISTANCE, _TRIANGULAR = range(3)
# Every weighting is a mix of three sums over rows: of 1, of d - d₁, and of d₁ / d.
_COUNT, _EXCESS, _INVERSE = range(3)


class VotingRule(NamedTuple):
    """How neighbours become an answer."""

    k: int
    weighting: Weighting
    reliance: float = 0.0  # On the auxiliary model. See prior.py and adjustment.py.


def vote(
    found: Neighbours, outcomes: Floats, classes: int, ks: Ints, weighting: Weighting
) -> tuple[Floats, Ints]:
    """Votes as (query, k, class or value), and winners as (query, k).

    `ks` ascend, up to the k that was searched for.
    """
    return _vote(*found, outcomes, classes, ks, WEIGHTINGS.index(weighting))


def vote_shares(found: Neighbours, k: int, weighting: Weighting) -> Floats:
    """Each listed row's share of the vote among the k nearest, as (query, listed row)."""
    queries, listed = found.rows.shape
    # Hold the vote again with each listed row as a class of its own.
    last_tie = np.zeros((queries, listed + 1))
    last_tie[:, :-1] = found.distances == found.distances[:, -1:]
    last_tie[:, -1] = found.last_tie[:, -1]
    places = np.arange(listed)
    by_place = Neighbours(places[None].repeat(queries, axis=0), found.distances, last_tie)
    shares, _ = vote(by_place, places.astype(np.float64), listed, np.array([k]), weighting)
    return shares[:, 0]


def level_votes(votes: Floats) -> list[int]:
    """The rows of (record, class) in which two classes share the lead."""
    is_level, any_level = _find_level_votes(votes)
    return np.flatnonzero(is_level).tolist() if any_level else []


@kernel(holds_gil=True)
def _find_level_votes(votes: Floats) -> tuple[Flags, bool]:
    is_level = np.zeros(len(votes), np.bool_)
    any_level = False
    for row in range(len(votes)):
        first = second = -np.inf
        for share in votes[row]:
            second = max(second, min(first, share))
            first = max(first, share)
        is_level[row] = first - second <= TIE_TOLERANCE
        any_level |= is_level[row]
    return is_level, any_level


@kernel()
def _vote(
    rows: Ints,
    distances: Floats,
    last_tie: Floats,
    outcomes: Floats,
    classes: int,
    ks: Ints,
    weighting: int,
) -> tuple[Floats, Ints]:
    listed = rows.shape[1]
    columns = last_tie.shape[1] - 1
    votes = np.empty((len(rows), len(ks), columns))
    winners = np.zeros((len(rows), len(ks)), np.int64)
    # The three sums by column, and in one more column over all rows.
    nearer = np.empty((3, columns + 1))  # Over the rows nearer than the k-th.
    sums = np.empty((3, columns + 1))  # Over the rows tied with it, and then over all voters.
    for query in range(len(rows)):
        nearest = distances[query, 0]
        start = 0
        nearer[:] = 0
        for at in range(len(ks)):
            k = ks[at]
            distance = distances[query, k - 1]
            while distances[query, start] < distance:
                outcome = outcomes[rows[query, start]]
                _add_row(nearer, outcome, classes, distances[query, start], nearest)
                start += 1

            sums[:] = 0
            if distance == distances[query, listed - 1]:
                for column in range(columns + 1):
                    _add(sums, column, last_tie[query, column], distance, nearest)
            else:
                place = start
                while distances[query, place] == distance:
                    _add_row(sums, outcomes[rows[query, place]], classes, distance, nearest)
                    place += 1
            tied_share = (k - start) / sums[_COUNT, columns]
            for kind in range(3):
                for column in range(columns + 1):
                    sums[kind, column] = nearer[kind, column] + tied_share * sums[kind, column]

            bandwidth = (distance - nearest) * (1 + 1 / k)
            total = _weight(sums, columns, weighting, bandwidth)
            for column in range(columns):
                votes[query, at, column] = _weight(sums, column, weighting, bandwidth) / total
            winners[query, at] = _winner(votes[query, at], sums)
    return votes, winners


@helper
def _add(sums: Floats, column: int, amount: float, distance: float, nearest: float) -> None:
    sums[_COUNT, column] += amount
    sums[_EXCESS, column] += amount * (distance - nearest)
    sums[_INVERSE, column] += amount if distance == nearest else amount * nearest / distance


@helper
def _add_row(sums: Floats, outcome: float, classes: int, distance: float, nearest: float) -> None:
    column = int(outcome) if classes else 0
    amount = 1.0 if classes else outcome
    _add(sums, column, amount, distance, nearest)
    _add(sums, sums.shape[1] - 1, 1.0, distance, nearest)


@helper
def _weight(sums: Floats, column: int, weighting: int, bandwidth: float) -> float:
    if weighting == _DISTANCE:
        return float(sums[_INVERSE, column])
    if weighting == _TRIANGULAR and bandwidth > 0:
        return float(sums[_COUNT, column] - sums[_EXCESS, column] / bandwidth)
    return float(sums[_COUNT, column])


@helper
def _winner(votes: Floats, sums: Floats) -> int:
    best = 0
    for column in range(1, len(votes)):
        lead = votes[column] - votes[best]
        if lead > TIE_TOLERANCE:
            best = column
        elif lead >= -TIE_TOLERANCE and votes[column] > 0:
            mean_excess = sums[_EXCESS, column] / sums[_COUNT, column]
            best_mean_excess = sums[_EXCESS, best] / sums[_COUNT, best]
            if mean_excess < best_mean_excess * (1 - TIE_TOLERANCE):
                best = column
    return best
