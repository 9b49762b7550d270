"""Choosing the distance, the weighting and k by cross-validation, with one search per fold and distance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.model.predictor import BLOCK, Estimates
from nearkin.model.voting import WEIGHTINGS, Weighting, vote
from nearkin.parallel import Workers
from nearkin.search.exact import search
from nearkin.training.config import DEFAULT_KS, Basis, Choice, Recipe, Space
from nearkin.training.rows import Rows, deal

FOLDS = 10
MAX_QUERIES = 20_000  # Larger tables validate a sample of this many rows, in fewer folds.
_MAX_FOLD = 5000
_BRIEF_CELLS, _CELLS_AT_ONCE = 20_000, 20_000_000
_REPEAT_BELOW = 1000  # Rows. A second shuffle steadies the choice where rows are few.
# Handicaps, in units of the noise in a measured loss. Among hundreds of candidates one wins by luck, and a
# small k, whose votes are the noisiest, is the likeliest to.
_STEADY_K = 60
_SMALL_K_HANDICAP = 0.5  # For each factor of e below the steady k.
_LEARNED_HANDICAP = 0.1

Progress = Callable[[str, int, int], None]  # The stage, steps done, steps in all.


class Grid(NamedTuple):
    spaces: list[Space]
    weightings: tuple[Weighting, ...]
    ks: Ints

    @classmethod
    def of(cls, rows: Rows, recipe: Recipe, most_k: int) -> "Grid":
        ks = sorted(set(recipe.ks or DEFAULT_KS))
        weightings = tuple(name for name in WEIGHTINGS if name in (recipe.weightings or WEIGHTINGS))
        return cls(recipe.spaces(rows), weightings, np.array([k for k in ks if k <= most_k] or ks[:1]))

    def choice(self, at: Sequence[int]) -> Choice:
        return Choice(self.spaces[at[0]], self.weightings[at[1]], int(self.ks[at[2]]))

    @property
    def is_settled(self) -> bool:
        return len(self.spaces) == len(self.weightings) == len(self.ks) == 1


@dataclass(frozen=True)
class Selection:
    grid: Grid
    folds: list[Ints]  # The rows that each fold held out.
    first_pass: int  # This many folds make the first repeat.
    bases: list[Basis]
    # Both are (fold, space, weighting, k), summed over the fold's rows.
    losses: Floats  # Brier score or squared error.
    hits: Floats
    at: tuple[int, int, int]

    @property
    def choice(self) -> Choice:
        return self.grid.choice(self.at)


def select(rows: Rows, recipe: Recipe, workers: Workers, progress: Progress = lambda *_: None) -> Selection:
    folds, first_pass = _plan(rows, recipe.seed)
    grid = Grid.of(rows, recipe, len(rows) - max(map(len, folds), default=0))
    results = []
    for result in _suited(workers, rows, grid).map(_score_fold, rows, [(held, recipe, grid) for held in folds]):
        results.append(result)
        progress("Cross-validating", len(results), len(folds))
    shape = (len(folds), len(grid.spaces), len(grid.weightings), len(grid.ks))
    losses, squares, hits = (np.reshape([result[1][part] for result in results], shape) for part in range(3))
    repeats = len(folds) / first_pass if folds else 1
    at = _best(grid, losses.sum(axis=0) / repeats, squares.sum(axis=0) / repeats)
    return Selection(grid, folds, first_pass, [result[0] for result in results], losses, hits, at)


def out_of_fold(rows: Rows, selection: Selection, workers: Workers) -> list[Estimates]:
    """The chosen candidate's estimates for the rows of each fold in the first repeat."""
    folds = zip(selection.folds[: selection.first_pass], selection.bases, strict=False)
    tasks = [(held, basis, selection.choice) for held, basis in folds]
    return list(_suited(workers, rows, selection.grid).map(_estimate_fold, rows, tasks))


def _suited(workers: Workers, rows: Rows, grid: Grid) -> Workers:
    """Each running fold copies the table. Folds of a few milliseconds would only contend for the GIL."""
    if workers.on_cluster:
        return workers
    if rows.values.size < _BRIEF_CELLS and all(space.distance != "learned" for space in grid.spaces):
        return Workers(1)
    return Workers(min(workers.jobs, max(2, _CELLS_AT_ONCE // rows.values.size)))


def _plan(rows: Rows, seed: int) -> tuple[list[Ints], int]:
    random = np.random.default_rng([seed, 1])
    count = max(FOLDS, len(rows) // _MAX_FOLD)
    wanted = FOLDS if len(rows) <= MAX_QUERIES else round(MAX_QUERIES * count / len(rows))
    repeats = []
    for _ in range(2 if len(rows) < _REPEAT_BELOW else 1):
        fold_of_row = deal(rows, count, random)
        held = (np.flatnonzero(fold_of_row == fold) for fold in range(count - wanted, count))
        repeats.append([fold for fold in held if len(fold)])
    return [fold for repeat in repeats for fold in repeat], len(repeats[0])


def _without(rows: Rows, held: Ints) -> Rows:
    return rows.take(np.delete(np.arange(len(rows)), held))


def _score_fold(rows: Rows, held: Ints, recipe: Recipe, grid: Grid) -> tuple[Basis, Floats]:
    training = _without(rows, held)
    basis = Basis.fit(training, recipe, grid.spaces)
    ks = np.minimum(grid.ks, len(training))
    losses, squares, hits = sums = np.zeros((3, len(grid.spaces), len(grid.weightings), len(ks)))
    for at, space in enumerate(grid.spaces):
        encoder = basis.encoder(training, space, leanings=False)
        index = encoder.index(training.values, training.outcomes, rows.classes)
        block = max(16, BLOCK * 8 // max(rows.classes, 8))
        for queries in np.split(held, range(block, len(held), block)):
            found = search(index, encoder.encode(rows.values[queries])[0], int(ks[-1]))
            truth = rows.outcomes[queries]
            for way, weighting in enumerate(grid.weightings):
                votes, winners = vote(found, training.outcomes, rows.classes, ks, weighting)
                if rows.classes:
                    votes[np.arange(len(truth)), :, truth.astype(int)] -= 1
                    hits[at, way] += (winners == truth[:, None]).sum(axis=0)
                else:
                    votes -= truth[:, None, None]
                by_query = np.einsum("qkc,qkc->qk", votes, votes)
                losses[at, way] += by_query.sum(axis=0)
                squares[at, way] += np.einsum("qk,qk->k", by_query, by_query)
        del index  # Before the next is built.
    return basis, sums


def _estimate_fold(rows: Rows, held: Ints, basis: Basis, choice: Choice) -> Estimates:
    return basis.predictor(_without(rows, held), choice, leanings=True).estimate(rows.values[held])


def _best(grid: Grid, losses: Floats, squares: Floats) -> tuple[int, int, int]:
    """The least loss, unless a steadier or plainer candidate cannot be told from it. Ties go to the first."""
    learned = np.array([space.distance == "learned" for space in grid.spaces])[:, None, None]
    handicap = _SMALL_K_HANDICAP * np.log(np.maximum(_STEADY_K / grid.ks, 1)) + _LEARNED_HANDICAP * learned
    # The floor lets the handicaps decide among candidates that make no error at all.
    noise = np.sqrt(squares.flat[losses.argmin()]) + 1e-6 * losses.max()
    judged = losses + handicap * noise
    space, weighting, k = np.argwhere(judged <= judged.min() * (1 + 1e-9))[0].tolist()
    return space, weighting, k
