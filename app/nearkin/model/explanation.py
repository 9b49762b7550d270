"""Why a record got its answer, and what is worth measuring next.

Both ask the real model again, with values hidden or filled in. There is no second model.
"""

import numpy as np
from msgspec.structs import asdict

from nearkin.arrays import Flags, Floats, Ints
from nearkin.model.answers import Answer
from nearkin.model.fitted import Fitted
from nearkin.model.predictor import BLOCK_ROWS, Predictor
from nearkin.model.replies import (
    Contribution,
    Explained,
    ExplainedClassification,
    ExplainedRegression,
    WorthMeasuring,
)
from nearkin.model.shapley import shapley_values

_MOST_PLAYERS = 64  # Beyond it, the lightest features play as one.
_MOST_RANKED = 32  # Unmeasured features.
_DONOR_POOL = 2000
_DONORS = BLOCK_ROWS // _MOST_RANKED


class Explainer:
    """Holds no `Model`, so that it makes no reference cycle."""

    def __init__(self, fitted: Fitted, predictor: Predictor) -> None:
        self._schema = fitted.dataset.schema
        self._target = fitted.dataset.target
        self._positive = fitted.settings.positive
        self._encoder = fitted.encoder
        self._predictor = predictor
        self._importance = fitted.importance
        self._heaviest_first = np.argsort(-fitted.importance, kind="stable")
        self._values = fitted.dataset.values

    def explain(self, answer: Answer, record: Floats) -> Explained:
        """It explains the positive class, else the predicted one, or the value."""
        labels = self._target.labels
        explains = self._positive or str(answer.prediction) if labels else self._target.name
        column = labels.index(explains) if labels else 0
        baseline, contributions = self._contributions(record, column)
        return (ExplainedClassification if labels else ExplainedRegression)(
            **asdict(answer),
            explains=explains,
            baseline=baseline,
            contributions=contributions,
            worth_measuring=self._worth_measuring(record, column),
        )

    def _contributions(self, record: Floats, column: int) -> tuple[float, list[Contribution]]:
        """The answer when nothing is known, and what each feature adds to it."""
        is_gap = self._encoder.gaps(record[None])[0]
        takes_part = ~is_gap
        takes_part[self._encoder.telling_gaps] = True  # Such a gap is evidence too.
        features = self._heaviest_first[takes_part[self._heaviest_first]]
        player_of = np.minimum(np.arange(len(features)), _MOST_PLAYERS - 1)

        def worth(coalitions: Flags) -> Floats:
            hidden = np.zeros((len(coalitions), len(record)), bool)
            hidden[:, features] = ~coalitions[:, player_of]
            values = np.where(hidden, np.nan, record)
            return self._predictor.estimate(values, accidental=hidden).votes[:, column]

        if not len(features):
            return float(worth(np.zeros((1, 0), bool))[0]), []
        baseline, values = shapley_values(int(player_of[-1]) + 1, worth)
        weights = self._importance[features] + 1e-12
        effects = values[player_of] * weights / np.bincount(player_of, weights)[player_of]
        written = list(self._schema.format(np.where(is_gap, np.nan, record)).items())
        contributions = []
        for at in np.argsort(-np.abs(effects), kind="stable"):
            name, value = written[features[at]]
            contributions.append(Contribution(name, value, float(effects[at])))
        return baseline, contributions

    def _worth_measuring(self, record: Floats, column: int) -> list[WorthMeasuring]:
        """A gain is the variance of the answer over the values that similar records have."""
        is_gap = self._encoder.gaps(record[None])[0]
        features = self._heaviest_first[is_gap[self._heaviest_first]][:_MOST_RANKED]
        if not len(features):
            return []
        donors = self._likest_first(record, np.flatnonzero(~is_gap))
        gains = []
        for feature in features:
            values = donors[~np.isnan(donors[:, feature]), feature][:_DONORS]
            filled = np.tile(record, (len(values), 1))
            filled[:, feature] = values
            answers = self._predictor.estimate(filled).votes[:, column]
            gain = float(answers.var()) if len(values) else 0.0
            gains.append(WorthMeasuring(self._schema.names[feature], gain))
        return sorted(gains, key=lambda each: -each.gain)

    def _likest_first(self, record: Floats, measured: Ints) -> Floats:
        """By the measured features alone. The search would also match the gaps' stand-ins."""
        pool = self._values[:: max(1, len(self._values) // _DONOR_POOL)]
        differences = np.nan_to_num(np.abs(pool[:, measured] - record[measured]), nan=np.inf)
        is_category = self._schema.levels[measured] > 0
        differences[:, is_category] = differences[:, is_category] > 0
        ranks = np.empty(differences.shape)
        for at, column in enumerate(differences.T):  # Ranks put every feature on one scale.
            ranks[:, at] = np.sort(column).searchsorted(column)
        likest: Floats = pool[np.argsort(ranks @ self._importance[measured], kind="stable")]
        return likest
