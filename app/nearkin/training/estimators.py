"""scikit-learn estimators over the same choice, search and vote as the service."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.arrays import Floats, Ints
from nearkin.errors import TrainingError
from nearkin.metric.encoder import Distance
from nearkin.model.predictor import Estimates, Predictor
from nearkin.model.voting import Weighting
from nearkin.parallel import job_count, workers
from nearkin.schema.cells import as_cell
from nearkin.schema.frames import (
    DataFrame,
    as_array,
    column_names,
    declared_order,
    is_categorical,
    is_frame,
)
from nearkin.schema.notation import Notation
from nearkin.schema.records import Schema
from nearkin.tables.infer.in_memory import infer_feature, read_array, read_columns
from nearkin.tables.infer.subjects import cell_keys, group_numbers
from nearkin.training.blend import Blend
from nearkin.training.candidates import Grid
from nearkin.training.config import TrainingConfig
from nearkin.training.copies import find_copies, joined_groups
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.rows import canonical_order
from nearkin.training.selection import select

Matrix = ArrayLike | DataFrame
Auto = Literal["auto"]

_SHARED_DOC = """

    Columns may hold numbers, text and gaps. Every column and row is used, and no finite feature is
    refused. With one `k`, one `weights` and one textbook `distance` there is no cross-validation.

    Parameters
    ----------
    k : int, sequence of int, or "auto", default "auto"
        The number of neighbours, or the candidates for it.
    distance : {"euclidean", "manhattan", "hamming", "learned"}, a sequence of them, or "auto"
        Default "auto", which is "learned", or without `scale` the best of the others.
    weights : {"uniform", "distance", "triangular"}, a sequence of them, or "auto"
        How much each neighbour counts. Default "auto".
    scale : bool, default True
        Standardise the numbers.
    pca : int, optional
        Project the numbers on this many principal components.
    categorical : sequence of str or int, optional
        Names or positions of columns of codes. Text and declared categories need not be listed.
    random_state : int, RandomState or None, default 0
        Decides the folds.
    n_jobs : int or None, default -1
        Threads. -1 means all cores.

    Attributes
    ----------
    k_ : int
    distance_ : str
    weights_ : str
    reliance_ : float
        The chosen settings.
