"""Bringing the document of a released format up to the next one.

A migration works on plain dictionaries, so that it stays true whatever the types become.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Document = dict[str, Any]


def _from_format_1(document: Document) -> Document:
    old = document["model"]
    calibration = old["calibration"]
    model = {
        "dataset": _dataset(old),
        "encoder": _encoder(old["encoder"]),
        "k": old["k"],
        "weighting": old["weights"],
        "reliance": 0.0,
        "seen_ranges": old["ranges"]["seen"],
        "usual_ranges": old["ranges"]["seen"],
        "plausible_ranges": old["ranges"]["plausible"],
        "calibration": {
            "coverage": calibration["coverage"],
            "scores": calibration["scores"],
            "typical_error": calibration["typical_error"],
            "lowest_outcome": calibration["least"],
            "gaps": None,
            "operating_point": None,
        },
        "outlier_threshold": calibration["far"],
        "importance": old["importance"],
        "predicted": _predicted(old["scores"]["holdout"]),
        "settings": old["settings"],
        "validation": old["scores"],
    }
    added = {"grouped_by": None, "id_column": None, "writing": _writing(old)}
    return {"provenance": document["provenance"] | added, "model": model}


MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: _from_format_1}


def _dataset(old: Document) -> Document:
    return {
        "features": list(map(_feature, old["features"])),
        "missing_tokens": old["missing_tokens"],
        "target": old["target"]["name"],
        "labels": old["target"]["labels"],
        "target_missing_codes": [],
        "values": old["values"],
        "outcomes": old["outcomes"],
        "ids": old["ids"],
        "row_numbers": old["row_numbers"],
        "groups": None,
        "additions": None,
    }


def _predicted(holdout: Document | None) -> Document:
    """The columns of its table of actual against predicted outcomes."""
    if holdout is None:
        return {"counts": [], "edges": []}
    table = holdout.get("actual_by_predicted")
    counts = table["counts"] if table else holdout["confusion_matrix"]
    edges = table["edges"][1:-1] if table else []
    return {"counts": np.sum(counts, axis=0).tolist(), "edges": edges}


def _writing(old: Document) -> list[Document]:
    """Format 1 kept none. Only a column with fractions can have had a decimal mark."""
    columns = [*_numbers(old["values"]).T, _numbers(old["outcomes"])]
    marks = ["." if (column % 1 > 0).any() else "" for column in columns]
    plain = {"thousands": "", "unit": "", "has_limits": False, "aliases": []}
    return [{"decimal": mark, **plain} for mark in marks]


def _feature(old: Document) -> Document:
    if old["categories"] is None:
        kind = {"type": "numeric", "declared_range": old["declared"]}
        kind |= {"missing_codes": [], "is_flag": False}
    else:
        kind = {"type": "categorical", "categories": old["categories"]}
        kind |= {"name": "categorical", "pooled": []}
    return {"name": old["name"], "kind": kind, "description": old["description"]}


def _encoder(old: Document) -> Document:
    return {
        "telling_gaps": _zeros("<i8", 0),
        "imputer": _plain_imputer(old["scaler"]["fill"]),
        "plain_training_fill": True,
        "scaler": old["scaler"],
        "distance": old["distance"],
        "strength": old["strength"],
        "learned": old["guide"] and _learned_metric(old["guide"]),
        "codebook": old["levels"],
    }


def _plain_imputer(fill: Document) -> Document:
    """It has no columns, and so gives every gap its fill. `refit.py` then fits a real one."""
    (features,) = fill["shape"]
    return {
        "fill": fill,
        "starts": _zeros("<i8", features + 1),
        "columns": _zeros("<f8", 0, 6),
        "loadings": _zeros("<f8", 0, 0),
        "slopes": _zeros("<f8", 0, 0),
        "directions": _zeros("<f8", 0, 0),
        "curvature": _zeros("<f8", features),
        "total_variance": 1.0,
        "bias": _zeros("<f8", 0),
    }


def _zeros(dtype: str, *shape: int) -> Document:
    return {"dtype": dtype, "shape": list(shape), "data": np.zeros(shape, dtype).tobytes()}


def _learned_metric(guide: Document) -> Document:
    return {
        "quantile_transform": {
            "slope": _part(guide["line"], 0),
            "offset": _part(guide["line"], 1),
            "segments": guide["bends"],
        },
        "feature_weights": guide["weights"],
        "auxiliary_model": {
            "smooth": _smooth_model(guide),
            "trees": None,
            "outcome_scale": 1.0,
            "is_logarithmic": False,
        },
        "projection": guide["mixing"],
    }


def _smooth_model(guide: Document) -> Document:
    return {
        "landmarks": guide["landmarks"],
        "kernel_weights": guide["reach"],
        "numeric_coefficients": guide["on_numbers"],
        "landmark_coefficients": guide["on_landmarks"],
        "category_coefficients": _part(guide["on_levels"], slice(-1)),
        "category_starts": guide["level_starts"],
        "intercepts": _part(guide["on_levels"], -1),
    }


def _numbers(array: Document) -> Any:
    return np.frombuffer(array["data"], array["dtype"]).reshape(array["shape"])


def _part(array: Document, rows: int | slice) -> Document:
    part = _numbers(array)[rows]
    return {"dtype": array["dtype"], "shape": list(part.shape), "data": part.tobytes()}
