"""Fitting the learned metric: its quantile transform, feature weights and auxiliary model."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.auxiliary_model import AuxiliaryModel
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.metric.trees import Trees
from nearkin.model.gaps.factor_model import principal_axes
from nearkin.training.blend import START_SHARE, Blend, FoldModel, base_logits, blended
from nearkin.training.boosting.booster import Booster, FoldBooster, Labelled
from nearkin.training.feature_weights import equal_weights, learn_weights
from nearkin.training.progress import Progress
from nearkin.training.quantile_transform import fit_quantile_transform
from nearkin.training.rows import Rows
from nearkin.training.smooth_model import fit_smooth_model

_MAX_ROWS = 20_000
_MAX_CELLS = 10_000_000
_MAX_LOGIT_AXES = 32
_PROJECTION_ROWS = 400
_MOST_BOOSTED_CLASSES = 16  # A tree costs more with each class, and has less to tell of each.
_LEAST_NOISE = 0.05  # In standard deviations of the outcome.


class MetricFitter:
    """Fits all but the trees at once. Then a fold takes `fold_model`, and a saved model `final`."""

    def __init__(
        self, rows: Rows, imputer: Imputer, scaler: Scaler, *, for_distance: bool, seed: int
    ) -> None:
        """Unless it is `for_distance`, only the smooth model is fitted, for prediction sets."""
        width = max(rows.values.shape[1], rows.classes)
        rows = rows.sample(min(_MAX_ROWS, _MAX_CELLS // width), seed)
        rows = rows.take(np.random.default_rng(seed).permutation(len(rows)))
        self._imputer = imputer
        self._scaler = scaler
        self._seed = seed
        self._levels = rows.levels[scaler.categorical]
        self._base = base_logits(rows)

        numeric_axes = scaler.numeric_axes
        scaled = scaler.transform(imputer.impute(rows.values).values)
        quantile_transform = fit_quantile_transform(scaled[:, :numeric_axes])
        scale = rows.outcome_scale
        points = quantile_transform.transform(scaled)
        self._rows = rows = replace(rows, values=points, outcomes=scale.of(rows.outcomes))
        varies = np.ptp(rows.values, axis=0) > 0
        self._boosts = for_distance and rows.classes <= _MOST_BOOSTED_CLASSES
        weights = equal_weights(varies.astype(np.float64))
        if for_distance:
            weights = learn_weights(rows, numeric_axes, weights)
        smooth = fit_smooth_model(rows, numeric_axes, self._levels, weights)
        model = AuxiliaryModel(
            smooth=smooth, outcome_scale=scale.spread, is_logarithmic=scale.log_offset is not None
        )
        self.unblended = LearnedMetric(
            quantile_transform=quantile_transform,
            feature_weights=weights,
            auxiliary_model=model,
            projection=_projection(model, rows),
        )

    def fold_model(self, held: Rows) -> FoldModel:
        """Its trees are yet to be grown."""
        scaled = self._scaler.transform(self._imputer.impute(held.values).values)
        points = self.unblended.quantile_transform.transform(scaled)
        outcomes = held.outcome_scale.of(held.outcomes)
        labelled = self._labelled(replace(held, values=points, outcomes=outcomes))
        booster = None
        if self._boosts:
            own = self._labelled(self._rows)
            booster = FoldBooster(own, self._rows.classes, self._levels, self._seed, labelled)
        return FoldModel(self.unblended.auxiliary_model.smooth, booster, self._base, labelled)

    def final(self, blend: Blend, progress: Progress) -> LearnedMetric:
        trees = None
        if self._boosts and blend.stages:
            own = self._labelled(self._rows)
            booster = Booster(own, self._rows.classes, self._levels, self._seed)
            booster.grow_final(blend.stages, partial(progress, "Fitting on all rows"))
            trees = booster.trees()
        return with_blend(self.unblended, trees, blend, self._base)

    def _labelled(self, rows: Rows) -> Labelled:
        start = np.empty((len(rows), 0))
        if self._boosts:
            smooth = self.unblended.auxiliary_model.smooth.logits(rows.values)
            start = START_SHARE * smooth + (1 - START_SHARE) * self._base
        return Labelled(rows.values, rows.outcomes, start, rows.groups)


def with_blend(
    learned: LearnedMetric, trees: Trees | None, blend: Blend, base: Floats
) -> LearnedMetric:
    """For regression, the logit axis is in units of the noise."""
    model = replace(learned.auxiliary_model, trees=trees)
    projection = learned.projection / max(blend.noise, _LEAST_NOISE)
    return replace(learned, auxiliary_model=blended(model, blend, base), projection=projection)


def _projection(model: AuxiliaryModel, rows: Rows) -> Floats:
    if not rows.classes:
        return np.eye(1)
    if rows.classes == 2:
        return np.array([[-1.0], [1.0]])  # The log odds.
    if rows.classes <= _MAX_LOGIT_AXES:
        return np.eye(rows.classes) * math.sqrt(2 / rows.classes)
    logits = model.logits(rows.values[:_PROJECTION_ROWS])
    axes = principal_axes(logits - logits.mean(axis=0), _MAX_LOGIT_AXES)
    lengths: Floats = np.linalg.norm(axes, axis=0).clip(1e-9)
    return axes / lengths * math.sqrt(2 / _MAX_LOGIT_AXES)
