"""From a data set to a fitted model: hold out, choose, score, then refit on every row."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from nearkin.errors import TrainingError, did_you_mean, shorten
from nearkin.model.fitted import Fitted, TrainingSettings
from nearkin.parallel import Workers
from nearkin.schema.dataset import Dataset
from nearkin.schema.notation import Notation
from nearkin.training.calibration import calibrate, outlier_threshold
from nearkin.training.config import TrainingConfig
from nearkin.training.importance import feature_importance
from nearkin.training.notes import training_notes
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.ranges import fit_ranges
from nearkin.training.rows import canonical_order
from nearkin.training.selection import Progress, no_progress
from nearkin.training.validation import Goal, validate

DEFAULT_COVERAGE = 0.95
BUNDLED_COVERAGE = 0.99

_LARGEST_OUTCOME = 1e60  # Its fourth power must not overflow.
_LABELS_SHOWN = 20


def train(
    dataset: Dataset, config: TrainingConfig, workers: Workers, progress: Progress = no_progress
) -> Fitted:
    if np.abs(dataset.outcomes).max() > _LARGEST_OUTCOME:
        raise TrainingError(
            f"The target has values beyond the limit of {_LARGEST_OUTCOME:g}. Rescale it."
        )
    rows = canonical_order(
        dataset.values,
        dataset.outcomes,
        classes=dataset.target.classes,
        levels=dataset.schema.levels,
        ids=dataset.ids,
    )
    config.check(rows)
    usual_coverage = BUNDLED_COVERAGE if dataset.provenance.public else DEFAULT_COVERAGE
    goal = Goal(
        labels=dataset.target.labels,
        positive=_positive_label(dataset, config.positive),
        coverage=config.coverage or usual_coverage,
    )
    validated = validate(rows, config, goal, workers, progress)

    progress("Fitting on all rows", 2 / 3)
    choice = validated.selection.choice
    preprocessor = FoldPreprocessor.fit(rows, config, validated.selection.grid.metrics)
    encoder = preprocessor.encoder(rows, choice.metric, for_sets=True)
    settings = TrainingSettings(
        scale=config.scale,
        pca=config.pca,
        seed=config.seed,
        strength=choice.metric.strength,
        positive=goal.positive,
    )
    fitted = Fitted(
        dataset=dataset,
        encoder=encoder,
        k=choice.k,
        weighting=choice.weighting,
        ranges=fit_ranges(dataset.features, dataset.values),
        calibration=calibrate(validated.estimates, validated.truth, rows.classes, goal.coverage),
        outlier_threshold=outlier_threshold(validated.estimates),
        importance=feature_importance(encoder, rows),
        settings=settings,
        validation=validated.validation,
    )
    return _with_date_and_notes(fitted)


def _with_date_and_notes(fitted: Fitted) -> Fitted:
    provenance = replace(
        fitted.dataset.provenance,
        trained=datetime.now(UTC).date().isoformat(),
        notes=(*fitted.dataset.provenance.notes, *training_notes(fitted)),
    )
    return replace(fitted, dataset=replace(fitted.dataset, provenance=provenance))


def _positive_label(dataset: Dataset, asked: str | None) -> str | None:
    labels = dataset.target.labels
    if labels is None:
        if asked is not None:
            raise TrainingError(
                "--positive names a class, but this is regression. Pass --task classification."
            )
        return None
    if asked is None:
        sizes = np.bincount(dataset.outcomes.astype(int))
        rarest = np.flatnonzero(sizes == sizes.min())
        return labels[int(rarest[-1])]  # Of equals the last, such as `yes` or `1`.
    code = dataset.target.kind.parse(asked, Notation())
    if not code >= 0:
        known = f" The labels are {', '.join(labels[:_LABELS_SHOWN])}."
        advice = did_you_mean(asked, labels) or known
        raise TrainingError(f"--positive is '{shorten(asked)}', which is not a label.{advice}")
    return labels[int(code)]
