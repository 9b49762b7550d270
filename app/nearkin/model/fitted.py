"""Everything that training produces. These fields, and those of their types, are the artifact format."""

from dataclasses import dataclass
from typing import Any

from nearkin.arrays import Floats
from nearkin.metric.encoder import Encoder
from nearkin.model.conformal import Calibration
from nearkin.model.voting import Weighting
from nearkin.schema.feature import Feature, Target
from nearkin.schema.ranges import Ranges


@dataclass(frozen=True)
class Fitted:
    """What decides the answers, and so the model's version."""

    features: tuple[Feature, ...]
    target: Target
    values: Floats
    outcomes: Floats
    ids: list[str] | None
    row_numbers: list[int] | None
    missing_tokens: tuple[str, ...]
    encoder: Encoder
    k: int
    weights: Weighting
    ranges: Ranges
    calibration: Calibration
    importance: Floats  # By feature: its share of the distance.
    settings: dict[str, Any]
    scores: dict[str, Any]


@dataclass(frozen=True)
class Provenance:
    """Where the model came from. The same data under another name or date is the same model."""

    source: str
    credit: str
    public: bool
    trained: str
    left_out: dict[str, str]
    notes: tuple[str, ...]


def metrics_document(fitted: Fitted, name: str, version: str) -> dict[str, Any]:
    return {
        "model": name,
        "version": version,
        "task": fitted.target.task,
        "k": fitted.k,
        "distance": fitted.encoder.distance,
        "weights": fitted.weights,
    } | fitted.scores
