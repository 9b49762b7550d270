"""What the commands say about data, a model and its scores."""

import numpy as np

from nearkin.cli.display import Terminal
from nearkin.errors import counted
from nearkin.evaluation.scores import ClassificationScores, RegressionScores, Scores
from nearkin.model.fitted import Fitted
from nearkin.model.prior import prior_share
from nearkin.schema.dataset import Dataset
from nearkin.scoring.job import Tally

_CLASSES_LISTED = 20
_LARGEST_MATRIX = 10


def show_data(out: Terminal, fitted: Fitted) -> None:
    """What training understood."""
    dataset = fitted.dataset
    provenance = dataset.provenance
    out.line(f"{provenance.source}: {len(dataset):,} rows, {len(dataset.features):,} features.")
    _show_task(out, dataset)
    gaps = np.isnan(dataset.values).sum(axis=0)
    rows = [
        (
            feature.name,
            feature.kind.summary(fitted.ranges.of(at).seen),
            f"{gaps[at]:,}" if gaps[at] else "",
            f"{fitted.importance[at]:.0%}",
        )
        for at, feature in enumerate(dataset.features)
    ]
    out.table(("Feature", "Kind", "Missing", "Counts for"), rows)
    for name, reason in provenance.left_out.items():
        out.line(f"Left out '{name}': {reason}.")
    for note in provenance.notes:
        out.line(note)


def show_choice(out: Terminal, fitted: Fitted) -> None:
    distance = fitted.encoder.distance
    out.line()
    out.line(f"Model: k = {fitted.rule.k}, {distance} distance, {fitted.rule.weighting} weights.")
    if fitted.rule.reliance:
        out.line(_auxiliary_part(fitted))
    if cv := fitted.validation.cv:
        out.line(f"Cross-validation ({cv.folds} folds): {cv.score} {cv.mean:.4g} +/- {cv.std:.2g}.")
    if holdout := fitted.validation.holdout:
        title = f"Hold-out scores on {rows_and_groups(holdout)}, each answered without its own fold"
        show_scores(out, title, holdout)
        out.line("The saved model was then refitted on all rows.")


def _auxiliary_part(fitted: Fitted) -> str:
    learned = fitted.encoder.learned
    trees = learned and learned.auxiliary_model.trees
    model = f"A smooth model with {len(trees.leaves):,} trees" if trees else "A smooth model"
    if not fitted.dataset.target.classes:
        return f"{model} shapes the distance, and adjusts each neighbour's value to the case."
    share = prior_share(fitted.rule.reliance)
    return f"{model} shapes the distance, and has {share:.0%} of each probability beside the vote."


def show_scores(out: Terminal, title: str, scores: Scores) -> None:
    out.line()
    out.line(f"{title}:")
    if isinstance(scores, RegressionScores):
        _show_regression(out, scores)
    else:
        _show_classification(out, scores)


def rows_and_groups(scores: Scores) -> str:
    rows = counted(scores.rows, "row")
    is_grouped = scores.groups and scores.groups < scores.rows
    return f"{rows} in {scores.groups:,} groups" if is_grouped else rows


def show_tally(out: Terminal, tally: Tally) -> None:
    for note in tally.notes:
        out.line(note)
    answered = tally.rows - tally.refused
    out.line(f"Answered {answered:,} of {tally.rows:,} rows, {tally.warned:,} with warnings.")
    if tally.refused:
        out.line(f"Refused {tally.refused:,}. The first was {tally.first_refusal}")
    if tally.without_target:
        out.line(f"Skipped {tally.without_target:,} without a target.")
    if tally.in_training:
        out.line(f"Skipped {tally.in_training:,} that the model was trained on.")
    if tally.in_training == answered - tally.without_target:
        out.line("No new row is left, so these are the hold-out scores from training.")


def _show_task(out: Terminal, dataset: Dataset) -> None:
    name = dataset.target.name
    labels = dataset.target.labels
    if labels is None:
        out.line(
            f"Task: regression on '{name}'. Pass --task classification if its values are classes."
        )
        return
    counts = np.bincount(dataset.outcomes.astype(int))
    sizes = [f"{label} {counts[at]:,}" for at, label in enumerate(labels[:_CLASSES_LISTED])]
    out.line(f"Task: classification of '{name}' into {len(labels)} classes ({', '.join(sizes)}).")
    if len(labels) > 2 and all(label.isdigit() for label in labels):
        out.line("Pass --task regression if these are amounts.")


def _show_regression(out: Terminal, scores: RegressionScores) -> None:
    rows = [
        ("r2", _number(scores.r2) + _interval(scores.r2_interval), _number(scores.null_r2)),
        ("mae", _number(scores.mae), _number(scores.null_mae)),
        ("rmse", _number(scores.rmse) + _interval(scores.rmse_interval), _number(scores.null_rmse)),
    ]
    out.table(("Score", "Model", "Predicting the mean"), rows)
    coverage = scores.coverage
    out.line(
        f"Intervals at coverage {coverage.target:g} held {coverage.measured:.1%} of the values."
    )


def _show_classification(out: Terminal, scores: ClassificationScores) -> None:
    low, high = scores.accuracy_interval
    out.line(
        f"  accuracy {scores.accuracy:.3f} (95% interval {low:.3f} to {high:.3f}; "
        f"always guessing the commonest class {scores.null_accuracy:.3f})"
    )
    area = _number(scores.roc_auc) + _interval(scores.roc_auc_interval)
    out.line(f"  ROC-AUC {area}, Brier score {_number(scores.brier)}")
    if scores.positive is not None:
        out.line(
            f"  for '{scores.positive}': sensitivity {_number(scores.sensitivity)}, "
            f"specificity {_number(scores.specificity)}"
        )
    coverage = scores.coverage
    rows = []
    for label, each in scores.per_class.items():
        shares = each.precision, each.recall, each.f1, coverage.per_class[label]
        rows.append((label, f"{each.support:,}", *map(_number, shares)))
    out.table(("Class", "Rows", "Precision", "Recall", "F1", "In the set"), rows)
    if len(scores.labels) <= _LARGEST_MATRIX:
        matrix = zip(scores.labels, scores.confusion_matrix, strict=True)
        counts = [(label, *map(str, row)) for label, row in matrix]
        out.table(("Actual \\ predicted", *scores.labels), counts)
    out.line(
        f"At coverage {coverage.target:g}, {coverage.single_label:.0%} of answers have a single "
        "label."
    )


def _interval(ends: list[float] | None) -> str:
    return f" (95% interval {_number(ends[0])} to {_number(ends[1])})" if ends else ""


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    is_moderate = not value or 0.001 <= abs(value) < 1000
    return f"{value:.3f}" if is_moderate else f"{value:,.6g}"
