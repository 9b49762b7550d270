"""What the user left open, the candidates that follow from it, and fitting one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.errors import TrainingError
from nearkin.metric.encoder import DISTANCES, Distance, Encoder, Levels
from nearkin.metric.learned import Guide
from nearkin.metric.scaler import Scaler
from nearkin.model.predictor import Predictor
from nearkin.model.voting import WEIGHTINGS, Weighting
from nearkin.training.learned_metric import fit_guide
from nearkin.training.rows import Rows
from nearkin.training.scaler import fit_scaler

DEFAULT_KS = (*range(1, 40), 45, 52, 60, 70, 85, 100, 125, 150)
STRENGTHS = (0.7, 5.0, 12.0)
_FEW_VALUES = 10  # Numbers with no more different values than this may be codes for categories.


class Space(NamedTuple):
    distance: Distance
    strength: float = 0.0


class Choice(NamedTuple):
    space: Space
    weighting: Weighting
    k: int


@dataclass(frozen=True)
class Recipe:
    """An empty tuple leaves the choice to cross-validation."""

    ks: tuple[int, ...] = ()
    distances: tuple[Distance, ...] = ()
    weightings: tuple[Weighting, ...] = ()
    scale: bool = True
    pca: int | None = None
    seed: int = 0
    conformal: bool = True  # Prediction sets need a guide under every distance.

    def check(self, rows: Rows) -> None:
        _check_among("distance", self.distances, DISTANCES)
        _check_among("weights", self.weightings, WEIGHTINGS)
        if not all(isinstance(k, int | np.integer) and k >= 1 for k in self.ks):
            raise TrainingError(f"k must be a whole number of 1 or more, not {self.ks[0]!r}.")
        if self.ks and min(self.ks) > len(rows):
            raise TrainingError(f"k is {min(self.ks)}, but there are only {len(rows)} rows (n_samples={len(rows)}).")
        if self.pca is not None:
            numeric = int((rows.levels == 0).sum())
            if not 1 <= self.pca <= numeric:
                raise TrainingError(f"pca must be from 1 to the {numeric} numeric features, not {self.pca}.")
            if "hamming" in self.distances:
                raise TrainingError("Hamming distance compares the values themselves, so it cannot follow PCA.")

    def spaces(self, rows: Rows) -> list[Space]:
        """The plainest first."""
        return [
            Space(distance, strength)
            for distance in sorted(set(self.distances or self._suitable_distances(rows)), key=DISTANCES.index)
            for strength in (STRENGTHS if distance == "learned" else (0.0,))
        ]

    def _suitable_distances(self, rows: Rows) -> list[Distance]:
        if rows.levels.all():
            return ["hamming", "learned"]  # The other two rank rows just as Hamming does.
        suitable: list[Distance] = ["euclidean", "manhattan"]
        numbers = rows.sample(1000, 0).values.T[rows.levels == 0]
        if not self.pca and all(len(np.unique(column)) <= _FEW_VALUES for column in numbers):
            suitable.append("hamming")
        # A learned distance rescales the features, which --no-scale asks not to do.
        return [*suitable, "learned"] if self.scale else suitable


@dataclass(frozen=True)
class Basis:
    """What all candidates share, fitted on one set of training rows."""

    scaler: Scaler
    guide: Guide | None

    @classmethod
    def fit(cls, rows: Rows, recipe: Recipe, spaces: Sequence[Space]) -> "Basis":
        scaler = fit_scaler(rows, recipe.scale, recipe.pca)
        learned = any(space.distance == "learned" for space in spaces)
        guided = learned or (recipe.conformal and rows.classes)
        return cls(scaler, fit_guide(rows, scaler, learned, recipe.seed) if guided else None)

    def encoder(self, rows: Rows, space: Space, leanings: bool) -> Encoder:
        levels = None
        if space.distance == "hamming":
            levels = Levels.of(self.scaler.transform(rows.values)[:, : self.scaler.numbers])
        guided = space.distance == "learned" or (leanings and rows.classes)
        return Encoder(self.scaler, space.distance, space.strength, self.guide if guided else None, levels)

    def predictor(self, rows: Rows, choice: Choice, leanings: bool) -> Predictor:
        encoder = self.encoder(rows, choice.space, leanings)
        return Predictor(encoder, rows.values, rows.outcomes, rows.classes, choice.k, choice.weighting)


def _check_among(name: str, given: Sequence[str], known: Sequence[str]) -> None:
    for value in given:
        if value not in known:
            raise TrainingError(f"{name} must be one of {', '.join(known)}, not {value!r}.")
