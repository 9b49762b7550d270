"""Scoring predicted classes."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn import metrics

from nearkin.arrays import Flags, Floats, Ints
from nearkin.evaluation.intervals import auc_interval, outranked, share_interval
from nearkin.evaluation.scores import (
    CalibrationBin,
    ClassificationScores,
    ClassScores,
    Predictions,
    RocCurve,
    SetCoverage,
)
from nearkin.groups import group_count

_CURVE_POINTS = 200
_CALIBRATION_BINS = 10
_DIGITS = 12  # Votes that differ by rounding alone must count as tied.


def score_classes(
    predictions: Predictions,
    truth: Ints,
    groups: Ints,
    *,
    labels: Sequence[str],
    positive: int | None,
    commonest: int,
    threshold: float | None,
    coverage: float,
) -> ClassificationScores:
    """`commonest` is the largest class in training, which the null model always predicts."""
    votes, winners, _ = predictions
    is_right = winners == truth
    is_positive = truth == positive
    is_negative = ~is_positive & (positive is not None)
    is_cleared = winners != positive
    area = roc_auc(votes, truth)
    area_interval = None
    if area is not None and len(labels) == 2:
        area_interval = auc_interval(votes[:, 1].round(_DIGITS), truth == 1, groups)
    confusion = metrics.confusion_matrix(truth, winners, labels=range(len(labels)))
    return ClassificationScores(
        rows=len(truth),
        groups=group_count(groups),
        accuracy=float(is_right.mean()),
        accuracy_interval=share_interval(is_right, groups),
        null_accuracy=float(np.mean(truth == commonest)),
        roc_auc=area,
        roc_auc_interval=area_interval,
        roc_curve=None if positive is None else _roc_curve(votes[:, positive], is_positive),
        brier=_brier(votes, truth),
        positive=None if positive is None else labels[positive],
        sensitivity=_mean(is_right[is_positive]),
        specificity=_mean(is_cleared[is_negative]),
        threshold=threshold,
        sensitivity_interval=_share_interval(is_right, groups, among=is_positive),
        specificity_interval=_share_interval(is_cleared, groups, among=is_negative),
        ppv=_mean(is_positive[~is_cleared]),
        npv=_mean(is_negative[is_cleared]) if positive is not None else None,
        pr_auc=None if positive is None else _pr_auc(votes[:, positive], is_positive),
        labels=list(labels),
        confusion_matrix=confusion.tolist(),
        per_class=_per_class(truth, winners, labels),
        coverage=_set_coverage(predictions, truth, labels, coverage),
        calibration=_calibration(predictions, truth, positive),
    )


def roc_auc(votes: Floats, truth: Ints) -> float | None:
    """With more than two classes, the mean of each that is present against the rest."""
    present = np.unique(truth)
    if len(present) < 2:
        return None
    scored = [1] if votes.shape[1] == 2 else present
    areas = []
    for each in scored:  # By Mann and Whitney. scikit-learn's takes seconds for many classes.
        scores = votes[:, each].round(_DIGITS)
        areas.append(outranked(scores[truth == each], scores[truth != each]).mean())
    return float(np.mean(areas))


def _per_class(truth: Ints, winners: Ints, labels: Sequence[str]) -> dict[str, ClassScores]:
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        truth, winners, labels=range(len(labels)), zero_division=np.nan
    )
    return {
        label: ClassScores(
            precision=_defined(precision[at]),
            recall=_defined(recall[at]),
            f1=_defined(f1[at]),
            support=int(support[at]),
        )
        for at, label in enumerate(labels)
    }


def _roc_curve(probability: Floats, is_positive: Flags) -> RocCurve | None:
    if is_positive.all() or not is_positive.any():
        return None
    fpr, tpr, thresholds = metrics.roc_curve(
        is_positive, probability.round(_DIGITS), drop_intermediate=False
    )
    shown = np.linspace(0, len(fpr) - 1, min(len(fpr), _CURVE_POINTS)).astype(int)
    return RocCurve(
        fpr=fpr[shown].tolist(),
        tpr=tpr[shown].tolist(),
        thresholds=thresholds[shown].clip(max=1).tolist(),  # The first is infinite.
    )


def _pr_auc(probability: Floats, is_positive: Flags) -> float | None:
    if not is_positive.any():
        return None
    return float(metrics.average_precision_score(is_positive, probability.round(_DIGITS)))


def _share_interval(hits: Flags, groups: Ints, among: Flags) -> list[float] | None:
    return share_interval(hits[among], groups[among]) if among.any() else None


def _brier(votes: Floats, truth: Ints) -> float:
    """Not scikit-learn's, which refuses a vote that rounding has taken just past 1."""
    errors = votes.copy()
    errors[np.arange(len(truth)), truth] -= 1
    return float((errors**2).sum(axis=1).mean())


def _set_coverage(
    predictions: Predictions, truth: Ints, labels: Sequence[str], target: float
) -> SetCoverage:
    sets = predictions.bounds
    per_class = {label: _mean(sets[truth == at, at]) for at, label in enumerate(labels)}
    single_label = float(np.mean(sets.sum(axis=1) == 1))
    return SetCoverage(target=target, per_class=per_class, single_label=single_label)


def _calibration(
    predictions: Predictions, truth: Ints, positive: int | None
) -> list[CalibrationBin]:
    votes, winners, _ = predictions
    claimed = np.full(len(truth), positive) if votes.shape[1] == 2 else winners
    stated = votes[np.arange(len(truth)), claimed]
    came_true = truth == claimed
    # Bins of equal width would put nearly all of a rare outcome in the first. So a bin spans
    # a tenth of the probabilities and the rows together, and tied ones stay in one.
    ranks = np.sort(stated).searchsorted(stated) / len(stated)
    bin_of_row = ((stated + ranks) / 2 * _CALIBRATION_BINS).astype(int)
    members = [bin_of_row == each for each in np.unique(bin_of_row)]
    return [
        CalibrationBin(
            predicted=float(stated[rows].mean()),
            observed=float(came_true[rows].mean()),
            rows=int(rows.sum()),
        )
        for rows in members
    ]


def _mean(values: Flags | Floats) -> float | None:
    return float(values.mean()) if len(values) else None


def _defined(score: float) -> float | None:
    return None if math.isnan(score) else float(score)
