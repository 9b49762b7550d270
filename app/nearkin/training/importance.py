"""How much each feature counts in the distance."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.metric.encoder import Encoder
from nearkin.training.rows import Rows

_TRIALS = (4, 500)  # Records tried for each feature: with thousands of features, and with few.
_WORK = 50_000_000


def feature_importance(encoder: Encoder, rows: Rows) -> Floats:
    """How far a record moves when one feature takes another record's value, as shares that sum to 1."""
    features, mismatch = rows.values.shape[1], encoder.mismatch
    values = rows.sample(int(np.clip(_WORK // features**2, *_TRIALS)), 0).values
    points = encoder.encode(values)[0]
    numbers = points.shape[1] - len(mismatch)
    moves = np.zeros(features)
    for feature in range(features):
        changed = values.copy()
        changed[:, feature] = np.roll(values[:, feature], 1)
        gaps = np.abs(encoder.encode(changed)[0] - points)
        gaps[:, numbers:] = (gaps[:, numbers:] > 0) * mismatch
        moves[feature] = (gaps**2 if encoder.distance == "euclidean" else gaps).sum()
    return moves / (moves.sum() or 1)
