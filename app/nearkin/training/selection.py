"""Choosing the blend, and then the distance and the voting rule, on one set of folds."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.parallel import Workers
from nearkin.training.blend import Blend, fit_blend
from nearkin.training.candidates import Choice, Grid, GridPoint
from nearkin.training.config import TrainingConfig
from nearkin.training.early_stopping import grow_in_step
from nearkin.training.folds import plan_folds
from nearkin.training.grid_scores import HITS, LOSS, SQUARED_LOSS, score_grid
from nearkin.training.preprocessor import FoldDraft, FoldPreprocessor
from nearkin.training.progress import Progress, collect, no_progress
from nearkin.training.rows import Rows

_BRIEF_CELLS = 20_000
_CELLS_AT_ONCE = 20_000_000
_MOST_SCORED_VOTES = 1_000_000  # Rows x classes. With very many classes, a sample chooses.
# Penalties, in units of the noise in a measured loss. Among hundreds of candidates one wins by
# luck, and a small k, whose votes are the noisiest, is the likeliest to.
_SMALL_K_PENALTY = 0.25  # For each factor of e below the steady k.
_LEARNED_PENALTY = 0.1


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What cross-validation measured, and what it chose."""

    grid: Grid
    folds: list[Ints]  # The rows that each holds out.
    blend: Blend
    preprocessors: list[FoldPreprocessor]  # By fold.
    # Each is (fold, metric, weighting, reliance, k), summed over the fold's scored rows.
    losses: Floats  # The Brier score, or the squared error.
    squared_losses: Floats
    hits: Floats  # Right predictions.
    sizes: Ints  # By fold: how many rows were scored.
    best: GridPoint

    @property
    def choice(self) -> Choice:
        return self.grid.choice(self.best)

    def choice_without(self, fold: int) -> Choice:
        """What the other folds would choose, which this one can score fairly."""
        others = [other for other in range(len(self.folds)) if other != fold]
        losses = self.losses[others].sum(axis=0)
        return self.grid.choice(_best(self.grid, losses, self.squared_losses[others].sum(axis=0)))


def select(
    rows: Rows, config: TrainingConfig, workers: Workers, progress: Progress = no_progress
) -> Selection:
    folds = plan_folds(rows, config.seed)
    largest_fold = max(map(len, folds), default=0)
    grid = Grid.of(rows, config, largest_k=len(rows) - largest_fold)
    workers = suited(workers, rows, grid)
    tasks = [(held, config, grid) for held in folds]
    drafts = collect(workers.map(_draft_fold, rows, tasks), len(tasks), "Fitting folds", progress)
    drafts, stages = grow_in_step(drafts, workers, progress)
    fold_models = [draft.fold_model for draft in drafts if draft.fold_model]
    blend = fit_blend(fold_models, stages) if fold_models else Blend()

    most_scored = max(1, _MOST_SCORED_VOTES // max(1, rows.classes * len(folds)))
    for_gaps = config.conformal or bool(np.isnan(rows.values).any())
    drafted = zip(folds, drafts, strict=True)
    scorings = [(held, held[:most_scored], draft, blend, grid, for_gaps) for held, draft in drafted]
    scored = collect(workers.map(_score_fold, rows, scorings), len(tasks), "Choosing", progress)
    sums = np.zeros((3, len(folds), *grid.shape))
    for fold, (_, fold_sums) in enumerate(scored):
        sums[:, fold] = fold_sums
    totals = sums.sum(axis=1)
    return Selection(
        grid=grid,
        folds=folds,
        blend=blend,
        preprocessors=[preprocessor for preprocessor, _ in scored],
        losses=sums[LOSS],
        squared_losses=sums[SQUARED_LOSS],
        hits=sums[HITS],
        sizes=np.array([min(len(held), most_scored) for held in folds]),
        best=_best(grid, totals[LOSS], totals[SQUARED_LOSS]),
    )


def suited(workers: Workers, rows: Rows, grid: Grid) -> Workers:
    """Each running fold copies the table, and very brief ones would only contend for the GIL."""
    if workers.on_cluster:
        return workers
    learns = any(metric.distance == "learned" for metric in grid.metrics)
    if rows.values.size < _BRIEF_CELLS and not learns:
        return Workers(1)
    return Workers(min(workers.jobs, max(2, _CELLS_AT_ONCE // rows.values.size)))


def _draft_fold(rows: Rows, held: Ints, config: TrainingConfig, grid: Grid) -> FoldDraft:
    return FoldDraft.fit(rows.without(held), rows.take(held), config, grid.metrics)


def _score_fold(
    rows: Rows, held: Ints, scored: Ints, draft: FoldDraft, blend: Blend, grid: Grid, for_gaps: bool
) -> tuple[FoldPreprocessor, Floats]:
    preprocessor = draft.finish(rows.without(held), blend, for_gaps=for_gaps)
    return preprocessor, score_grid(rows, held, rows.take(scored), preprocessor, grid)


def _best(grid: Grid, losses: Floats, squared_losses: Floats) -> GridPoint:
    """The least loss, unless a steadier or plainer candidate cannot be told from it."""
    is_learned = np.array([metric.distance == "learned" for metric in grid.metrics])
    small_k = np.log(np.maximum(grid.steady_k / grid.ks, 1))
    penalty = _SMALL_K_PENALTY * small_k + _LEARNED_PENALTY * is_learned[:, None, None, None]
    # The floor lets the penalties decide among candidates that make no error at all.
    noise = np.sqrt(squared_losses.flat[losses.argmin()]) + 1e-6 * losses.max()
    penalised = losses + penalty * noise
    penalised[~grid.may_win] = np.inf
    is_best = penalised <= penalised.min() * (1 + 1e-9)
    metric, weighting, reliance, k = np.argwhere(is_best)[0]
    return int(metric), int(weighting), int(reliance), int(k)
