"""What format 1 lacks, fitted from the records that it holds. Complete records answer as before."""

from dataclasses import replace

import numpy as np

from nearkin.metric.encoder import Encoder
from nearkin.model.conformal import Calibration, GapCalibration
from nearkin.model.fitted import Fitted
from nearkin.model.gaps.factor_model import fit_imputer
from nearkin.model.gaps.sketch import with_sketch
from nearkin.model.gaps.trials import calibrate_gaps, plan_trials, run_trials
from nearkin.model.predictor import Predictor, concatenate

_FOLDS = 5
_ONE_FOLD_ABOVE = 20_000  # Rows. Each fold builds an index.


def ready_for_gaps(fitted: Fitted) -> Fitted:
    dataset = fitted.dataset
    encoder = fitted.encoder
    imputer = with_sketch(
        fit_imputer(dataset.values, dataset.schema.levels, encoder.imputer.fill),
        dataset.values,
        dataset.outcomes,
        classes=dataset.target.classes,
        scaler=encoder.scaler,
        learned=encoder.learned,
    )
    encoder = replace(encoder, imputer=imputer)
    calibration = fitted.calibration
    if dataset.outcomes.min() < 0:  # Format 1 looked at the validated rows alone.
        calibration = replace(calibration, lowest_outcome=-np.inf)
    calibration = replace(calibration, gaps=_calibrate_gaps(fitted, encoder, calibration))
    return replace(fitted, encoder=encoder, calibration=calibration)


def _calibrate_gaps(
    fitted: Fitted, encoder: Encoder, calibration: Calibration
) -> GapCalibration | None:
    """Rows are held out of the vote, though not of the encoder, whose folds are gone."""
    dataset = fitted.dataset
    values, outcomes, classes = dataset.values, dataset.outcomes, dataset.target.classes
    groups = np.arange(len(dataset)) if dataset.ids is None else np.asarray(dataset.id_groups)
    if groups.max() == 0:
        return None
    random = np.random.default_rng(0)
    fold_of_row = random.permutation(groups.max() + 1)[groups] % _FOLDS
    used = np.unique(fold_of_row)[: 1 if len(dataset) > _ONE_FOLD_ABOVE else None]
    folds = [np.flatnonzero(fold_of_row == fold) for fold in used]
    class_of_row = outcomes.astype(np.int64) if classes else np.zeros(len(dataset), np.int64)
    candidates = random.permutation(np.concatenate(folds))
    plan = plan_trials(encoder, candidates, class_of_row, np.arange(values.shape[1]), seed=0)

    parts = []
    for held in folds:
        predictor = Predictor(encoder, values, outcomes, classes, fitted.rule, held)
        parts.append(run_trials(predictor, values, outcomes, held, plan))
    trials = concatenate(parts)
    return calibrate_gaps(
        calibration, plan, held_out=trials, own=trials, class_of_row=class_of_row, groups=groups
    )
