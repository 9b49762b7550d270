"""How much each feature counts in the distance."""

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.core.encoding import Encoder
from nearkin.core.guide import bend
from nearkin.training.rows import Rows


def feature_importance(encoder: Encoder, rows: Rows) -> Floats:
    """Shares of the gap between random pairs of rows, counting a feature's direct part in the leanings."""
    scaler, guide, numbers = encoder.scaler, encoder.guide, encoder.scaler.numbers
    points = scaler.transform(rows.sample(2000, 0).values)
    learned = guide is not None and encoder.distance == "learned"
    if guide is not None and learned:
        points = bend(points, guide.line, guide.bends)
    others = np.roll(points, 1, axis=0)
    gaps = np.abs(points - others)
    by_mismatch = points.shape[1] - len(encoder.mismatch)
    gaps[:, by_mismatch:] = (gaps[:, by_mismatch:] > 0) * encoder.mismatch
    by_axis = (gaps**2 if encoder.distance == "euclidean" else gaps).mean(axis=0)
    if guide is not None and learned:
        mixing = guide.mixing * encoder.strength
        by_axis[:numbers] *= guide.weights[:numbers] + np.abs(guide.on_numbers.T @ mixing).sum(axis=1)
        positions = guide.on_levels @ mixing
        for axis, start in enumerate(guide.level_starts, numbers):
            moves = (
                positions[start + points[:, axis].astype(int)]
                - positions[start + others[:, axis].astype(int)]
            )
            by_axis[axis] += np.abs(moves).sum(axis=1).mean()

    importance = np.zeros(rows.values.shape[1])
    on_numbers = by_axis[:numbers]
    importance[scaler.numeric] = on_numbers @ scaler.components**2 if len(scaler.components) else on_numbers
    importance[scaler.categorical] = by_axis[numbers:]
    return importance / (importance.sum() or 1)
