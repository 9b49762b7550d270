"""A flat map of the space in which a model measures distance: its first two principal components."""

from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.model import Model
from nearkin.report.figures import PALETTE, largest

MOST_POINTS = 2000
_MOST_LEVELS = 20  # Of one category. Rarer ones share a place.
_SPARE_DIRECTIONS, _ROUNDS = 8, 12


class Projection:
    def __init__(self, model: Model) -> None:
        fitted = model.fitted
        rows = np.random.default_rng(0).permutation(len(fitted.values))[:MOST_POINTS]
        self._encoder = fitted.encoder
        points = self._encoder.encode(fitted.values[rows])[0]
        self._numbers = points.shape[1] - len(self._encoder.mismatch)
        self._levels = [_commonest(codes) for codes in points[:, self._numbers :].T]
        spread = self._spread_out(points)
        self._centre = spread.mean(axis=0)
        spread -= self._centre
        self._directions = _principal_directions(spread)
        flat = spread @ self._directions
        self.document: dict[str, Any] = {
            "points": flat.astype(np.float32).tolist(),
            "outcomes": fitted.outcomes[rows].tolist(),  # Positions among the labels, or values.
            "spread_shown": float((flat**2).sum() / ((spread**2).sum() or 1)),
            "palette": PALETTE,
        }

    def place(self, values: Floats) -> Floats:
        """(record, x then y)"""
        centred: Floats = self._spread_out(self._encoder.encode(values)[0]) - self._centre
        return centred @ self._directions

    def _spread_out(self, points: Floats) -> Floats:
        """Category codes have no order, so each gets an axis that puts any two of them the mismatch apart."""
        categories = zip(points[:, self._numbers :].T, self._levels, self._encoder.mismatch, strict=True)
        indicators = [(codes[:, None] == levels) * (gap / np.sqrt(2)) for codes, levels, gap in categories]
        return np.hstack([points[:, : self._numbers], *indicators])


def _commonest(codes: Floats) -> Floats:
    levels, counts = np.unique(codes, return_counts=True)
    return levels[largest(counts, _MOST_LEVELS)]


def _principal_directions(centred: Floats) -> Floats:
    """(axis, 2), by subspace iteration, since a full decomposition takes seconds with thousands of axes."""
    centred = centred / (np.abs(centred).max() or 1)
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], 2 + _SPARE_DIRECTIONS))
    for _ in range(_ROUNDS):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    found = basis @ np.linalg.svd(centred @ basis, full_matrices=False)[2][:2].T
    return np.pad(found, ((0, 0), (0, 2 - found.shape[1])))  # One axis gives a line.
