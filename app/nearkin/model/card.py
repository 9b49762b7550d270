"""The model card: what a model takes, where it came from and what it is for."""

import math
from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.model import Model

LIMITS_OF_USE = (
    "For research. It is not a medical device and must not decide anyone's care. "
    "Its scores hold only for records like those it was trained on."
)
_EXAMPLE_LABELS = 6


def model_summary(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "version": model.version,
        "task": model.target.task,
        "target": model.target.name,
        "labels": model.target.labels,
        "rows": len(model.fitted.values),
        "source": model.provenance.source,
    }


def model_card(model: Model) -> dict[str, Any]:
    fitted, provenance = model.fitted, model.provenance
    return model_summary(model) | {
        "k": fitted.k,
        "distance": fitted.encoder.distance,
        "weights": fitted.weights,
        "coverage": fitted.calibration.coverage,
        "settings": fitted.settings,
        "credit": provenance.credit,
        "public": provenance.public,
        "trained": provenance.trained,
        "left_out": provenance.left_out,
        "notes": provenance.notes,
        "limits_of_use": LIMITS_OF_USE,
        "features": [_feature(model, at) for at in range(len(model.features))],
        "examples": examples(model),
    }


def examples(model: Model) -> dict[str, dict[str, Any]]:
    """A typical record for each of the largest classes, or for low and high values, made of medians."""
    outcomes, labels = model.fitted.outcomes, model.target.labels
    if labels is None:
        low, high = np.quantile(outcomes, [0.25, 0.75])
        groups = {"low": outcomes <= low, "high": outcomes >= high}
    else:
        largest = np.argsort(-np.bincount(outcomes.astype(int)), kind="stable")[:_EXAMPLE_LABELS]
        groups = {labels[code]: outcomes == code for code in sorted(largest)}
    return {name: model.as_record(_typical(model, np.flatnonzero(rows))) for name, rows in groups.items()}


def _typical(model: Model, rows: Any) -> Floats:
    typical = model.fitted.encoder.scaler.fill.copy()
    for at, column in enumerate(model.fitted.values[rows[:: max(1, len(rows) // 2000)]].T):
        measured = np.sort(column[~np.isnan(column)])
        if len(measured):
            is_number = model.features[at].categories is None
            typical[at] = measured[len(measured) // 2] if is_number else np.bincount(measured.astype(int)).argmax()
    return typical


def _feature(model: Model, at: int) -> dict[str, Any]:
    feature, fitted = model.features[at], model.fitted
    entry = {
        "name": feature.name,
        "description": feature.description,
        "importance": float(fitted.importance[at]),
    }
    if feature.categories is not None:
        return entry | {"type": "category", "categories": feature.categories}
    accepted = [end if math.isfinite(end) else None for end in fitted.ranges.plausible[at].tolist()]
    return entry | {
        "type": "number",
        "training_range": fitted.ranges.seen[at].tolist(),
        "plausible_range": accepted,
        "declared_range": feature.declared,
    }
