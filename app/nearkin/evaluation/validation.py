"""What training measured: cross-validation and the hold-out. Field names here are public."""

from dataclasses import dataclass
from typing import Literal

from nearkin.evaluation.scores import ClassificationScores, RegressionScores


@dataclass(frozen=True, kw_only=True)
class AccuracyAtK:
    """Means over the folds. `std` is the spread of the accuracy."""

    k: int
    accuracy: float
    brier: float
    std: float


@dataclass(frozen=True, kw_only=True)
class RmseAtK:
    """The mean and the spread over the folds."""

    k: int
    rmse: float
    std: float


@dataclass(frozen=True, kw_only=True)
class _Candidate:
    distance: str
    strength: float
    weights: str
    chosen: bool


@dataclass(frozen=True, kw_only=True)
class ClassificationCandidate(AccuracyAtK, _Candidate):
    """A distance and weighting at its best k, or at the chosen one."""


@dataclass(frozen=True, kw_only=True)
class RegressionCandidate(RmseAtK, _Candidate):
    """A distance and weighting at its best k, or at the chosen one."""


@dataclass(frozen=True, kw_only=True)
class _CrossValidation:
    score: str
    scores: list[float]
    mean: float
    std: float
    folds: int
    repeats: int
    rows: int


@dataclass(frozen=True, kw_only=True)
class ClassificationCv(_CrossValidation):
    """Cross-validation. `scores` has the accuracy of the chosen settings in each fold."""

    score: Literal["accuracy"]
    by_k: list[AccuracyAtK]
    candidates: list[ClassificationCandidate]
    roc_auc: float | None


@dataclass(frozen=True, kw_only=True)
class RegressionCv(_CrossValidation):
    """Cross-validation. `scores` has the RMSE of the chosen settings in each fold."""

    score: Literal["rmse"]
    by_k: list[RmseAtK]
    candidates: list[RegressionCandidate]


@dataclass(frozen=True, kw_only=True)
class ClassificationHoldout(ClassificationScores):
    """Scores on rows that played no part in their own answers, beside the training accuracy."""

    train_accuracy: float
    held_out: str | None = None  # The rule of --holdout. Without one, these are the folds' rows.


@dataclass(frozen=True, kw_only=True)
class RegressionHoldout(RegressionScores):
    """Scores on rows that played no part in their own answers, beside the training R²."""

    train_r2: float | None
    held_out: str | None = None


@dataclass(frozen=True, kw_only=True)
class ClassificationValidation:
    """Either part is None for a table of only a few rows."""

    cv: ClassificationCv | None
    holdout: ClassificationHoldout | None


@dataclass(frozen=True, kw_only=True)
class RegressionValidation:
    """Either part is None for a table of only a few rows."""

    cv: RegressionCv | None
    holdout: RegressionHoldout | None


CrossValidation = ClassificationCv | RegressionCv
Validation = ClassificationValidation | RegressionValidation
