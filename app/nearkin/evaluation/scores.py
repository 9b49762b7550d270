"""Scores of predictions against the truth, for the hold-out and for `nearkin evaluate`.

A score that the rows cannot give, such as recall for a class that is absent, is None.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.model.answers import Answers

_CURVE_POINTS = 200
_RELIABILITY_BINS = 10
_VALUE_BINS = 20
_Z_95 = 1.959964


def score(answers: Answers, truth: Floats, training: Floats, positive: int | None, coverage: float) -> dict[str, Any]:
    """`training` holds the outcomes that the model learned from, which give the null model."""
    if answers.labels is None:
        return _score_values(answers, truth, float(training.mean()), coverage)
    assert positive is not None
    commonest = int(np.bincount(training.astype(int)).argmax())
    return _score_labels(answers, truth.astype(np.int64), commonest, positive, coverage)


def roc_auc(probabilities: Floats, truth: Ints, positive: int) -> float | None:
    """For the positive class of two. With more classes, the mean of each against the rest."""
    labels = [positive] if probabilities.shape[1] == 2 else range(probabilities.shape[1])
    curves = [_roc_curve(probabilities[:, label], truth == label) for label in labels]
    areas = [np.trapezoid(curve[1], curve[0]) for curve in curves if curve is not None]
    return float(np.mean(areas)) if areas else None


def _score_labels(answers: Answers, truth: Ints, commonest: int, positive: int, coverage: float) -> dict[str, Any]:
    labels, rows = answers.labels or (), len(truth)
    confusion = np.bincount(truth * len(labels) + answers.winners, minlength=len(labels) ** 2).reshape(len(labels), -1)
    right, support, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    own = np.arange(rows), truth
    covered = np.bincount(truth, answers.bounds[own], len(labels))
    curve = _roc_curve(answers.votes[:, positive], truth == positive)
    if curve is not None and curve.shape[1] > _CURVE_POINTS:
        curve = curve[:, np.linspace(0, curve.shape[1] - 1, _CURVE_POINTS).astype(int)]
    others = rows - support[positive]
    return {
        "rows": rows,
        "accuracy": _share(right.sum(), rows),
        "accuracy_interval": _wilson_interval(int(right.sum()), rows),
        "null_accuracy": _share(support[commonest], rows),
        "roc_auc": roc_auc(answers.votes, truth, positive),
        "roc_curve": None if curve is None else {"fpr": curve[0].tolist(), "tpr": curve[1].tolist()},
        "brier": float(((answers.votes**2).sum(axis=1) - 2 * answers.votes[own] + 1).mean()),
        "positive": labels[positive],
        "sensitivity": _share(right[positive], support[positive]),
        "specificity": _share(others - (called[positive] - right[positive]), others),
        "labels": list(labels),
        "confusion_matrix": confusion.tolist(),
        "per_class": {
            label: {
                "precision": _share(right[at], called[at]),
                "recall": _share(right[at], support[at]),
                "f1": _share(2 * right[at], called[at] + support[at]),
                "support": int(support[at]),
            }
            for at, label in enumerate(labels)
        },
        "coverage": {
            "target": coverage,
            "per_class": {label: _share(covered[at], support[at]) for at, label in enumerate(labels)},
            "single_label": float((answers.bounds.sum(axis=1) == 1).mean()),
        },
        "calibration": _reliability(answers, truth, positive),
    }


def _score_values(answers: Answers, truth: Floats, mean: float, coverage: float) -> dict[str, Any]:
    predicted, (low, high) = answers.votes[:, 0], answers.bounds.T
    scores: dict[str, Any] = {"rows": len(truth)}
    for prefix, errors in ("", truth - predicted), ("null_", truth - mean):
        unexplained = _share(np.mean(errors**2), truth.var())
        scores[f"{prefix}r2"] = None if unexplained is None else 1 - unexplained
        scores[f"{prefix}mae"] = float(np.abs(errors).mean())
        scores[f"{prefix}rmse"] = float(np.sqrt(np.mean(errors**2)))
    width = float(np.mean(high - low))
    edges = np.histogram_bin_edges(np.concatenate([truth, predicted]), _VALUE_BINS)
    residuals, residual_edges = np.histogram(truth - predicted, _VALUE_BINS)
    return scores | {
        "coverage": {
            "target": coverage,
            "measured": float(np.mean((low <= truth) & (truth <= high))),
            "mean_width": width if np.isfinite(width) else None,
        },
        # Counts, so that no single record's outcome is published.
        "actual_by_predicted": {
            "edges": edges.tolist(),
            "counts": np.histogram2d(truth, predicted, [edges, edges])[0].astype(int).tolist(),
        },
        "residuals": {"edges": residual_edges.tolist(), "counts": residuals.tolist()},
    }


def _roc_curve(probability: Floats, is_positive: Any) -> Floats | None:
    """False then true positive rates."""
    if is_positive.all() or not is_positive.any():
        return None
    # Rounded, so that votes which differ by rounding alone are one threshold.
    _, threshold = np.unique(-probability.round(12), return_inverse=True)
    counts = np.array([np.bincount(threshold + 1, side).cumsum() for side in (~is_positive, is_positive)])
    rates: Floats = counts / counts[:, -1:]
    return rates


def _reliability(answers: Answers, truth: Ints, positive: int) -> list[dict[str, float]]:
    """Stated against observed probability: of the positive class of two, else of the predicted class."""
    claimed = np.full(len(truth), positive) if answers.votes.shape[1] == 2 else answers.winners
    stated = answers.votes[np.arange(len(truth)), claimed]
    bins = np.minimum((stated * _RELIABILITY_BINS).astype(int), _RELIABILITY_BINS - 1)
    return [
        {
            "predicted": float(stated[rows].mean()),
            "observed": float((truth == claimed)[rows].mean()),
            "rows": int(rows.sum()),
        }
        for rows in (bins == at for at in np.unique(bins))
    ]


def _wilson_interval(right: int, rows: int) -> list[float]:
    middle = (right + _Z_95**2 / 2) / (rows + _Z_95**2)
    half = _Z_95 / (rows + _Z_95**2) * (right * (rows - right) / rows + _Z_95**2 / 4) ** 0.5
    return [0.0 if not right else middle - half, 1.0 if right == rows else middle + half]


def _share(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None
