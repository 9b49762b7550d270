"""The distances, weightings, reliances and k that cross-validation chooses among."""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Flags, Ints
from nearkin.metric.encoder import DISTANCES, Distance
from nearkin.model.voting import WEIGHTINGS, VotingRule, Weighting
from nearkin.training.config import TrainingConfig
from nearkin.training.rows import Rows

DEFAULT_KS = (*range(1, 40), 45, 52, 60, 70, 85, 100, 125, 150)
LARGE_KS = (200, 280, 400)  # Only as far as a rare outcome needs.
STRENGTHS = (0.7, 2.5, 8.0)
RELIANCES = (0.2, 0.6, 1.0)  # Under the learned distance. The others have none.

_MOST_ROWS_COMPARED = 100_000  # Beyond this, an index for each textbook distance costs seconds.
_STEADY_K = 60
_STEADY_RARE_VOTERS = 20
_FEW_VALUES = 10  # Numbers with no more different values than this may be codes for categories.

# Positions among a grid's metrics, weightings, reliances and ks.
GridPoint = tuple[int, int, int, int]


class MetricCandidate(NamedTuple):
    """A distance. Only the learned one has a strength."""

    distance: Distance
    strength: float = 0.0


class Choice(NamedTuple):
    """All that cross-validation decides of the search and the vote."""

    metric: MetricCandidate
    rule: VotingRule


class Grid(NamedTuple):
    """Every combination is a candidate. The plainest come first."""

    metrics: list[MetricCandidate]
    weightings: list[Weighting]
    reliances: tuple[float, ...]
    ks: Ints
    steady_k: float  # A smaller k is penalised.
    may_win: Flags  # By metric. The others are scored only to compare with.

    @classmethod
    def of(cls, rows: Rows, config: TrainingConfig, largest_k: int) -> Self:
        wanted = config.distances or _default_distances(rows, config)
        is_small = len(rows) <= _MOST_ROWS_COMPARED
        compared = _textbook_distances(rows, config) if config.baselines and is_small else []
        metrics = [
            MetricCandidate(distance, strength)
            for distance in DISTANCES
            if distance in (config.distances or (*wanted, *compared))
            for strength in ((config.strengths or STRENGTHS) if distance == "learned" else [0.0])
        ]
        weightings = [each for each in WEIGHTINGS if each in (config.weightings or WEIGHTINGS)]
        steady_k = _steady_k(rows)
        large_ks = [k for k in LARGE_KS if k <= steady_k]
        ks = sorted(set(config.ks or (*DEFAULT_KS, *large_ks)))
        return cls(
            metrics=metrics,
            weightings=weightings,
            reliances=(config.reliances or RELIANCES) if "learned" in wanted else (0.0,),
            ks=np.array([k for k in ks if k <= largest_k] or ks[:1]),
            steady_k=steady_k,
            may_win=np.array([metric.distance in wanted for metric in metrics]),
        )

    @property
    def shape(self) -> GridPoint:
        return len(self.metrics), len(self.weightings), len(self.reliances), len(self.ks)

    def choice(self, point: GridPoint) -> Choice:
        metric = self.metrics[point[0]]
        reliance = self.reliances[point[2]] if metric.distance == "learned" else 0.0
        k = int(self.ks[point[3]])
        return Choice(metric, VotingRule(k, self.weightings[point[1]], reliance))


def _steady_k(rows: Rows) -> float:
    """Low risks can be ranked only if a vote is expected to hold some of the rarer class."""
    if rows.classes != 2:
        return _STEADY_K
    rarer = max(1, np.bincount(rows.class_of_row, minlength=2).min())
    needed = min(_STEADY_RARE_VOTERS * len(rows) / rarer, len(rows) / 5, LARGE_KS[-1])
    return float(max(_STEADY_K, needed))


def _default_distances(rows: Rows, config: TrainingConfig) -> list[Distance]:
    """Only the learned distance has a prior, without which a vote can give a class no chance."""
    if config.scale or rows.levels.all():
        return ["learned"]
    return _textbook_distances(rows, config)  # It rescales the numbers, which --no-scale forbids.


def _textbook_distances(rows: Rows, config: TrainingConfig) -> list[Distance]:
    if rows.levels.all():
        return ["hamming"]  # The other two rank rows just as it does.
    suitable: list[Distance] = ["euclidean", "manhattan"]
    numeric_columns = rows.sample(1000, seed=0).values.T[rows.levels == 0]
    may_be_codes = all(len(np.unique(column)) <= _FEW_VALUES for column in numeric_columns)
    if may_be_codes and not config.pca:
        suitable.append("hamming")
    return suitable
