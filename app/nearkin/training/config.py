"""What the user settled about training, and what is left to cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.errors import TrainingError
from nearkin.metric.encoder import DISTANCES, Distance
from nearkin.model.options import check_coverage
from nearkin.model.voting import WEIGHTINGS, Weighting
from nearkin.training.rows import Rows


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """An empty tuple of candidates stands for the usual ones, and None for the default."""

    ks: tuple[int, ...] = ()
    distances: tuple[Distance, ...] = ()
    weightings: tuple[Weighting, ...] = ()
    strengths: tuple[float, ...] = ()
    reliances: tuple[float, ...] = ()
    scale: bool = True
    pca: int | None = None
    seed: int = 0
    coverage: float | None = None
    positive: str | None = None
    sensitivity: float | None = None
    cost: float | None = None  # Of a miss, in false alarms.
    conformal: bool = True  # Prediction sets need the auxiliary model under every distance.
    baselines: bool = True  # Score the textbook distances too, to compare the default with.

    @property
    def wants_threshold(self) -> bool:
        return self.sensitivity is not None or self.cost is not None

    def check(self, rows: Rows) -> None:
        if self.wants_threshold:
            self._check_operating_point(rows.classes)
        check_coverage(self.coverage)
        if not (isinstance(self.seed, int | np.integer) and self.seed >= 0):
            raise TrainingError("seed must be a whole number of 0 or more.")
        _check_among("distance", self.distances, DISTANCES)
        _check_among("weights", self.weightings, WEIGHTINGS)
        for k in self.ks:
            if not (isinstance(k, int | np.integer) and k >= 1):
                raise TrainingError(f"k must be a whole number of 1 or more, not {k!r}.")
        if self.ks and min(self.ks) > len(rows):
            raise TrainingError(
                f"k is {min(self.ks)}, but there are only {len(rows)} rows (n_samples={len(rows)})."
            )
        if self.pca is not None:
            self._check_pca(self.pca, numeric=int((rows.levels == 0).sum()))

    def _check_operating_point(self, classes: int) -> None:
        if self.sensitivity is not None and self.cost is not None:
            raise TrainingError("--sensitivity and --cost both set the threshold. Leave one out.")
        if classes != 2:
            task = f"has {classes:,}" if classes else "is a regression"
            raise TrainingError(f"--sensitivity and --cost need two classes, and this {task}.")
        if self.sensitivity is not None and not 0 < self.sensitivity < 1:
            raise TrainingError("--sensitivity must be above 0 and below 1, such as 0.95.")
        if self.cost is not None and not 0 < self.cost < np.inf:
            raise TrainingError("--cost must be a number above 0, such as 10.")

    def _check_pca(self, components: int, numeric: int) -> None:
        if not (isinstance(components, int | np.integer) and 1 <= components <= numeric):
            raise TrainingError(
                f"pca must be from 1 to the {numeric} numeric features, not {components}."
            )
        if "hamming" in self.distances:
            raise TrainingError(
                "Hamming distance compares the values themselves, so it cannot follow PCA."
            )


def _check_among(name: str, given: Sequence[str], known: Sequence[str]) -> None:
    for value in given:
        if value not in known:
            raise TrainingError(f"{name} must be one of {', '.join(known)}, not {value!r}.")
