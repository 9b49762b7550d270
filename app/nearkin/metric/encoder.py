"""Records as points, so that the chosen distance is a plain sum over their axes."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.hamming import Codebook
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.search.index import Index, build_index

Distance = Literal["euclidean", "manhattan", "hamming", "learned"]
DISTANCES: tuple[Distance, ...] = get_args(Distance)

_BLOCK_ROWS = 4096  # The auxiliary model's working memory is many times that of the points.


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """A fitted distance."""

    scaler: Scaler
    distance: Distance
    strength: float = 0.0  # The weight of the logit axes in the learned distance.
    learned: LearnedMetric | None = None  # Under other distances, only for its logits.
    codebook: Codebook | None = None  # For Hamming distance.

    def encode(self, values: Floats) -> tuple[Floats, Floats | None]:
        """Points, and the auxiliary model's logits if there is one."""
        points = self.scaler.transform(values)
        logits = None
        if self.learned is not None:
            learned_points, logits = self.learned.transform(points, self.strength)
            if self.distance == "learned":
                return learned_points, logits
        if self.codebook is not None:
            self.codebook.encode(points)
        return points, logits

    def points(self, values: Floats) -> Floats:
        """The points alone, for any number of records."""
        axes = self.logit_axes + self.scaler.numeric_axes + len(self.scaler.categorical)
        points = np.empty((len(values), axes))
        for start in range(0, len(values), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            points[block], _ = self.encode(values[block])
        return points

    def index(self, values: Floats, outcomes: Floats, classes: int) -> Index:
        return build_index(
            self.points(values),
            mismatch=self.mismatch,
            squared=self.distance == "euclidean",
            outcomes=outcomes,
            classes=classes,
        )

    @property
    def logit_axes(self) -> int:
        """How many of a point's first axes come from the logits."""
        if self.learned is None or not self.strength:
            return 0
        return int(self.learned.projection.shape[1])

    @property
    def mismatch(self) -> Floats:
        """For each of a point's last axes, which hold codes: how far apart two codes are."""
        numeric_axes = self.scaler.numeric_axes
        if self.distance == "hamming":
            return np.concatenate([np.ones(numeric_axes), np.sign(self.scaler.mismatch)])
        if self.distance == "learned" and self.learned is not None:
            return self.learned.feature_weights[numeric_axes:]
        return self.scaler.mismatch

    @property
    def unit(self) -> float:
        """Each fit learns weights of another size. In this unit, distances compare across fits."""
        if self.distance == "learned" and self.learned is not None:
            return float(self.learned.feature_weights.sum()) or 1.0
        return 1.0
