"""Shapley values of a game whose coalitions can be scored many at a time.

With few players every coalition is scored. With more, a seeded sample is, each with its
complement, and the values are the least-squares fit that adds up to the whole (Lundberg and Lee,
2017; Covert and Lee, 2021). Over all coalitions, under Shapley's kernel, that fit is exact.
"""

from collections.abc import Callable
from functools import lru_cache
from math import comb

import numpy as np

from nearkin.arrays import Flags, Floats, Ints

MOST_EXACT = 10  # Players.

_COALITIONS = 2**MOST_EXACT


def shapley_values(players: int, worth: Callable[[Flags], Floats]) -> tuple[float, Floats]:
    """The worth of no player, and each one's value. `worth` takes (coalition, player)."""
    coalitions, solution = _design(players)
    worths = worth(coalitions)
    return float(worths[0]), solution @ (worths[1:] - worths[0])


@lru_cache(32)
def _design(players: int) -> tuple[Flags, Floats]:
    """Coalitions, of which the first is empty and the last whole, and the fit as a matrix."""
    inner, weights = _every_coalition(players) if players <= MOST_EXACT else _sample(players)
    # How worth grows with mere size favours no player, and would be most of the fit's noise.
    sizes = inner.sum(axis=1)
    centred = inner.astype(np.float64)
    for size in np.unique(sizes):
        centred[sizes == size] -= centred[sizes == size].mean(axis=0)
    weighted = centred.T * weights
    # The last row and column are the constraint's, with its Lagrange multiplier.
    system = np.ones((players + 1, players + 1))
    system[:-1, :-1] = weighted @ centred
    system[-1, -1] = 0
    sides = np.zeros((players + 1, len(inner) + 1))
    sides[:-1, :-1] = weighted
    sides[-1, -1] = 1
    coalitions = np.vstack([np.zeros(players, bool), inner, np.ones(players, bool)])
    solution = np.linalg.solve(system, sides).astype(np.float64)
    return coalitions.astype(bool), solution[:-1]


def _every_coalition(players: int) -> tuple[Flags, Floats]:
    masks = np.arange(1, 2**players - 1)  # Neither nobody nor everybody.
    coalitions = (masks[:, None] >> np.arange(players)) % 2 == 1
    sizes = coalitions.sum(axis=1)
    of_size = np.array([comb(players, size) for size in sizes])
    return coalitions, _size_weights(players, sizes) / of_size


def _sample(players: int) -> tuple[Flags, Floats]:
    """Every single player, and larger coalitions as often as their size weighs."""
    sizes = np.arange(2, players - 1)
    weights = _size_weights(players, sizes)
    count = _COALITIONS // 2 - 1 - players
    # Evenly along the sizes' cumulative weight, which is steadier than drawing them.
    places = (np.arange(count) + 0.5) / count * weights.sum()
    drawn = sizes[np.cumsum(weights).searchsorted(places)]
    in_order = np.tile(np.arange(players), (count, 1))
    ranks = np.random.default_rng(0).permuted(in_order, axis=1)
    half = np.vstack([np.eye(players, dtype=bool), ranks < drawn[:, None]])
    of_single = _size_weights(players, np.ones(players, int)) / players
    of_half = np.concatenate([of_single, np.full(count, weights.sum() / count / 2)])
    return np.vstack([half, ~half]), np.tile(of_half, 2)


def _size_weights(players: int, sizes: Ints) -> Floats:
    """Shapley's kernel, summed over the coalitions of each size."""
    return (players - 1) / (sizes * (players - sizes))
