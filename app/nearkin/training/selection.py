"""Choosing the distance, the weighting and k, with one search for each fold and distance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.model.predictor import BLOCK_ROWS
from nearkin.model.voting import vote
from nearkin.parallel import Workers
from nearkin.search.exact import search
from nearkin.training.candidates import Choice, Grid, GridPoint, MetricCandidate
from nearkin.training.config import TrainingConfig
from nearkin.training.folds import FoldPlan, plan_folds
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.rows import Rows

_BRIEF_CELLS = 20_000
_CELLS_AT_ONCE = 20_000_000
# Penalties, in units of the noise in a measured loss. Among hundreds of candidates one wins by
# luck, and a small k, whose votes are the noisiest, is the likeliest to.
_STEADY_K = 60
_SMALL_K_PENALTY = 0.5  # For each factor of e below the steady k.
_LEARNED_PENALTY = 0.1

_LOSS, _SQUARED_LOSS, _HITS = range(3)

Progress = Callable[[str, float], None]  # Takes the stage, and the share of it that is done.


def no_progress(stage: str, share: float) -> None:
    """Shows nothing."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What cross-validation measured, and what it chose."""

    grid: Grid
    plan: FoldPlan
    preprocessors: list[FoldPreprocessor]  # By fold.
    # Each is (fold, metric, weighting, k), summed over the fold's rows.
    losses: Floats  # The Brier score, or the squared error.
    squared_losses: Floats
    hits: Floats  # Right predictions.
    best: GridPoint

    @property
    def choice(self) -> Choice:
        return self.grid.choice(self.best)

    def choice_without(self, fold: int) -> Choice:
        """What the first repeat's other folds would choose, which this one can score fairly."""
        others = [other for other in range(self.plan.per_repeat) if other != fold]
        losses = self.losses[others].sum(axis=0)
        return self.grid.choice(_best(self.grid, losses, self.squared_losses[others].sum(axis=0)))


def select(
    rows: Rows, config: TrainingConfig, workers: Workers, progress: Progress = no_progress
) -> Selection:
    plan = plan_folds(rows, config.seed)
    largest_fold = max(map(len, plan.folds), default=0)
    grid = Grid.of(rows, config, largest_k=len(rows) - largest_fold)
    tasks = [(held, config, grid) for held in plan.folds]
    preprocessors = []
    sums = np.zeros((3, len(plan.folds), *grid.shape))
    results = suited(workers, rows, grid).map(_score_fold, rows, tasks)
    for fold, (preprocessor, fold_sums) in enumerate(results):
        preprocessors.append(preprocessor)
        sums[:, fold] = fold_sums
        progress("Cross-validating", (fold + 1) / len(tasks))

    repeats = len(plan.folds) / plan.per_repeat if plan.folds else 1
    totals = sums.sum(axis=1) / repeats
    return Selection(
        grid=grid,
        plan=plan,
        preprocessors=preprocessors,
        losses=sums[_LOSS],
        squared_losses=sums[_SQUARED_LOSS],
        hits=sums[_HITS],
        best=_best(grid, totals[_LOSS], totals[_SQUARED_LOSS]),
    )


def suited(workers: Workers, rows: Rows, grid: Grid) -> Workers:
    """Each running fold copies the table, and very brief ones would only contend for the GIL."""
    if workers.on_cluster:
        return workers
    learns = any(metric.distance == "learned" for metric in grid.metrics)
    if rows.values.size < _BRIEF_CELLS and not learns:
        return Workers(1)
    return Workers(min(workers.jobs, max(2, _CELLS_AT_ONCE // rows.values.size)))


def _score_fold(
    rows: Rows, held: Ints, config: TrainingConfig, grid: Grid
) -> tuple[FoldPreprocessor, Floats]:
    training = rows.without(held)
    validation = rows.take(held)
    preprocessor = FoldPreprocessor.fit(training, config, grid.metrics)
    by_metric = [
        _score_metric(training, validation, preprocessor, metric, grid) for metric in grid.metrics
    ]
    return preprocessor, np.stack(by_metric, axis=1)


def _score_metric(
    training: Rows,
    validation: Rows,
    preprocessor: FoldPreprocessor,
    metric: MetricCandidate,
    grid: Grid,
) -> Floats:
    """(_LOSS then _SQUARED_LOSS then _HITS, weighting, k), summed over the validation rows."""
    classes = training.classes
    encoder = preprocessor.encoder(training, metric, for_sets=False)
    index = encoder.index(training.values, training.outcomes, classes)
    ks = np.minimum(grid.ks, len(training))
    sums = np.zeros((3, len(grid.weightings), len(ks)))
    step = max(16, BLOCK_ROWS * 8 // max(classes, 8))  # Votes are (query, k, class).
    for start in range(0, len(validation), step):
        points = encoder.encode(validation.values[start : start + step]).points
        truth = validation.outcomes[start : start + step]
        found = search(index, points, int(ks[-1]))
        for at, weighting in enumerate(grid.weightings):
            errors, winners = vote(found, training.outcomes, classes, ks, weighting)
            if classes:
                errors[np.arange(len(truth)), :, truth.astype(int)] -= 1
                sums[_HITS, at] += (winners == truth[:, None]).sum(axis=0)
            else:
                errors -= truth[:, None, None]
            losses = np.einsum("qkc,qkc->qk", errors, errors)
            sums[_LOSS, at] += losses.sum(axis=0)
            sums[_SQUARED_LOSS, at] += np.einsum("qk,qk->k", losses, losses)
    return sums


def _best(grid: Grid, losses: Floats, squared_losses: Floats) -> GridPoint:
    """The least loss, unless a steadier or plainer candidate cannot be told from it."""
    is_learned = np.array([metric.distance == "learned" for metric in grid.metrics])
    small_k = np.log(np.maximum(_STEADY_K / grid.ks, 1))
    penalty = _SMALL_K_PENALTY * small_k + _LEARNED_PENALTY * is_learned[:, None, None]
    # The floor lets the penalties decide among candidates that make no error at all.
    noise = np.sqrt(squared_losses.flat[losses.argmin()]) + 1e-6 * losses.max()
    penalised = losses + penalty * noise
    metric, weighting, k = np.argwhere(penalised <= penalised.min() * (1 + 1e-9))[0].tolist()
    return metric, weighting, k
