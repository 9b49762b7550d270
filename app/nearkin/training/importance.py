"""How much each feature counts in the distance."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.encoder import Encoder
from nearkin.training.rows import Rows

_FEWEST_RECORDS, _MOST_RECORDS = 4, 500  # Tried for each feature.
_MOST_TERMS = 50_000_000  # Records x features², since each trial encodes every feature.


def feature_importance(encoder: Encoder, rows: Rows) -> Floats:
    """How far a record moves when one feature takes another record's value, as shares of 1."""
    features = rows.values.shape[1]
    count = int(np.clip(_MOST_TERMS // features**2, _FEWEST_RECORDS, _MOST_RECORDS))
    values = rows.sample(count, seed=0).values
    points = encoder.points(values)
    mismatch = encoder.mismatch
    numeric_axes = points.shape[1] - len(mismatch)
    power = 2 if encoder.distance == "euclidean" else 1
    moves = np.zeros(features)
    for feature in range(features):
        changed = values.copy()
        changed[:, feature] = np.roll(values[:, feature], 1)
        differences = np.abs(encoder.points(changed) - points)
        differences[:, numeric_axes:] = (differences[:, numeric_axes:] > 0) * mismatch
        moves[feature] = (differences**power).sum()
    return moves / (moves.sum() or 1)
