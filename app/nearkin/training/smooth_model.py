"""Fitting the smooth model: ridge-penalised logistic or linear regression."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.extmath import safe_sparse_dot

from nearkin.arrays import Floats, Ints
from nearkin.metric.smooth_model import SmoothModel, nystrom_features
from nearkin.training.rows import Rows

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 64, 256
_ROWS_PER_LANDMARK = 16
_MOST_LOGISTIC_CLASSES = 32  # Each of its many steps costs rows x columns x classes.
_MOST_RELATED = 1000  # Columns whose covariances count, since those take their square in memory.
_MOST_DENSE_LEVELS = 500  # Beyond this many one-hot columns, a sparse design is faster.
# Prior standard deviations of the coefficients. A column times its own takes a penalty of 1.
_NUMERIC_PRIOR, _CATEGORY_PRIOR, _LANDMARK_PRIOR = 0.35, 0.5, 1.2
_LEAST_NOISE = 0.05


def fit_smooth_model(
    rows: Rows, numeric_axes: int, levels: Ints, feature_weights: Floats
) -> SmoothModel:
    """`rows.values` are transformed points, in random order. `levels` is by category axis.

    A regression's outcomes are already standardised.
    """
    points = rows.values
    count = np.clip(len(rows) // _ROWS_PER_LANDMARK, _FEWEST_LANDMARKS, _MOST_LANDMARKS)
    landmarks = np.ascontiguousarray(points[:count].T)
    kernel_weights = _kernel_weights(points, numeric_axes, feature_weights)
    features = nystrom_features(points, numeric_axes, landmarks, kernel_weights)
    whitening = _whitening(features[:count]) * _LANDMARK_PRIOR
    dense = np.hstack([points[:, :numeric_axes] * _NUMERIC_PRIOR, features @ whitening])
    del features
    means = dense.mean(axis=0)
    dense -= means  # The solver converges sooner.

    category_starts = np.cumsum(levels) - levels
    columns = points[:, numeric_axes:].astype(np.int64) + category_starts
    design = _with_one_hot(dense, columns, int(levels.sum()))
    if rows.classes > _MOST_LOGISTIC_CLASSES:
        coefficients, intercepts = _fit_discriminant(design, rows.class_of_row, rows.classes)
    elif rows.classes:
        coefficients, intercepts = fit_logistic(design, rows.outcomes, rows.classes)
    else:
        coefficients, intercepts = _fit_linear(design, rows.outcomes)

    numeric, whitened, category = np.split(coefficients, [numeric_axes, len(means)], axis=1)
    return SmoothModel(
        landmarks=landmarks,
        kernel_weights=kernel_weights,
        numeric_coefficients=np.ascontiguousarray(numeric * _NUMERIC_PRIOR),
        landmark_coefficients=np.ascontiguousarray(whitened @ whitening.T),
        category_coefficients=np.ascontiguousarray(category.T * _CATEGORY_PRIOR),
        category_starts=category_starts,
        intercepts=intercepts - coefficients[:, : len(means)] @ means,
    )


def fit_logistic(design: Any, outcomes: Floats, classes: int) -> tuple[Floats, Floats]:
    """Softmax regression under a penalty of |W|² / 2: coefficients and intercepts, by class."""
    present = np.unique(outcomes).astype(int)
    coefficients = np.zeros((classes, design.shape[1]))
    intercepts = np.full(classes, -np.log(len(outcomes)))  # For a class that these rows lack.
    if len(present) == 1:
        intercepts[present] = 0
        return coefficients, intercepts
    # For two classes scikit-learn fits the difference of their logits, and each takes half.
    is_binary = len(present) == 2
    shares = np.array([-0.5, 0.5]) if is_binary else np.ones(len(present))
    fitted = LogisticRegression(C=2 if is_binary else 1, solver="newton-cg")
    fitted.fit(design, outcomes)
    coefficients[present] = shares[:, None] * fitted.coef_
    intercepts[present] = shares * fitted.intercept_
    return coefficients, intercepts


def _fit_discriminant(design: Any, labels: Ints, classes: int) -> tuple[Floats, Floats]:
    """Linear discriminant analysis: logits of the same form as the logistic fit's, in one solve.

    With class means μ and the covariance Σ within classes, the coefficients are Σ⁻¹μ, and each
    intercept is log(size) - μᵀΣ⁻¹μ / 2. The ridge on Σ stands for the same prior.
    """
    rows = len(labels)
    sizes = np.bincount(labels, minlength=classes)[:, None]
    members = sparse.csr_array((np.ones(rows), (labels, np.arange(rows))), (classes, rows))
    means = safe_sparse_dot(members, design, dense_output=True) / sizes.clip(1)
    squares = (design * design).sum(axis=0) - (means**2 * sizes).sum(axis=0)
    coefficients = means * rows / (squares + classes)  # As if the columns were unrelated.
    related = slice(_MOST_RELATED)
    first, first_means = design[:, related], means[:, related]
    gram = safe_sparse_dot(first.T, first, dense_output=True)
    scatter = gram - first_means.T @ (first_means * sizes)
    covariance = (scatter + classes * np.eye(len(scatter))) / rows
    coefficients[:, related] = np.linalg.solve(covariance, first_means.T).T
    log_sizes = np.log(sizes[:, 0].clip(1 / rows))
    intercepts = log_sizes - (coefficients * means).sum(axis=1) / 2
    # Only differences between classes mean anything.
    return coefficients - coefficients.mean(axis=0), intercepts - intercepts.mean()


def _fit_linear(design: Any, values: Floats) -> tuple[Floats, Floats]:
    """Ridge regression. Its penalty is the noise's variance, which a first fit estimates."""
    errors = Ridge(alpha=1).fit(design, values).predict(design) - values
    ridge = Ridge(alpha=max(errors.var(), _LEAST_NOISE)).fit(design, values)
    return ridge.coef_[None], np.array([ridge.intercept_])


def _kernel_weights(points: Floats, numeric_axes: int, feature_weights: Floats) -> Floats:
    """Axis weights under which two random points are at a squared distance of 1, on average."""
    weights = feature_weights.copy()
    weights[numeric_axes:] *= 4  # Like the two values of a balanced yes-or-no number.
    mean_squares = np.full(len(weights), 2.0)  # Between two standardised numbers.
    for axis in range(numeric_axes, len(weights)):
        shares = np.bincount(points[:, axis].astype(int)) / len(points)
        mean_squares[axis] = 1 - (shares**2).sum()
    return weights / (float(weights @ mean_squares) or 1)


def _whitening(among_landmarks: Floats) -> Floats:
    """K^(-1/2), under which the ridge on Nyström features is a penalty on roughness."""
    eigenvalues, eigenvectors = np.linalg.eigh(among_landmarks)
    kept = eigenvalues > 1e-6
    whitening: Floats = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
    return whitening


def _with_one_hot(dense: Floats, columns: Ints, width: int) -> Any:
    """`columns` is (row, category axis): which of `width` indicator columns are set."""
    if not width:
        return dense
    row_starts = np.arange(len(columns) + 1) * columns.shape[1]
    entries = np.full(columns.size, _CATEGORY_PRIOR)
    one_hot = sparse.csr_array((entries, columns.ravel(), row_starts), (len(columns), width))
    if width <= _MOST_DENSE_LEVELS:
        return np.hstack([dense, one_hot.toarray()])
    return sparse.hstack([sparse.csr_array(dense), one_hot], format="csr")
