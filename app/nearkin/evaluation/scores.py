"""The scores of predictions against the truth, as /metrics and `nearkin evaluate` give them.

Field names here are public. A score that the rows cannot give, such as the recall of a class that
is absent, is None.
"""

from dataclasses import dataclass
from typing import NamedTuple

from nearkin.arrays import Flags, Floats, Ints


class Predictions(NamedTuple):
    """What is scored. Each array has a row for each record."""

    votes: Floats  # A probability for each class, or one value.
    winners: Ints
    bounds: Flags | Floats  # Which classes are in the prediction set, or the interval's two ends.


@dataclass(frozen=True, kw_only=True)
class ClassScores:
    """One class against the rest."""

    precision: float | None
    recall: float | None
    f1: float | None
    support: int


@dataclass(frozen=True, kw_only=True)
class RocCurve:
    """False and true positive rates, as the threshold falls."""

    fpr: list[float]
    tpr: list[float]
    thresholds: list[float] | None = None  # None in a model of format 1.


@dataclass(frozen=True, kw_only=True)
class SetCoverage:
    """How often prediction sets held the true class, and how often they named only one."""

    target: float
    per_class: dict[str, float | None]
    single_label: float


@dataclass(frozen=True, kw_only=True)
class CalibrationBin:
    """Stated against observed probability: of the positive class of two, else of the prediction."""

    predicted: float
    observed: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class ClassificationScores:
    """`confusion_matrix` has a row for each actual label. `brier` is summed over the classes."""

    rows: int
    groups: int | None = None  # The intervals count these. None in a model of format 1.
    accuracy: float
    accuracy_interval: list[float]
    null_accuracy: float
    roc_auc: float | None
    roc_auc_interval: list[float] | None = None  # For two classes.
    roc_curve: RocCurve | None
    brier: float
    positive: str | None
    sensitivity: float | None
    specificity: float | None
    # These are of the positive class too, and None in a model of format 1.
    threshold: float | None = None
    sensitivity_interval: list[float] | None = None
    specificity_interval: list[float] | None = None
    ppv: float | None = None
    npv: float | None = None
    pr_auc: float | None = None  # As average precision.
    labels: list[str]
    confusion_matrix: list[list[int]]
    per_class: dict[str, ClassScores]
    coverage: SetCoverage
    calibration: list[CalibrationBin]


@dataclass(frozen=True, kw_only=True)
class IntervalCoverage:
    """How often intervals held the true value. An unbounded one leaves no `mean_width`."""

    target: float
    measured: float
    mean_width: float | None


@dataclass(frozen=True, kw_only=True)
class Histogram:
    """Counts between edges, so that no single record's outcome is published."""

    edges: list[float]
    counts: list[int]


@dataclass(frozen=True, kw_only=True)
class Histogram2d:
    """Counts with a row for each bin of the actual value, and a column for the predicted."""

    edges: list[float]
    counts: list[list[int]]


@dataclass(frozen=True, kw_only=True)
class RegressionScores:
    """The `null_` scores are those of always predicting the training mean."""

    rows: int
    groups: int | None = None  # The intervals count these. None in a model of format 1.
    r2: float | None
    r2_interval: list[float] | None = None
    mae: float
    rmse: float
    rmse_interval: list[float] | None = None
    null_r2: float | None
    null_mae: float
    null_rmse: float
    coverage: IntervalCoverage
    actual_by_predicted: Histogram2d
    residuals: Histogram


Scores = ClassificationScores | RegressionScores
