"""Training with a site or period held out: a first model, fitted without it, gives the scores."""

from dataclasses import replace

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.errors import TrainingError, counted
from nearkin.evaluation.validation import (
    ClassificationHoldout,
    ClassificationValidation,
    RegressionHoldout,
    RegressionValidation,
)
from nearkin.model.fitted import Fitted
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.model.predictor import take
from nearkin.parallel import Workers
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.dataset import Dataset
from nearkin.schema.records import Records
from nearkin.training.config import TrainingConfig
from nearkin.training.copies import find_copies, joined_groups
from nearkin.training.positive import positive_label
from nearkin.training.progress import Progress, no_progress
from nearkin.training.train import scorer_of, train


def train_with_holdout(
    dataset: Dataset, config: TrainingConfig, workers: Workers, progress: Progress = no_progress
) -> Fitted:
    """`train`, if the data set names no hold-out. The model itself is fitted on every row."""
    if dataset.held_out is None:
        return train(dataset, config, workers, progress)
    rule, is_held = dataset.held_out
    copies = find_copies(dataset.values, dataset.outcomes, dataset.target.classes)
    groups = joined_groups(dataset.groups, dataset.id_groups, copies)
    groups = np.arange(len(dataset)) if groups is None else groups
    rest = dataset.take(~is_held)
    if np.ptp(rest.outcomes) == 0:
        raise TrainingError("The rows outside --holdout all have one outcome. Hold out fewer.")
    # A subject on both sides would vouch for itself.
    is_new = is_held & ~np.isin(groups, groups[~is_held])
    if not is_new.any():
        raise TrainingError("Every subject in --holdout also has rows outside it, so none is new.")

    config = replace(config, positive=positive_label(dataset, config))
    try:
        first = Model(train(rest, config, workers, progress), "", "")
    except TrainingError as error:
        raise TrainingError(f"Without the rows of --holdout: {error}") from None
    values = _as_unseen(dataset.values[is_new], rest)
    answers = first.answer(Records(values), PredictOptions(extrapolate=True))
    answered = ~np.isin(np.arange(len(values)), list(answers.problems))
    if not answered.any():
        raise TrainingError("No row in --holdout has a measured feature.")
    truth = dataset.outcomes[is_new][answered]
    scorer = scorer_of(first.fitted)
    scores = scorer.score(take(answers.predictions, answered), truth, groups[is_new][answered])

    fitted = train(dataset, config, workers, progress)
    validation = fitted.validation
    if isinstance(validation, ClassificationValidation) and validation.holdout:
        accuracy = validation.holdout.train_accuracy
        by_class = ClassificationHoldout(**vars(scores), train_accuracy=accuracy, held_out=rule)
        validation = replace(validation, holdout=by_class)
    elif isinstance(validation, RegressionValidation) and validation.holdout:
        r2 = validation.holdout.train_r2
        by_value = RegressionHoldout(**vars(scores), train_r2=r2, held_out=rule)
        validation = replace(validation, holdout=by_value)
    return _noting_unscored(replace(fitted, validation=validation), is_held & ~is_new)


def _as_unseen(values: Floats, training: Dataset) -> Floats:
    """A category of the held-out rows alone is new to the first model."""
    for at in np.flatnonzero(training.schema.levels):
        column = values[:, at]
        is_known = np.isnan(column) | np.isin(column, training.values[:, at])
        column[~is_known] = UNSEEN
    return values


def _noting_unscored(fitted: Fitted, is_unscored: Flags) -> Fitted:
    if not is_unscored.any():
        return fitted
    rows = counted(int(is_unscored.sum()), "row")
    note = f"Did not score {rows} of --holdout, whose subjects also have rows outside it."
    return fitted.with_note(note)
