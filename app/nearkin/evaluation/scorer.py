"""Scoring either task. This imports scikit-learn, so the server takes only the scores' types."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.evaluation.classification import score_classes
from nearkin.evaluation.regression import score_values
from nearkin.evaluation.scores import Predictions, Scores


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """What scores need to know about the model."""

    labels: tuple[str, ...] | None  # None for regression.
    positive: str | None
    training_outcomes: Floats  # They give the null model.
    coverage: float
    threshold: float | None = None

    def score(self, predictions: Predictions, truth: Floats, groups: Ints | None = None) -> Scores:
        """Rows with one number in `groups` are of one subject."""
        if groups is None:
            groups = np.arange(len(truth))
        if self.labels is None:
            mean = float(self.training_outcomes.mean())
            return score_values(
                predictions, truth, groups, training_mean=mean, coverage=self.coverage
            )
        return score_classes(
            predictions,
            truth.astype(np.int64),
            groups,
            labels=self.labels,
            positive=None if self.positive is None else self.labels.index(self.positive),
            commonest=int(np.bincount(self.training_outcomes.astype(int)).argmax()),
            threshold=self.threshold,
            coverage=self.coverage,
        )
