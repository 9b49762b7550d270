"""The model card: what a model takes, where it came from and what it is for."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Flags, Floats
from nearkin.metric.encoder import Distance
from nearkin.model.fitted import TrainingSettings
from nearkin.model.model import Model
from nearkin.model.voting import Weighting
from nearkin.schema.dataset import Dataset
from nearkin.schema.feature import FeatureCard, Task
from nearkin.schema.kind import JsonValue

LIMITS_OF_USE = (
    "For research. It is not a medical device and must not decide anyone's care. "
    "Its scores hold only for records like those it was trained on."
)
_EXAMPLE_LABELS = 6
_EXAMPLE_ROWS = 2000  # About this many of a group's rows give its medians.
_FEWEST_TO_HIDE_AMONG = 10

Examples = dict[str, dict[str, JsonValue]]


@dataclass(frozen=True, kw_only=True)
class ModelSummary:
    """A model in the list of models. `labels` is null for regression."""

    name: str
    version: str
    task: Task
    target: str
    labels: tuple[str, ...] | None
    rows: int
    source: str


@dataclass(frozen=True, kw_only=True)
class ModelCard(ModelSummary):
    """A model's settings, origin and features, with a typical record for each class."""

    k: int
    distance: Distance
    weights: Weighting
    reliance: float
    coverage: float
    threshold: float | None
    settings: TrainingSettings
    credit: str
    public: bool
    trained: str
    left_out: dict[str, str]
    notes: tuple[str, ...]
    leaks: list[str]  # Those of the notes that name a likely leak.
    limits_of_use: str
    features: list[FeatureCard]
    examples: Examples


def model_summary(model: Model) -> ModelSummary:
    return ModelSummary(
        name=model.name,
        version=model.version,
        task=model.target.task,
        target=model.target.name,
        labels=model.target.labels,
        rows=len(model.fitted.dataset),
        source=model.provenance.source,
    )


def model_card(model: Model, *, may_show_records: bool = True) -> ModelCard:
    fitted = model.fitted
    provenance = model.provenance
    features = [
        feature.card(float(fitted.importance[at]), fitted.ranges.of(at))
        for at, feature in enumerate(model.features)
    ]
    return ModelCard(
        **vars(model_summary(model)),
        k=fitted.rule.k,
        distance=fitted.encoder.distance,
        weights=fitted.rule.weighting,
        reliance=fitted.rule.reliance,
        coverage=fitted.calibration.coverage,
        threshold=fitted.calibration.threshold,
        settings=fitted.settings,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        notes=provenance.notes,
        leaks=provenance.leaks,
        limits_of_use=LIMITS_OF_USE,
        features=features,
        examples=examples(model, may_show_records=may_show_records),
    )


def examples(model: Model, *, may_show_records: bool = True) -> Examples:
    """A typical record for each of the largest classes, or for low and high values.

    Each value is a median, which in a small or uniform class can spell out someone's own record.
    """
    outcomes = model.fitted.dataset.outcomes
    labels = model.target.labels
    if labels is None:
        low, high = np.quantile(outcomes, [0.25, 0.75])
        groups = {"low": outcomes <= low, "high": outcomes >= high}
    else:
        sizes = np.bincount(outcomes.astype(int))
        largest = np.argsort(-sizes, kind="stable")[:_EXAMPLE_LABELS]
        groups = {labels[code]: outcomes == code for code in sorted(largest)}
    typical = {name: _typical(model, rows) for name, rows in groups.items()}
    return {
        name: model.schema.format(values)
        for name, values in typical.items()
        if may_show_records or not _reveals_a_record(model.fitted.dataset, groups[name], values)
    }


def _reveals_a_record(dataset: Dataset, in_group: Flags, example: Floats) -> bool:
    """If it is drawn from a few subjects, or has all the values that some row has."""
    subjects = np.flatnonzero(in_group) if dataset.groups is None else dataset.groups[in_group]
    if len(np.unique(subjects)) < _FEWEST_TO_HIDE_AMONG:
        return True
    is_equal = dataset.values == example
    agrees = (is_equal | np.isnan(dataset.values)).all(axis=1)
    return bool((2 * is_equal[agrees].sum(axis=1) > len(example)).any())


def _typical(model: Model, in_group: Flags) -> Floats:
    rows = np.flatnonzero(in_group)
    sample = model.fitted.dataset.values[rows[:: max(1, len(rows) // _EXAMPLE_ROWS)]]
    typical = model.fitted.encoder.imputer.fill[: len(model.features)].copy()
    for at, column in enumerate(sample.T):
        measured = column[~np.isnan(column)]
        if len(measured):
            typical[at] = model.features[at].kind.typical(measured)
    return typical
