"""Choosing on four fifths of the rows, and scoring that choice on the fifth that was held out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.evaluation.classification import roc_auc
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.scores import ClassificationScores, Scores
from nearkin.evaluation.validation import (
    ClassificationHoldout,
    ClassificationValidation,
    RegressionHoldout,
    RegressionValidation,
    Validation,
)
from nearkin.model.predictor import Estimates, concatenate
from nearkin.parallel import Workers
from nearkin.training.calibration import calibrate
from nearkin.training.config import TrainingConfig
from nearkin.training.cv_scores import classification_cv, regression_cv
from nearkin.training.folds import split_holdout
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.rows import Rows
from nearkin.training.selection import Progress, Selection, out_of_fold, select

_TRAINING_SCORE_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What the scores are about."""

    labels: tuple[str, ...] | None
    positive: str | None
    coverage: float


@dataclass(frozen=True, kw_only=True)
class Validated:
    """The choice, its scores, and its estimates for every row that it had not seen."""

    selection: Selection
    validation: Validation
    estimates: list[Estimates]
    truth: Floats


def validate(
    rows: Rows, config: TrainingConfig, goal: Goal, workers: Workers, progress: Progress
) -> Validated:
    training, holdout = split_holdout(rows, config.seed)
    selection = select(training, config, workers, progress)
    progress("Calibrating", 0)
    estimates = out_of_fold(training, selection, workers)
    truth = np.concatenate([[], *(training.outcomes[fold] for fold in selection.plan.first_repeat)])
    validation = _cross_validation(selection, estimates, truth, goal)

    if len(holdout):
        progress("Scoring the hold-out", 1 / 3)
        calibration = calibrate(estimates, truth, rows.classes, goal.coverage)
        thresholds = calibration.thresholds(goal.coverage)
        preprocessor = FoldPreprocessor.fit(training, config, selection.grid.metrics)
        predictor = preprocessor.predictor(training, selection.choice)
        scorer = Scorer(**vars(goal), training_outcomes=training.outcomes)

        def score(part: Rows) -> tuple[Estimates, Scores]:
            found = predictor.estimate(part.values, workers.jobs)
            return found, scorer.score(found.bounded(calibration, thresholds), part.outcomes)

        holdout_estimates, holdout_scores = score(holdout)
        _, training_scores = score(training.sample(_TRAINING_SCORE_ROWS, config.seed))
        validation = replace(validation, holdout=_holdout(holdout_scores, training_scores))
        # The hold-out has now been scored, so the served model may calibrate on it too.
        estimates = [*estimates, holdout_estimates]
        truth = np.concatenate([truth, holdout.outcomes])
    return Validated(selection=selection, validation=validation, estimates=estimates, truth=truth)


def _cross_validation(
    selection: Selection, estimates: list[Estimates], truth: Floats, goal: Goal
) -> Validation:
    if goal.labels is None:
        return RegressionValidation(
            cv=regression_cv(selection) if estimates else None, holdout=None
        )
    if not estimates:
        return ClassificationValidation(cv=None, holdout=None)
    votes = concatenate(estimates).votes
    area = roc_auc(votes, truth.astype(np.int64), goal.labels.index(goal.positive))
    return ClassificationValidation(cv=classification_cv(selection, area), holdout=None)


def _holdout(scores: Scores, on_training: Scores) -> Any:
    if isinstance(on_training, ClassificationScores):
        return ClassificationHoldout(**vars(scores), train_accuracy=on_training.accuracy)
    return RegressionHoldout(**vars(scores), train_r2=on_training.r2)
