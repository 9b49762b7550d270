"""From a data set to a fitted model: choose, fit on every row, then calibrate and score."""

import math
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from nearkin.errors import ThresholdError
from nearkin.evaluation.bins import PredictionCounts
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.validation import Validation
from nearkin.metric.encoder import Encoder
from nearkin.model.bounds import bounded
from nearkin.model.conformal import Calibration
from nearkin.model.fitted import Fitted, TrainingSettings
from nearkin.model.gaps.trials import calibrate_gaps, plan_trials, run_trials
from nearkin.model.predictor import Predictor, concatenate
from nearkin.parallel import Workers
from nearkin.schema.dataset import Dataset
from nearkin.training.calibration import calibrate, outlier_threshold, uncalibrated
from nearkin.training.config import TrainingConfig
from nearkin.training.copies import find_copies, joined_groups
from nearkin.training.held_out import answer_held_out
from nearkin.training.importance import feature_importance
from nearkin.training.leaks import find_leaks
from nearkin.training.notes import training_notes
from nearkin.training.operating_point import fit_operating_point, too_few_rows
from nearkin.training.positive import positive_label
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.progress import Progress, collect, no_progress
from nearkin.training.ranges import fit_ranges
from nearkin.training.rows import Rows, canonical_order
from nearkin.training.selection import Selection, select
from nearkin.training.validation import no_validation, validation_scores

DEFAULT_COVERAGE = 0.95
BUNDLED_COVERAGE = 0.99


class _Measured(NamedTuple):
    """All that comes from the held-out rows."""

    calibration: Calibration
    outlier_threshold: float
    predicted: PredictionCounts
    validation: Validation


def train(
    dataset: Dataset, config: TrainingConfig, workers: Workers, progress: Progress = no_progress
) -> Fitted:
    classes = dataset.target.classes
    copies = find_copies(dataset.values, dataset.outcomes, classes)
    rows = canonical_order(
        dataset.values,
        dataset.outcomes,
        classes=classes,
        levels=dataset.schema.levels,
        groups=joined_groups(dataset.groups, dataset.id_groups, copies),
    )
    config.check(rows)
    usual_coverage = BUNDLED_COVERAGE if dataset.provenance.public else DEFAULT_COVERAGE
    scorer = Scorer(
        labels=dataset.target.labels,
        positive=positive_label(dataset, config),
        training_outcomes=rows.outcomes,
        coverage=config.coverage or usual_coverage,
    )
    selection = select(rows, config, workers, progress)

    progress("Fitting on all rows", 0)
    choice = selection.choice
    preprocessor = FoldPreprocessor.fit(
        rows, config, selection.grid.metrics, selection.blend, progress
    )
    encoder = preprocessor.encoder(rows, choice.metric, for_sets=True)
    measured = _measure(rows, selection, encoder, scorer, config, workers, progress)
    settings = TrainingSettings(
        scale=config.scale,
        pca=config.pca,
        seed=config.seed,
        strength=choice.metric.strength,
        positive=scorer.positive,
        sensitivity=config.sensitivity and float(config.sensitivity),
        cost=config.cost and float(config.cost),
    )
    fitted = Fitted(
        dataset=dataset,
        encoder=encoder,
        rule=choice.rule,
        ranges=fit_ranges(dataset.features, dataset.values),
        calibration=measured.calibration,
        outlier_threshold=measured.outlier_threshold,
        importance=feature_importance(encoder, rows),
        predicted=measured.predicted,
        settings=settings,
        validation=measured.validation,
    )
    provenance = replace(
        dataset.provenance,
        trained=datetime.now(UTC).date().isoformat(),
        notes=(*dataset.provenance.notes, *training_notes(fitted, copies, find_leaks(rows))),
    )
    return replace(fitted, dataset=replace(dataset, provenance=provenance))


def scorer_of(fitted: Fitted, coverage: float | None = None) -> Scorer:
    """For new rows."""
    return Scorer(
        labels=fitted.dataset.target.labels,
        positive=fitted.settings.positive,
        training_outcomes=fitted.dataset.outcomes,
        coverage=coverage or fitted.calibration.coverage,
        threshold=fitted.calibration.threshold,
    )


def _measure(
    rows: Rows,
    selection: Selection,
    encoder: Encoder,
    scorer: Scorer,
    config: TrainingConfig,
    workers: Workers,
    progress: Progress,
) -> _Measured:
    calibration = uncalibrated(rows, scorer.coverage)
    folds = selection.folds
    if config.wants_threshold and not folds:
        raise too_few_rows(config)
    if not folds:
        return _Measured(calibration, math.inf, PredictionCounts([], []), no_validation(rows))
    candidates = np.sort(np.concatenate(folds))
    plan = plan_trials(encoder, candidates, rows.class_of_row, rows.feature_order, config.seed)
    held_out = answer_held_out(rows, selection, plan, workers, progress)

    progress("Scoring", 0)
    validated = rows.take(held_out.rows)
    saved = Predictor(encoder, rows.values, rows.outcomes, rows.classes, selection.choice.rule)
    own = saved.estimate(validated.values, workers.jobs)
    by_fold = (run_trials(saved, rows.values, rows.outcomes, held, plan) for held in folds)
    own_trials = collect(by_fold, len(folds), "Scoring", progress)
    calibration = calibrate(calibration, validated, held_out.chosen, own)
    gaps = calibrate_gaps(
        calibration,
        plan,
        held_out=held_out.trials,
        own=concatenate(own_trials),
        class_of_row=rows.class_of_row,
        groups=rows.groups,
    )
    calibration = replace(calibration, gaps=gaps)
    if config.wants_threshold and scorer.labels and scorer.positive:
        positive = scorer.labels.index(scorer.positive)
        point = fit_operating_point(config, positive, validated, held_out.chosen.votes, own.votes)
        if point is None:
            raise too_few_rows(config)
        if not point.threshold:
            raise ThresholdError(
                "That would call every record positive, since too many positives get a probability "
                "of 0 or near it. Ask for less, or leave --distance and --k to training."
            )
        calibration = replace(calibration, operating_point=point)
        scorer = replace(scorer, threshold=point.threshold)
    validation = validation_scores(
        validated,
        held_out,
        selection=selection,
        calibration=calibration,
        own=own,
        scorer=scorer,
        config=config,
    )
    answers = bounded(held_out.chosen, calibration, calibration.thresholds(scorer.coverage))
    return _Measured(
        calibration=calibration,
        outlier_threshold=outlier_threshold(held_out.chosen.outlier_scores),
        predicted=PredictionCounts.of(answers, rows.classes),
        validation=validation,
    )
