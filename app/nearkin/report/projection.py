"""A flat map of the space in which a model measures distance: two principal components."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.model import Model
from nearkin.report.figures import PALETTE, largest

MOST_POINTS = 2000

_MOST_LEVELS = 20  # Of one categorical feature. Rarer ones share a place.
_SPARE_DIRECTIONS = 8
_ITERATIONS = 12


@dataclass(frozen=True, kw_only=True)
class ProjectionMap:
    """A sample of the training records on the map."""

    points: list[list[float]]
    outcomes: list[float]  # Positions among the labels, or values.
    spread_shown: float  # The share of the variance that the two components keep.
    palette: tuple[str, ...]


class Projection:
    """It keeps no reference to the model, so a cache can forget it with the model."""

    def __init__(self, model: Model) -> None:
        dataset = model.fitted.dataset
        rows = np.random.default_rng(0).permutation(len(dataset))[:MOST_POINTS]
        self._encoder = model.fitted.encoder
        points = self._encoder.points(dataset.values[rows])
        self._numeric_axes = points.shape[1] - len(self._encoder.mismatch)
        self._levels = [_commonest(codes) for codes in points[:, self._numeric_axes :].T]

        centred = self._one_hot(points)
        self._centre = centred.mean(axis=0)
        centred -= self._centre
        self._directions = _principal_directions(centred)
        flat = centred @ self._directions
        self.map = ProjectionMap(
            points=flat.astype(np.float32).tolist(),
            outcomes=dataset.outcomes[rows].tolist(),
            spread_shown=float((flat**2).sum() / ((centred**2).sum() or 1)),
            palette=PALETTE,
        )

    def place(self, values: Floats) -> Floats:
        """(record, x then y)"""
        centred: Floats = self._one_hot(self._encoder.points(values)) - self._centre
        return centred @ self._directions

    def _one_hot(self, points: Floats) -> Floats:
        """Each category gets an axis, scaled so that any two lie their feature's mismatch apart."""
        blocks = [points[:, : self._numeric_axes]]
        for at, mismatch in enumerate(self._encoder.mismatch):
            codes = points[:, self._numeric_axes + at, None]
            blocks.append((codes == self._levels[at]) * (mismatch / np.sqrt(2)))
        return np.hstack(blocks)


def _commonest(codes: Floats) -> Floats:
    levels, counts = np.unique(codes, return_counts=True)
    return levels[largest(counts, _MOST_LEVELS)]


def _principal_directions(centred: Floats) -> Floats:
    """(axis, 2), by subspace iteration. A full SVD takes seconds with thousands of axes."""
    centred = centred / (np.abs(centred).max() or 1)
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], 2 + _SPARE_DIRECTIONS))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    rotation = np.linalg.svd(centred @ basis, full_matrices=False).Vh
    found = basis @ rotation[:2].T
    return np.pad(found, ((0, 0), (0, 2 - found.shape[1])))  # One axis gives a line.
