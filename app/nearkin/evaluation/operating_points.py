"""What other thresholds would have given on the held-out rows of two classes."""

from typing import NamedTuple

from nearkin.evaluation.scores import ClassificationScores, Scores

_SENSITIVITIES = 0.7, 0.8, 0.9, 0.95


class OperatingScores(NamedTuple):
    """At the highest threshold that reaches the sensitivity aimed at."""

    aim: float
    threshold: float
    sensitivity: float
    specificity: float
    ppv: float


def operating_points(scores: Scores) -> list[OperatingScores]:
    if not isinstance(scores, ClassificationScores) or len(scores.labels) != 2:
        return []
    curve = scores.roc_curve
    if not (curve and curve.thresholds and scores.positive):
        return []
    positives = scores.per_class[scores.positive].support
    by_threshold: dict[float, OperatingScores] = {}
    for aim in _SENSITIVITIES:
        at = next(at for at, found in enumerate(curve.tpr) if found >= aim)
        found = curve.tpr[at] * positives
        ppv = found / (found + curve.fpr[at] * (scores.rows - positives))
        point = OperatingScores(aim, curve.thresholds[at], curve.tpr[at], 1 - curve.fpr[at], ppv)
        if point.specificity > 0:
            by_threshold.setdefault(point.threshold, point)
    return list(by_threshold.values())
