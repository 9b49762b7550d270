"""From neighbours to probabilities or values, for one k or for many in one pass.

Rows tied at the k-th distance share the remaining votes equally. A level vote goes to the class whose
neighbours are nearer. Under distance weights, exact matches take all the weight.
"""

from typing import Literal, get_args

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import helper, kernel
from nearkin.search.exact import TIE_TOLERANCE, Neighbours

Weighting = Literal["uniform", "distance", "triangular"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)

_UNIFORM, _DISTANCE, _TRIANGULAR = range(3)
# Every weighting is a mix of three sums over rows: of 1, of the distance beyond the nearest, and of closeness.
_COUNT, _BEYOND, _CLOSENESS = range(3)


def vote(found: Neighbours, outcomes: Floats, classes: int, ks: Ints, weighting: Weighting) -> tuple[Floats, Ints]:
    """Votes as (query, k, class or value) and winners as (query, k). `ks` ascend, up to the k searched for."""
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
    return vote(by_place, places.astype(np.float64), listed, np.array([k]), weighting)[0][:, 0]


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
    listed, columns = rows.shape[1], last_tie.shape[1] - 1
    votes = np.empty((len(rows), len(ks), columns))
    winners = np.zeros((len(rows), len(ks)), np.int64)
    # Sums over the rows nearer than the current level, and at it. The extra column is over all classes.
    nearer, level = np.empty((3, columns + 1)), np.empty((3, columns + 1))
    for query in range(len(rows)):
        nearest, start = distances[query, 0], 0
        nearer[:] = 0
        for at in range(len(ks)):
            k = ks[at]
            distance = distances[query, k - 1]
            while distances[query, start] < distance:
                _add_row(nearer, outcomes[rows[query, start]], classes, distances[query, start], nearest)
                start += 1
            level[:] = 0
            if distance == distances[query, listed - 1]:
                for column in range(columns + 1):
                    _add(level, column, last_tie[query, column], distance, nearest)
            else:
                place = start
                while distances[query, place] == distance:
                    _add_row(level, outcomes[rows[query, place]], classes, distance, nearest)
                    place += 1
            share = (k - start) / level[_COUNT, columns]
            for kind in range(3):
                for column in range(columns + 1):
                    level[kind, column] = nearer[kind, column] + share * level[kind, column]
            # Triangular weights fall in a line, to zero one average step past the k-th row.
            base = (distance - nearest) * (1 + 1 / k)
            total = _weight(level, columns, weighting, base)
            for column in range(columns):
                votes[query, at, column] = _weight(level, column, weighting, base) / total
            winners[query, at] = _winner(votes[query, at], level)
    return votes, winners


@helper
def _add(sums: Floats, column: int, amount: float, distance: float, nearest: float) -> None:
    sums[_COUNT, column] += amount
    sums[_BEYOND, column] += amount * (distance - nearest)
    sums[_CLOSENESS, column] += amount if distance == nearest else amount * nearest / distance


@helper
def _add_row(sums: Floats, outcome: float, classes: int, distance: float, nearest: float) -> None:
    _add(sums, int(outcome) if classes else 0, 1.0 if classes else outcome, distance, nearest)
    _add(sums, sums.shape[1] - 1, 1.0, distance, nearest)


@helper
def _weight(sums: Floats, column: int, weighting: int, base: float) -> float:
    if weighting == _DISTANCE:
        return float(sums[_CLOSENESS, column])
    if weighting == _TRIANGULAR and base > 0:
        return float(sums[_COUNT, column] - sums[_BEYOND, column] / base)
    return float(sums[_COUNT, column])


@helper
def _winner(votes: Floats, sums: Floats) -> int:
    best = 0
    for column in range(1, len(votes)):
        lead = votes[column] - votes[best]
        if lead > TIE_TOLERANCE:
            best = column
        elif lead >= -TIE_TOLERANCE and votes[column] > 0:
            mean_beyond = sums[_BEYOND, column] / sums[_COUNT, column]
            if mean_beyond < sums[_BEYOND, best] / sums[_COUNT, best] * (1 - TIE_TOLERANCE):
                best = column
    return best