"""


class _Nearkin(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        k: int | Sequence[int] | Auto = "auto",
        distance: Distance | Sequence[Distance] | Auto = "auto",
        weights: Weighting | Sequence[Weighting] | Auto = "auto",
        scale: bool = True,
        pca: int | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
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

    def kneighbors(
        self, X: Matrix | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Find the nearest training rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_queries, n_features), optional
            Default: the training rows, each of which is left out of its own list.
        n_neighbors : int, optional
            Default: `k_`.
        return_distance : bool, default True

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Nearest first. Only if `return_distance`.
        positions : ndarray of shape (n_queries, n_neighbors)
            Of those rows in the training data.
        """
        check_is_fitted(self)
        k = self.k_ if n_neighbors is None else n_neighbors
        most = len(self._values) - (X is None)
        if not 1 <= k <= most:
            raise ValueError(f"n_neighbors must be from 1 to {most}, not {k}.")
        jobs = job_count(self.n_jobs)
        if X is not None:
            rows, distances, _ = self._predictor.neighbours(self._read(X), k, jobs)
        else:
            rows, distances, _ = self._predictor.neighbours(self._values, k + 1, jobs)
            # By row number, not by rank: a copy may be listed before the row, or instead of it.
            others = rows != np.arange(len(rows))[:, None]
            others[others.all(axis=1), -1] = False
            rows = rows[others].reshape(-1, k)
            distances = distances[others].reshape(-1, k)
        return (distances, rows) if return_distance else rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _fit(
        self,
        X: Matrix,
        arrays: list[NDArray[Any]],
        outcomes: Floats,
        classes: int,
        groups: ArrayLike | None,
    ) -> Self:
        check_consistent_length(arrays[0], outcomes, groups)
        subjects = None
        if groups is not None:
            cells = list(map(as_cell, column_or_1d(np.asarray(groups, object))))
            subjects = group_numbers(cell_keys(cells, Notation()))
        self._schema = self._infer_schema(X, arrays)
        self._values = self._parse(arrays)
        rows = canonical_order(
            self._values,
            outcomes,
            classes=classes,
            levels=self._schema.levels,
            groups=joined_groups(subjects, find_copies(self._values, outcomes, classes)),
        )
        config = self._config()
        config.check(rows)
        grid = Grid.of(rows, config, largest_k=len(rows))
        with workers(self.n_jobs or 1) as pool:
            choice, blend = grid.choice((0, 0, 0, 0)), Blend()
            if math.prod(grid.shape) > 1:
                selection = select(rows, config, pool)
                choice, blend = selection.choice, selection.blend
            preprocessor = FoldPreprocessor.fit(rows, config, [choice.metric], blend)
        encoder = preprocessor.encoder(rows, choice.metric, for_sets=False)
        self._predictor = Predictor(encoder, self._values, outcomes, classes, choice.rule)
        self.k_ = choice.rule.k
        self.distance_ = choice.metric.distance
        self.weights_ = choice.rule.weighting
        self.reliance_ = choice.rule.reliance
        return self

    def _config(self) -> TrainingConfig:
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31))
        return TrainingConfig(
            ks=_candidates(self.k),
            distances=_candidates(self.distance),
            weightings=_candidates(self.weights),
            scale=self.scale,
            pca=self.pca,
            seed=seed,
            conformal=False,
            baselines=False,
        )

    def _infer_schema(self, X: Matrix, arrays: list[NDArray[Any]]) -> Schema:
        keys = column_names(X) if is_frame(X) else range(len(arrays))
        names = list(map(str, keys))
        declared = self._listed_as_categorical(names)
        if is_frame(X):
            declared |= {at for at, key in enumerate(keys) if is_categorical(X[key])}
        features = []
        for at, array in enumerate(arrays):
            column = read_array(array, categorical=at in declared)
            order = declared_order(X[keys[at]]) if is_frame(X) else None
            feature = infer_feature(names[at], column, categorical=at in declared, order=order)
            features.append(feature)
        return Schema(tuple(features))

    def _listed_as_categorical(self, names: list[str]) -> set[int]:
        positions = set()
        for column in () if self.categorical is None else self.categorical:
            if column not in names and column not in range(len(names)):
                raise TrainingError(
                    f"categorical lists {column!r}, which is neither a column's name nor its "
                    "position."
                )
            positions.add(names.index(column) if isinstance(column, str) else column)
        return positions

    def _estimate(self, X: Matrix) -> Estimates:
        check_is_fitted(self)
        return self._predictor.estimate(self._read(X), job_count(self.n_jobs))

    def _read(self, X: Matrix) -> Floats:
        return self._parse(self._arrays(X, reset=False))

    def _parse(self, arrays: list[NDArray[Any]]) -> Floats:
        columns = [
            read_array(array, categorical=bool(feature.categories))
            for array, feature in zip(arrays, self._schema.features, strict=True)
        ]
        return read_columns(self._schema, columns)

    def _arrays(self, X: Any, reset: bool) -> list[NDArray[Any]]:
        """One for each column."""
        by_name = all(getattr(X, "shape", [0])) and is_frame(X)
        if not by_name:  # An empty frame comes here too, for scikit-learn's own message.
            # NumPy would write a list's numbers and gaps as text, if it held any text.
            is_mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
            dtype = object if is_mixed else None
            X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return [as_array(X[name]) for name in column_names(X)] if by_name else list(X.T)

    def _target(self, y: ArrayLike | None, dtype: type | None) -> NDArray[Any]:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        checked = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
        return np.asarray(column_or_1d(checked, warn=True))


class NearkinClassifier(ClassifierMixin, _Nearkin):  # type: ignore[misc]
    __doc__ = "A vote of the k nearest rows, with its settings chosen by cross-validation."
    __doc__ += _SHARED_DOC + "    classes_ : ndarray\n        The labels, sorted.\n"

    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the settings, and keep the rows of `X` with their labels `y`.

        Rows that share a value of `groups` stay in one fold meanwhile.
        """
        arrays = self._arrays(X, reset=True)
        labels = self._target(y, dtype=None)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return self._fit(X, arrays, codes.astype(np.float64), len(self.classes_), groups)

    def predict(self, X: Matrix) -> NDArray[Any]:
        """The label of each row. A level vote goes to the class whose neighbours are nearer."""
        winners = self._estimate(X).winners
        return self.classes_[winners]

    def predict_proba(self, X: Matrix) -> Floats:
        """The vote mixed with the prior, as (n_rows, n_classes) in the order of `classes_`."""
        return self._estimate(X).votes


class NearkinRegressor(RegressorMixin, _Nearkin):  # type: ignore[misc]
    __doc__ = "An average of the k nearest rows, with its settings chosen by cross-validation."
    __doc__ += _SHARED_DOC

    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the settings, and keep the rows of `X` with their values `y`.

        Rows that share a value of `groups` stay in one fold meanwhile.
        """
        arrays = self._arrays(X, reset=True)
        return self._fit(X, arrays, self._target(y, dtype=np.float64).copy(), 0, groups)

    def predict(self, X: Matrix) -> Floats:
        """The weighted mean of each row's neighbours, adjusted to it under the learned distance."""
        return self._estimate(X).votes[:, 0]


def _candidates(option: Any) -> tuple[Any, ...]:
    if isinstance(option, str):
        return () if option == "auto" else (option,)
    return tuple(option) if isinstance(option, Iterable) else (option,)
