"""From a data set to a fitted model: hold out, choose, score, then refit on every row."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import TrainingError, did_you_mean, shorten
from nearkin.evaluation.scores import score
from nearkin.model.answers import Answers
from nearkin.model.conformal import Calibration
from nearkin.model.fitted import Fitted, Provenance
from nearkin.model.predictor import Estimates
from nearkin.parallel import Workers
from nearkin.schema.feature import UNSEEN, Dataset, Feature
from nearkin.training.calibration import calibrate
from nearkin.training.config import Basis, Recipe
from nearkin.training.cv_scores import cv_scores
from nearkin.training.importance import feature_importance
from nearkin.training.notes import training_notes
from nearkin.training.ranges import fit_ranges
from nearkin.training.rows import Rows, arrange, deal
from nearkin.training.selection import Progress, Selection, out_of_fold, select

DEFAULT_COVERAGE = 0.95
BUNDLED_COVERAGE = 0.99
MAX_HOLDOUT = 20_000  # A fifth of the rows is held out, up to this many.
_TRAINING_SCORE_ROWS = 5000
_LARGEST_OUTCOME = 1e60  # Its fourth power must not overflow.


def train(
    dataset: Dataset,
    recipe: Recipe,
    workers: Workers,
    coverage: float | None = None,
    positive: str | None = None,
    progress: Progress = lambda *_: None,
) -> tuple[Fitted, Provenance]:
    coverage = (BUNDLED_COVERAGE if dataset.public else DEFAULT_COVERAGE) if coverage is None else coverage
    if not 0 < coverage < 1:
        raise TrainingError(f"coverage must be above 0 and below 1, such as 0.95, not {coverage}.")
    if np.abs(dataset.outcomes).max() > _LARGEST_OUTCOME:
        raise TrainingError(f"The target has values beyond the limit of {_LARGEST_OUTCOME:g}. Rescale it.")
    positive_code = _positive_code(dataset, positive)
    labels, classes = dataset.target.labels, dataset.target.classes
    levels = np.array([len(feature.categories or ()) for feature in dataset.features])
    rows = arrange(dataset.values, dataset.outcomes, classes, levels, dataset.ids)
    recipe.check(rows)

    held = deal(rows, max(5, len(rows) // MAX_HOLDOUT), np.random.default_rng([recipe.seed, 0])) == 0
    training, holdout = rows.take(~held), rows.take(held)
    selection = select(training, recipe, workers, progress)
    progress("Calibrating", 0, 3)
    unseen = out_of_fold(training, selection, workers)
    truth = np.concatenate([[], *(training.outcomes[fold] for fold in selection.folds[: len(unseen)])])
    scores = {"cv": cv_scores(selection, unseen, truth, positive_code) if unseen else None, "holdout": None}

    progress("Scoring the hold-out", 1, 3)
    if len(holdout):
        calibration = calibrate(unseen, truth, classes, coverage)
        estimates, scores["holdout"] = _score_holdout(
            training, holdout, recipe, selection, calibration, labels, positive_code, workers.jobs
        )
        # The hold-out has now been scored, so the served model may calibrate on it too.
        unseen, truth = [*unseen, estimates], np.concatenate([truth, holdout.outcomes])

    progress("Fitting on all rows", 2, 3)
    choice = selection.choice
    encoder = Basis.fit(rows, recipe, selection.grid.spaces).encoder(rows, choice.space, leanings=True)
    fitted = Fitted(
        features=dataset.features,
        target=dataset.target,
        values=dataset.values,
        outcomes=dataset.outcomes,
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
        missing_tokens=dataset.missing_tokens,
        encoder=encoder,
        k=choice.k,
        weights=choice.weighting,
        ranges=fit_ranges(dataset.features, dataset.values),
        calibration=calibrate(unseen, truth, classes, coverage),
        importance=feature_importance(encoder, rows),
        settings={
            "scale": recipe.scale,
            "pca": recipe.pca,
            "seed": recipe.seed,
            "strength": choice.space.strength,
            "positive": None if labels is None or positive_code is None else labels[positive_code],
        },
        scores=scores,
    )
    today = datetime.now(UTC).date().isoformat()
    notes = (*dataset.notes, *training_notes(fitted))
    return fitted, Provenance(dataset.source, dataset.credit, dataset.public, today, dataset.left_out, notes)


def _score_holdout(
    training: Rows,
    holdout: Rows,
    recipe: Recipe,
    selection: Selection,
    calibration: Calibration,
    labels: tuple[str, ...] | None,
    positive: int | None,
    jobs: int,
) -> tuple[Estimates, dict[str, Any]]:
    predictor = Basis.fit(training, recipe, selection.grid.spaces).predictor(training, selection.choice, True)
    thresholds = calibration.thresholds(calibration.coverage)

    def scored(values: Floats, outcomes: Floats) -> tuple[Estimates, dict[str, Any]]:
        found = predictor.estimate(values, jobs)
        bounds = calibration.bounds(found.votes, found.winners, found.evidence, thresholds, labels is not None)
        answers = Answers(labels, found.votes, found.winners, bounds, {}, {})
        return found, score(answers, outcomes, training.outcomes, positive, calibration.coverage)

    estimates, scores = scored(holdout.values, holdout.outcomes)
    sample = training.sample(_TRAINING_SCORE_ROWS, recipe.seed)
    name = "r2" if labels is None else "accuracy"
    return estimates, scores | {f"train_{name}": scored(sample.values, sample.outcomes)[1][name]}


def _positive_code(dataset: Dataset, positive: str | None) -> int | None:
    labels = dataset.target.labels
    if labels is None:
        if positive is not None:
            raise TrainingError("--positive names a class, but this is regression. Pass --task classification.")
        return None
    if positive is None:
        counts = np.bincount(dataset.outcomes.astype(int))
        return len(counts) - 1 - int(counts[::-1].argmin())  # Of equals, the last: `yes` or `1`.
    code = Feature("", labels).code(positive)
    if code == UNSEEN:
        advice = did_you_mean(positive, labels) or f" The labels are {', '.join(labels[:20])}."
        raise TrainingError(f"--positive is '{shorten(positive)}', which is not a label.{advice}")
    return int(code)
