"""What the commands say about data, a model and a file's rows."""

import numpy as np

from nearkin.cli.display import Terminal
from nearkin.cli.score_summaries import rows_and_groups, show_operating_points, show_scores
from nearkin.errors import counted
from nearkin.model.fitted import Fitted
from nearkin.model.prior import prior_share
from nearkin.schema.dataset import Dataset
from nearkin.scoring.job import Tally

_CLASSES_LISTED = 20
_WARNINGS_SHOWN = 10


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
        how = "each answered without its own fold"
        if holdout.held_out:
            how = f"where {holdout.held_out}, answered by a model of the others"
        show_scores(out, f"Hold-out scores on {rows_and_groups(holdout)}, {how}", holdout)
        out.line("The saved model was then refitted on all rows.")
        if (threshold := fitted.calibration.threshold) is not None:
            out.line(
                f"It predicts '{fitted.settings.positive}' from a probability of {threshold:.3g}. "
                "If the other class is the one to find, name it with --positive."
            )
        show_operating_points(out, holdout)


def _auxiliary_part(fitted: Fitted) -> str:
    learned = fitted.encoder.learned
    trees = learned and learned.auxiliary_model.trees
    model = f"A smooth model with {len(trees.leaves):,} trees" if trees else "A smooth model"
    if not fitted.dataset.target.classes:
        return f"{model} shapes the distance, and adjusts each neighbour's value to the case."
    share = prior_share(fitted.rule.reliance)
    return f"{model} shapes the distance, and has {share:.0%} of each probability beside the vote."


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
    if tally.returning:
        out.line(
            f"Skipped {tally.returning:,} with the id of a training record, since a known subject "
            "is easier than a new one. --returning scores them too."
        )
    if tally.in_training and tally.in_training == answered - tally.without_target:
        out.line("No new row is left, so these are the hold-out scores from training.")


def show_warnings(out: Terminal, tally: Tally) -> None:
    for warning, rows in tally.warnings.most_common(_WARNINGS_SHOWN):
        out.line(f"  {warning.code}, in {counted(rows, 'row')}: {warning.message}")
    if len(tally.warnings) > _WARNINGS_SHOWN:
        out.line(f"  and {len(tally.warnings) - _WARNINGS_SHOWN:,} more, which --json lists")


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
