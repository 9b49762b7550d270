"""Records as points, so that the chosen distance is a plain sum over their axes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.jit import kernel
from nearkin.metric.hamming import Codebook
from nearkin.metric.imputer import Imputed, Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.search.index import Index, build_index

Distance = Literal["euclidean", "manhattan", "hamming", "learned"]
DISTANCES: tuple[Distance, ...] = get_args(Distance)

NO_CODE = -1  # It differs from every category, so its axis ranks no record above another.
_NO_TRAINING_CODE = -2  # And from this, since two gaps are no likeness.

_BLOCK_ROWS = 4096  # The auxiliary model's working memory is many times that of the points.


class Encoded(NamedTuple):
    """Each array has a row for each record."""

    points: Floats
    logits: Floats | None  # If there is an auxiliary model.
    information_lost: Floats  # The share of the logits' variance that the gaps leave unknown.


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """A fitted distance. Its parts see a record's features, and then its gap indicators."""

    telling_gaps: Ints  # The features whose gaps told of the outcome. Each has an indicator.
    imputer: Imputer
    scaler: Scaler
    distance: Distance
    strength: float = 0.0  # The weight of the logit axes in the learned distance.
    learned: LearnedMetric | None = None  # Under other distances, only for its logits.
    codebook: Codebook | None = None  # For Hamming distance.
    # As format 1 was fitted: the training rows' own gaps hold the median or commonest category.
    plain_training_fill: bool = False

    def encode(self, values: Floats, *, accidental: bool | Flags = False) -> Encoded:
        """`accidental` means that all gaps, or those of some cells, tell nothing of the outcome."""
        values = with_indicators(values, self.telling_gaps, accidental=accidental)
        gaps, any_gap = _find_gaps(values, self.scaler.categorical)
        if not any_gap:
            return Encoded(*self._transform(values, None), np.zeros(len(values)))
        imputed = self.imputer.impute(np.where(gaps, np.nan, values))
        points, logits = self._transform(imputed.values, imputed)
        coded = self._coded_features
        codes = points[:, points.shape[1] - len(coded) :]
        codes[gaps[:, coded]] = NO_CODE
        return Encoded(points, logits, imputed.lost_variance / self.imputer.total_variance)

    def gaps(self, values: Floats) -> Flags:
        """(record, feature): whether it was not measured, or is a category never seen."""
        gaps, _ = _find_gaps(with_indicators(values, self.telling_gaps), self.scaler.categorical)
        return gaps[:, : values.shape[1]]

    def any_gap(self, values: Floats) -> bool:
        return _find_gaps(with_indicators(values, self.telling_gaps), self.scaler.categorical)[1]

    def estimated_numbers(self, values: Floats) -> Floats:
        """What stands in for each gap that the distance measures as a number. NaN elsewhere."""
        gaps = self.gaps(values)
        extended = with_indicators(values, self.telling_gaps)
        unknown, _ = _find_gaps(extended, self.scaler.categorical)
        imputed = self.imputer.impute(np.where(unknown, np.nan, extended)).values
        imputed[:, self._coded_features] = np.nan
        return np.where(gaps, imputed[:, : values.shape[1]], np.nan)

    def points(self, values: Floats) -> Floats:
        """The points alone, for any number of records."""
        axes = self.logit_axes + self.scaler.numeric_axes + len(self.scaler.categorical)
        points = np.empty((len(values), axes))
        for start in range(0, len(values), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            points[block] = self.encode(values[block]).points
        return points

    def training_points(self, values: Floats, held: Ints | None = None) -> Floats:
        """Of all rows but the `held` ones."""
        if held is not None:
            values = np.delete(values, held, axis=0)
        if self.plain_training_fill:
            values = np.where(np.isnan(values), self.imputer.fill, values)
        points = self.points(values)
        codes = points[:, points.shape[1] - len(self._coded_features) :]
        codes[codes == NO_CODE] = _NO_TRAINING_CODE
        return points

    def index(self, points: Floats, outcomes: Floats, classes: int) -> Index:
        return build_index(
            points,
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

    @property
    def _coded_features(self) -> Ints:
        """Those that a point's last axes hold as codes."""
        if self.codebook is None:
            return self.scaler.categorical
        return np.concatenate([self.scaler.numeric, self.scaler.categorical])

    def _transform(self, values: Floats, imputed: Imputed | None) -> tuple[Floats, Floats | None]:
        points = self.scaler.transform(values)
        logits = None
        if self.learned is not None:
            transformed = self.learned.quantile_transform.transform(points)
            logits = self.learned.auxiliary_model.logits(transformed)
            if imputed is not None:
                logits += imputed.shifts
                logits /= self.imputer.flattening(imputed.lost_variance)[:, None]
            if self.distance == "learned":
                return self.learned.points(transformed, logits, self.strength), logits
        if self.codebook is not None:
            self.codebook.encode(points)
        return points, logits


def with_indicators(values: Floats, features: Ints, *, accidental: bool | Flags = False) -> Floats:
    """One more column for each of these features: 1 for a gap, or unknown if it is accidental."""
    if not len(features):
        return values
    is_accident = np.broadcast_to(accidental, values.shape)[:, features]
    of_gap = np.where(is_accident, np.nan, 1.0)
    indicators = np.where(np.isnan(values[:, features]), of_gap, 0.0)
    return np.hstack([values, indicators])


@kernel(holds_gil=True)
def _find_gaps(values: Floats, categorical: Ints) -> tuple[Flags, bool]:
    gaps = np.empty(values.shape, np.bool_)
    any_gap = False
    for row in range(len(values)):
        for feature in range(values.shape[1]):
            gaps[row, feature] = np.isnan(values[row, feature])
            any_gap |= gaps[row, feature]
        for feature in categorical:
            gaps[row, feature] |= values[row, feature] < 0
            any_gap |= gaps[row, feature]
    return gaps, any_gap
