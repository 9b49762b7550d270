"""The /metrics document: what was chosen, and how well it scored."""

from dataclasses import dataclass

from nearkin.evaluation.validation import ClassificationValidation, RegressionValidation
from nearkin.metric.encoder import Distance
from nearkin.model.fitted import Fitted
from nearkin.model.voting import Weighting
from nearkin.schema.feature import Task


@dataclass(frozen=True, kw_only=True)
class _Heading:
    model: str
    version: str
    task: Task
    k: int
    distance: Distance
    weights: Weighting


@dataclass(frozen=True, kw_only=True)
class ClassificationMetrics(ClassificationValidation, _Heading):
    """A classifier's settings and scores. `cv` or `holdout` is null if there were too few rows."""

    threshold: float | None = None  # Null unless the model has an operating point.


@dataclass(frozen=True, kw_only=True)
class RegressionMetrics(RegressionValidation, _Heading):
    """A regressor's settings and scores. `cv` or `holdout` is null if there were too few rows."""


Metrics = ClassificationMetrics | RegressionMetrics


def metrics_document(fitted: Fitted, name: str, version: str) -> Metrics:
    target = fitted.dataset.target
    document = ClassificationMetrics if target.labels else RegressionMetrics
    fields = dict(vars(fitted.validation))
    if target.labels:
        fields["threshold"] = fitted.calibration.threshold
    return document(
        model=name,
        version=version,
        task=target.task,
        k=fitted.rule.k,
        distance=fitted.encoder.distance,
        weights=fitted.rule.weighting,
        **fields,
    )
