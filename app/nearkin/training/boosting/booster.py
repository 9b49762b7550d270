"""Gradient boosting (Friedman, 2001), from given logits, a few trees at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints, Singles
from nearkin.metric.trees import DEPTH, Trees, sum_trees, tree_inputs
from nearkin.training.boosting.inputs import fit_inputs
from nearkin.training.boosting.losses import loss_for
from nearkin.training.boosting.tree import STRIDE, grow_tree

STAGE = 10  # Trees.

_RATE = 0.08
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 8, 24  # Inputs tried for one split.
_FINAL_SLOWDOWN = 3  # The saved model takes smaller steps than the folds can afford.
_FINAL_EXTENT = 1.1  # And goes farther, since it has more rows.


class Labelled(NamedTuple):
    """Quantile-transformed points, with the logits that boosting starts from."""

    points: Floats
    outcomes: Floats  # Standardised, for regression.
    start: Floats  # (row, logit)
    groups: Ints


class _Stage(NamedTuple):
    splits: Ints
    thresholds: Floats
    leaves: Floats  # (tree, leaf, output)


class Booster:
    """Grows trees on one set of rows. `levels` is by category axis."""

    def __init__(self, rows: Labelled, classes: int, levels: Ints, seed: int) -> None:
        self._loss = loss_for(rows.outcomes, classes)
        targets = self._loss.targets(rows.outcomes)
        self._inputs = fit_inputs(rows.points, levels, targets, rows.groups)
        self._targets = np.ascontiguousarray(targets.T, np.float32)
        self._outputs = self._as_outputs(rows.start)
        self._random = np.random.default_rng([seed, 3])
        # With none that varies, as when no category tells anything, all trees are one leaf.
        varies = np.ptp(self._inputs.bins, axis=1) > 0
        self._is_tried = varies if varies.any() else ~varies
        self._uses = self._is_tried.astype(np.float64)
        self._stages: list[_Stage] = []

    def grow_final(self, stages: int, report: Callable[[float], None]) -> None:
        """In place of this many `stages` of a fold. It reports the share that is done."""
        count = math.ceil(stages * _FINAL_SLOWDOWN * _FINAL_EXTENT)
        for done in range(count):
            report(done / count)
            self._grow_stage(_RATE / _FINAL_SLOWDOWN)

    def trees(self, stages: int | None = None) -> Trees:
        """Those of the first `stages`, or all."""
        by_part = zip(*self._stages[:stages], strict=True)
        splits, thresholds, leaves = map(np.concatenate, by_part)
        return Trees(
            statistics=self._inputs.statistics,
            category_starts=self._inputs.category_starts,
            splits=splits,
            thresholds=thresholds,
            leaves=leaves @ self._loss.to_logits,
        )

    def _grow_stage(self, rate: float) -> _Stage:
        candidates = self._draw_candidates()
        shifts = self._random.integers(STRIDE, size=candidates.shape)
        gradients = np.empty((len(self._outputs) + 1, self._outputs.shape[1]), np.float32)
        trees = []
        for tree in range(STAGE):
            means = self._loss.means(self._outputs)
            gradients[:-1] = self._targets - means
            gradients[-1] = self._loss.curvatures(means)
            splits, first_bins, steps, leaf_of_row = grow_tree(
                self._inputs.bins, gradients, candidates[tree], shifts[tree], self._loss.ridge
            )
            steps *= rate
            self._outputs += steps.astype(np.float32).take(leaf_of_row, axis=1)
            trees.append((splits, self._inputs.lower_edges[splits, first_bins], steps.T.copy()))
        stage = _Stage(*map(np.array, zip(*trees, strict=True)))
        np.add.at(self._uses, stage.splits, 1)
        self._stages.append(stage)
        return stage

    def _draw_candidates(self) -> Ints:
        """(tree, depth, candidate). Half are drawn evenly, and half by how often they have won."""
        tried = self._is_tried.sum()
        chances = (self._is_tried / tried + self._uses / self._uses.sum()) / 2
        count = np.clip(math.isqrt(tried), _FEWEST_CANDIDATES, _MOST_CANDIDATES)
        return self._random.choice(len(chances), (STAGE, DEPTH, count), p=chances)

    def _as_outputs(self, logits: Floats) -> Singles:
        return np.ascontiguousarray((logits @ np.linalg.pinv(self._loss.to_logits)).T, np.float32)


class FoldBooster(Booster):
    """A fold's, which measures each stage on the rows that the fold holds out."""

    def __init__(
        self, rows: Labelled, classes: int, levels: Ints, seed: int, held: Labelled
    ) -> None:
        super().__init__(rows, classes, levels, seed)
        inputs = self._inputs
        self._held_values = tree_inputs(held.points, inputs.statistics, inputs.category_starts)
        self._held_targets = self._loss.targets(held.outcomes).T
        self._held_outputs = self._as_outputs(held.start)
        self.errors: list[float] = []  # By stage: the summed squared error.

    def grow_to(self, stages: int) -> None:
        while len(self.errors) < stages:
            self._held_outputs += sum_trees(self._held_values, *self._grow_stage(_RATE)).T
            differences = self._loss.means(self._held_outputs) - self._held_targets
            self.errors.append(float((differences**2).sum()))
