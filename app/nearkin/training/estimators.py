"""scikit-learn estimators over the same choice, search and vote as the service."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.arrays import Floats, Ints
from nearkin.errors import TrainingError
from nearkin.model.predictor import Estimates, Predictor
from nearkin.parallel import job_count, workers
from nearkin.schema.frames import is_frame
from nearkin.tables.infer.in_memory import column_values, infer_feature
from nearkin.training.config import Basis, Recipe
from nearkin.training.rows import arrange
from nearkin.training.selection import Grid, select


class _Nearkin(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        k: int | Sequence[int] | str = "auto",
        distance: str | Sequence[str] = "auto",
        weights: str | Sequence[str] = "auto",
        scale: bool = True,
        pca: int | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.k = k
        self.distance = distance
        self.weights = weights
        self.scale = scale
        self.pca = pca
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Distances and positions of the nearest training rows. Without X, of each training row but itself."""
        check_is_fitted(self)
        k = self.k_ if n_neighbors is None else n_neighbors
        most = len(self._values) - (X is None)
        if not 1 <= k <= most:
            raise ValueError(f"n_neighbors must be from 1 to {most}, not {k}.")
        values = self._values if X is None else self._read(self._columns(X, reset=False))
        rows, distances, _ = self._predictor.neighbours(values, k + (X is None), job_count(self.n_jobs))
        if X is None:
            # By row number, not by rank: a duplicate may be listed before the row itself, or instead of it.
            others = rows != np.arange(len(rows))[:, None]
            others[others.all(axis=1), -1] = False
            rows, distances = rows[others].reshape(-1, k), distances[others].reshape(-1, k)
        return (distances, rows) if return_distance else rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, columns: list[Any], outcomes: Floats, classes: int) -> Self:
        check_consistent_length(columns[0], outcomes)
        names = [str(name) for name in (X.columns if is_frame(X) else range(len(columns)))]
        categorical = self._categorical_positions(X, names)
        self._features = [infer_feature(names[at], column, at in categorical) for at, column in enumerate(columns)]
        self._values = self._read(columns)
        levels: Ints = np.array([len(feature.categories or ()) for feature in self._features])
        rows = arrange(self._values, outcomes, classes, levels)

        seed = self.random_state
        seed = seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31))
        ks, distances, weightings = map(_candidates, (self.k, self.distance, self.weights))
        recipe = Recipe(ks, distances, weightings, self.scale, self.pca, seed, conformal=False)
        recipe.check(rows)
        grid = Grid.of(rows, recipe, len(rows))
        with workers(self.n_jobs or 1) as pool:
            choice = grid.choice((0, 0, 0)) if grid.is_settled else select(rows, recipe, pool).choice
            encoder = Basis.fit(rows, recipe, [choice.space]).encoder(rows, choice.space, leanings=False)
        self._predictor = Predictor(encoder, self._values, outcomes, classes, choice.k, choice.weighting)
        self.k_, self.distance_, self.weights_ = choice.k, choice.space.distance, choice.weighting
        return self

    def _estimate(self, X: Any) -> Estimates:
        check_is_fitted(self)
        return self._predictor.estimate(self._read(self._columns(X, reset=False)), job_count(self.n_jobs))

    def _columns(self, X: Any, reset: bool) -> Any:
        if is_frame(X) and all(X.shape):
            columns: Any = [np.asarray(X[name]) for name in X.columns]
        else:
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
            columns = X.T
        validate_data(self, X, reset=reset, skip_check_array=True)
        return columns

    def _read(self, columns: Any) -> Floats:
        return np.stack([column_values(*pair) for pair in zip(self._features, columns, strict=True)], axis=1)

    def _categorical_positions(self, X: Any, names: list[str]) -> set[int]:
        types = map(str, X.dtypes) if is_frame(X) else ()
        positions = {at for at, kind in enumerate(types) if kind.lower().startswith(("categor", "enum"))}
        for column in () if self.categorical is None else self.categorical:
            if column not in names and column not in range(len(names)):
                raise TrainingError(f"categorical lists {column!r}, which is neither a column's name nor its position.")
            positions.add(names.index(column) if isinstance(column, str) else column)
        return positions

    def _target(self, y: Any, dtype: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)


class NearkinClassifier(ClassifierMixin, _Nearkin):  # type: ignore[misc]
    """A vote of the k nearest rows. `k`, `distance` and `weights` take a value, candidates, or "auto"."""

    def fit(self, X: Any, y: Any) -> Self:
        columns, y = self._columns(X, reset=True), self._target(y, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._fit(X, columns, codes.astype(np.float64), len(self.classes_))

    def predict(self, X: Any) -> Any:
        winners = self._estimate(X).winners
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        return self._estimate(X).votes


class NearkinRegressor(RegressorMixin, _Nearkin):  # type: ignore[misc]
    """An average of the k nearest rows. `k`, `distance` and `weights` take a value, candidates, or "auto"."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, self._columns(X, reset=True), self._target(y, np.float64).copy(), 0)

    def predict(self, X: Any) -> Floats:
        return self._estimate(X).votes[:, 0]


def _candidates(option: Any) -> tuple[Any, ...]:
    if isinstance(option, str):
        return () if option == "auto" else (option,)
    return tuple(option) if isinstance(option, Iterable) else (option,)
