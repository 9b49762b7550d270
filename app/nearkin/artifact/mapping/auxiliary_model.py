"""The auxiliary model and its parts."""

from nearkin.artifact import stored
from nearkin.artifact.mapping.arrays import load_array, store_array
from nearkin.metric.auxiliary_model import AuxiliaryModel
from nearkin.metric.smooth_model import SmoothModel
from nearkin.metric.trees import Trees


def store_auxiliary_model(model: AuxiliaryModel) -> stored.AuxiliaryModel:
    return stored.AuxiliaryModel(
        smooth=_store_smooth(model.smooth),
        trees=_store_trees(model.trees) if model.trees else None,
        outcome_scale=model.outcome_scale,
        is_logarithmic=model.is_logarithmic,
    )


def load_auxiliary_model(model: stored.AuxiliaryModel) -> AuxiliaryModel:
    return AuxiliaryModel(
        smooth=_load_smooth(model.smooth),
        trees=_load_trees(model.trees) if model.trees else None,
        outcome_scale=model.outcome_scale,
        is_logarithmic=model.is_logarithmic,
    )


def _store_smooth(smooth: SmoothModel) -> stored.SmoothModel:
    return stored.SmoothModel(
        landmarks=store_array(smooth.landmarks),
        kernel_weights=store_array(smooth.kernel_weights),
        numeric_coefficients=store_array(smooth.numeric_coefficients),
        landmark_coefficients=store_array(smooth.landmark_coefficients),
        category_coefficients=store_array(smooth.category_coefficients),
        category_starts=store_array(smooth.category_starts),
        intercepts=store_array(smooth.intercepts),
    )


def _load_smooth(smooth: stored.SmoothModel) -> SmoothModel:
    return SmoothModel(
        landmarks=load_array(smooth.landmarks),
        kernel_weights=load_array(smooth.kernel_weights),
        numeric_coefficients=load_array(smooth.numeric_coefficients),
        landmark_coefficients=load_array(smooth.landmark_coefficients),
        category_coefficients=load_array(smooth.category_coefficients),
        category_starts=load_array(smooth.category_starts),
        intercepts=load_array(smooth.intercepts),
    )


def _store_trees(trees: Trees) -> stored.Trees:
    return stored.Trees(
        statistics=store_array(trees.statistics),
        category_starts=store_array(trees.category_starts),
        splits=store_array(trees.splits),
        thresholds=store_array(trees.thresholds),
        leaves=store_array(trees.leaves),
    )


def _load_trees(trees: stored.Trees) -> Trees:
    return Trees(
        statistics=load_array(trees.statistics),
        category_starts=load_array(trees.category_starts),
        splits=load_array(trees.splits),
        thresholds=load_array(trees.thresholds),
        leaves=load_array(trees.leaves),
    )
