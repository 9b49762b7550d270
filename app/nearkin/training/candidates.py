"""The distances, weightings and k that cross-validation chooses among."""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Ints
from nearkin.metric.encoder import DISTANCES, Distance
from nearkin.model.voting import WEIGHTINGS, Weighting
from nearkin.training.config import TrainingConfig
from nearkin.training.rows import Rows

DEFAULT_KS = (*range(1, 40), 45, 52, 60, 70, 85, 100, 125, 150)
STRENGTHS = (0.7, 5.0, 12.0)

_FEW_VALUES = 10  # Numbers with no more different values than this may be codes for categories.

GridPoint = tuple[int, int, int]  # Positions among a grid's metrics, weightings and ks.


class MetricCandidate(NamedTuple):
    """A distance. Only the learned one has a strength."""

    distance: Distance
    strength: float = 0.0


class Choice(NamedTuple):
    """All that cross-validation decides."""

    metric: MetricCandidate
    weighting: Weighting
    k: int


class Grid(NamedTuple):
    """Every combination is a candidate. The plainest come first."""

    metrics: list[MetricCandidate]
    weightings: list[Weighting]
    ks: Ints

    @classmethod
    def of(cls, rows: Rows, config: TrainingConfig, largest_k: int) -> Self:
        distances = config.distances or _suitable_distances(rows, config)
        metrics = [
            MetricCandidate(distance, strength)
            for distance in DISTANCES
            if distance in distances
            for strength in (STRENGTHS if distance == "learned" else [0.0])
        ]
        weightings = [each for each in WEIGHTINGS if each in (config.weightings or WEIGHTINGS)]
        ks = sorted(set(config.ks or DEFAULT_KS))
        possible_ks = [k for k in ks if k <= largest_k] or ks[:1]
        return cls(metrics, weightings, np.array(possible_ks))

    @property
    def shape(self) -> GridPoint:
        return len(self.metrics), len(self.weightings), len(self.ks)

    def choice(self, point: GridPoint) -> Choice:
        metric, weighting, k = point
        return Choice(self.metrics[metric], self.weightings[weighting], int(self.ks[k]))


def _suitable_distances(rows: Rows, config: TrainingConfig) -> list[Distance]:
    if rows.levels.all():
        return ["hamming", "learned"]  # The other two rank rows just as Hamming does.
    suitable: list[Distance] = ["euclidean", "manhattan"]
    numeric_columns = rows.sample(1000, seed=0).values.T[rows.levels == 0]
    may_be_codes = all(len(np.unique(column)) <= _FEW_VALUES for column in numeric_columns)
    if may_be_codes and not config.pca:
        suitable.append("hamming")
    if config.scale:  # The learned distance rescales the features, which --no-scale forbids.
        suitable.append("learned")
    return suitable
