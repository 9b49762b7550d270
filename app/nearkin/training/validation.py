"""The scores that training reports.

The hold-out is every validated row. Each is answered by a model that was fitted without its fold,
with settings and thresholds that the other folds chose. That is nested cross-validation at no
further fits, and far steadier than one small split.
"""

from dataclasses import replace

import numpy as np

from nearkin.evaluation.classification import roc_auc
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.scores import ClassificationScores, Predictions, Scores
from nearkin.evaluation.validation import (
    ClassificationHoldout,
    ClassificationValidation,
    RegressionHoldout,
    RegressionValidation,
    Validation,
)
from nearkin.model.bounds import bounded, widen_for_gaps
from nearkin.model.conformal import Calibration
from nearkin.model.predictor import Estimates, concatenate, take
from nearkin.training.calibration import calibrate
from nearkin.training.config import TrainingConfig
from nearkin.training.cv_scores import classification_cv, regression_cv
from nearkin.training.held_out import HeldOut
from nearkin.training.operating_point import fit_operating_point
from nearkin.training.rows import Rows
from nearkin.training.selection import Selection

FEWEST_ROWS = 5  # With fewer held out there is no score to trust.


def no_validation(rows: Rows) -> Validation:
    validation = ClassificationValidation if rows.classes else RegressionValidation
    return validation(cv=None, holdout=None)


def validation_scores(
    validated: Rows,
    held_out: HeldOut,
    *,
    selection: Selection,
    calibration: Calibration,
    own: Estimates,
    scorer: Scorer,
    config: TrainingConfig,
) -> Validation:
    """`validated` are the rows of `held_out`, and `own` the saved model's estimates for them."""
    truth = validated.outcomes
    predictions = _nested_predictions(validated, held_out, calibration, config)
    scores = scorer.score(predictions, truth, validated.groups)
    thresholds = calibration.thresholds(calibration.coverage)
    on_training: Scores = scorer.score(bounded(own, calibration, thresholds), truth)
    is_enough = len(validated) >= FEWEST_ROWS
    if isinstance(on_training, ClassificationScores):
        area = roc_auc(held_out.chosen.votes, validated.class_of_row)
        by_class = ClassificationHoldout(**vars(scores), train_accuracy=on_training.accuracy)
        cv = classification_cv(selection, area)
        return ClassificationValidation(cv=cv, holdout=by_class if is_enough else None)
    by_value = RegressionHoldout(**vars(scores), train_r2=on_training.r2)
    return RegressionValidation(
        cv=regression_cv(selection), holdout=by_value if is_enough else None
    )


def _nested_predictions(
    validated: Rows, held_out: HeldOut, saved: Calibration, config: TrainingConfig
) -> Predictions:
    parts = []
    for fold in np.unique(held_out.fold_of_row):
        inside = held_out.fold_of_row == fold
        others, estimates = validated.take(~inside), take(held_out.nested, ~inside)
        calibration = calibrate(saved, others, estimates)
        if point := saved.operating_point:
            point = fit_operating_point(config, point.positive, others, estimates.votes) or point
            calibration = replace(calibration, operating_point=point)
        thresholds = calibration.thresholds(saved.coverage)
        parts.append(bounded(take(held_out.nested, inside), calibration, thresholds))
    predictions = concatenate(parts)
    gaps = np.isnan(validated.values)
    accidental = held_out.nested_accidental
    widen_for_gaps(predictions, saved, saved.coverage, gaps=gaps, accidental=accidental)
    return predictions
