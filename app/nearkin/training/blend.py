"""How much the smooth model and the trees each count, as held-out rows decide.

The auxiliary model is a weighted sum of the smooth model's logits, the trees', and the *base*
logits, which know only the classes' shares. The weights make the held-out outcomes likeliest.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from nearkin.arrays import Floats
from nearkin.metric.auxiliary_model import AuxiliaryModel
from nearkin.metric.smooth_model import SmoothModel
from nearkin.metric.trees import Trees
from nearkin.training.boosting.booster import FoldBooster, Labelled
from nearkin.training.rows import Rows

# The trees start from this share of the smooth model. From all of it they would only chase what it
# has overfitted, and from none they would spend themselves on slopes.
START_SHARE = 0.4

_LEAST_GAIN = 3.0  # In log likelihood, for the trees to be kept.
_PRIOR_PRECISION = 10.0  # Of each weight, around the smooth model alone.
_MOST_LOGITS = 500_000


class Blend(NamedTuple):
    """The default is the smooth model alone."""

    stages: int = 0  # Of trees.
    smooth_weight: float = 1.0
    tree_weight: float = 0.0
    base_weight: float = 0.0
    noise: float = 1.0  # For regression: the held-out error, in standard deviations.


class FoldModel(NamedTuple):
    """One fold's auxiliary model before it is blended, and the rows that it has not seen."""

    smooth: SmoothModel
    booster: FoldBooster | None
    base: Floats  # By logit.
    held: Labelled

    def trees(self, stages: int) -> Trees | None:
        return self.booster.trees(stages) if self.booster and stages else None


def base_logits(rows: Rows) -> Floats:
    """Of the classes' shares, centred. For regression, 0."""
    logs: Floats = np.log(np.bincount(rows.class_of_row, minlength=max(rows.classes, 1)) + 0.5)
    return logs - float(logs.mean())


def fit_blend(fold_models: Sequence[FoldModel], stages: int) -> Blend:
    """With this many `stages` of trees, or with none if they gain too little."""
    most_rows = max(1, _MOST_LOGITS // (len(fold_models) * len(fold_models[0].base)))
    parts = np.concatenate(
        [_parts(fold_model, stages, most_rows) for fold_model in fold_models], axis=1
    )
    outcomes = np.concatenate([fold_model.held.outcomes[:most_rows] for fold_model in fold_models])
    likelihood = _of_classes if parts.shape[2] > 1 else _of_values

    def fit(most_tree_weight: float) -> tuple[float, Floats]:
        return _fit_weights(parts, outcomes, likelihood, most_tree_weight)

    loss, weights = fit(most_tree_weight=0)
    loss_with_trees, weights_with_trees = fit(most_tree_weight=2) if stages else (loss, weights)
    if loss_with_trees < loss - _LEAST_GAIN:
        weights = weights_with_trees
    else:
        stages = 0
    noise = 1.0
    if likelihood is _of_values:
        noise = float((np.tensordot(weights, parts, 1)[:, 0] - outcomes).std())
    smooth_weight, tree_weight, base_weight = weights.tolist()
    return Blend(stages, smooth_weight, tree_weight, base_weight, noise)


def blended(model: AuxiliaryModel, blend: Blend, base: Floats) -> AuxiliaryModel:
    """The weights go into the coefficients and the leaves."""
    smooth = model.smooth
    weight = blend.smooth_weight
    smooth = replace(
        smooth,
        numeric_coefficients=smooth.numeric_coefficients * weight,
        landmark_coefficients=smooth.landmark_coefficients * weight,
        category_coefficients=smooth.category_coefficients * weight,
        intercepts=smooth.intercepts * weight + base * blend.base_weight,
    )
    trees = model.trees and replace(model.trees, leaves=model.trees.leaves * blend.tree_weight)
    return replace(model, smooth=smooth, trees=trees)


def _parts(fold_model: FoldModel, stages: int, most_rows: int) -> Floats:
    """(smooth then trees then base, row, logit)"""
    points = fold_model.held.points[:most_rows]
    smooth = fold_model.smooth.logits(points)
    trees = fold_model.trees(stages)
    of_trees = trees.logits(points) if trees else np.zeros(smooth.shape)
    return np.stack([smooth, of_trees, np.broadcast_to(fold_model.base, smooth.shape)])


def _fit_weights(
    parts: Floats,
    outcomes: Floats,
    likelihood: Callable[[Floats, Floats], tuple[float, Floats]],
    most_tree_weight: float,
) -> tuple[float, Floats]:
    alone = np.array([1.0, 0.0, 0.0])

    def objective(weights: Floats) -> tuple[float, Floats]:
        loss, by_logit = likelihood(np.tensordot(weights, parts, 1), outcomes)
        moved = weights - alone
        penalty = _PRIOR_PRECISION / 2 * float(moved @ moved)
        gradient = np.tensordot(parts, by_logit, 2) + _PRIOR_PRECISION * moved
        return loss + penalty, gradient

    bounds = [(0, 3), (0, most_tree_weight), (-2, 2)]
    best = minimize(objective, alone, jac=True, method="L-BFGS-B", bounds=bounds)
    return float(best.fun), best.x


def _of_classes(logits: Floats, outcomes: Floats) -> tuple[float, Floats]:
    """Minus the log likelihood, and its gradient by the logits."""
    truth = np.arange(len(outcomes)), outcomes.astype(int)
    logs = log_softmax(logits, axis=1)
    gradient = np.exp(logs)
    gradient[truth] -= 1
    return -float(logs[truth].sum()), gradient


def _of_values(logits: Floats, outcomes: Floats) -> tuple[float, Floats]:
    """The same, under Gaussian noise of unknown size."""
    errors = logits - outcomes[:, None]
    variance = float((errors**2).mean()) + 1e-8
    return len(errors) / 2 * float(np.log(variance)), errors / variance
