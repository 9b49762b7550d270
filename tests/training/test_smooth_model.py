"""The fitted smooth model, through its kernel, against the mathematics that it stands for."""

import numpy as np
import pytest
from scipy.linalg import pinvh
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from nearkin.training import smooth_model
from nearkin.training.rows import Rows
from nearkin.training.smooth_model import fit_smooth_model

ROWS, LANDMARKS, LEVELS = 120, 64, 3


def fitted(classes, outcomes_of):
    random = np.random.default_rng(0)
    points = np.column_stack([random.normal(size=(ROWS, 2)), random.integers(LEVELS, size=ROWS)])
    signal = points[:, 0] + points[:, 1] ** 2 + (points[:, 2] == 1) + random.normal(size=ROWS)
    rows = Rows(
        values=points,
        outcomes=np.array(outcomes_of(signal), float),
        classes=classes,
        levels=np.array([0, 0, LEVELS]),
        feature_order=np.arange(3),
        groups=np.arange(ROWS),
    )
    return rows, fit_smooth_model(rows, 2, np.array([LEVELS]), np.ones(3))


def prior_covariance(points, kernel_weights):
    """Of the logits, under the priors that docs/method.md states."""
    numbers, codes = points[:, :2], points[:, 2]
    same_category = codes[:, None] == codes
    squared = (numbers[:, None] - numbers) ** 2 @ kernel_weights[:2]
    kernel = (1 + (squared + kernel_weights[2] * ~same_category) / 4) ** -4
    among_landmarks = pinvh(kernel[:LANDMARKS, :LANDMARKS], atol=1e-6, rtol=0)
    nystrom = kernel[:, :LANDMARKS] @ among_landmarks @ kernel[:LANDMARKS]
    return 0.35**2 * numbers @ numbers.T + 0.5**2 * same_category + 1.2**2 * nystrom


@pytest.fixture(params=["dense", "sparse"], autouse=True)
def design(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr(smooth_model, "_MOST_DENSE_LEVELS", 0)


@pytest.mark.parametrize("cuts", [[1], [0, 2]], ids=["two classes", "three classes"])
def test_the_logistic_fit_is_the_mode_of_its_posterior(cuts):
    classes = len(cuts) + 1
    rows, model = fitted(classes, lambda signal: np.digitize(signal, cuts))
    sizes, directions = np.linalg.eigh(prior_covariance(rows.values, model.kernel_weights))
    design = np.column_stack([directions * np.sqrt(sizes.clip(0)), np.ones(ROWS)])
    is_class = np.eye(classes)[rows.outcomes.astype(int)]

    def loss_and_gradient(flat):
        weights = flat.reshape(-1, classes)
        penalised = np.vstack([weights[:-1], np.zeros(classes)])
        logits = design @ weights
        loss = (penalised**2).sum() / 2 - (log_softmax(logits, axis=1) * is_class).sum()
        return loss, (penalised + design.T @ (softmax(logits, axis=1) - is_class)).ravel()

    best = minimize(loss_and_gradient, np.zeros((ROWS + 1) * classes), jac=True, method="BFGS")
    expected = softmax(design @ best.x.reshape(-1, classes), axis=1)
    assert softmax(model.logits(rows.values), axis=1) == pytest.approx(expected, abs=0.005)


def test_the_ridge_fit_is_the_mean_of_its_gaussian_process():
    rows, model = fitted(0, lambda signal: (signal - signal.mean()) / signal.std())
    standardised = rows.outcomes
    covariance = prior_covariance(rows.values, model.kernel_weights) + 1e6  # A free intercept.
    first = covariance @ np.linalg.solve(covariance + np.eye(ROWS), standardised)
    noise = np.var(first - standardised) * np.eye(ROWS)
    expected = covariance @ np.linalg.solve(covariance + noise, standardised)
    assert model.logits(rows.values)[:, 0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("present", [[2], [0, 2]])
def test_a_class_that_the_rows_lack_is_unlikely(present):
    rows, model = fitted(3, lambda signal: np.where(signal > 1, present[0], present[-1]))
    assert softmax(model.logits(rows.values), axis=1)[:, 1].max() < 0.01


def test_with_many_classes_it_is_the_posterior_of_gaussians_with_one_covariance():
    random = np.random.default_rng(0)
    labels = random.permutation(np.arange(330) % 40)
    points = random.normal(size=(41, 3))[labels] + random.normal(size=(330, 3))
    coefficients, intercepts = smooth_model._fit_discriminant(points, labels, 41)

    means = np.array([points[labels == each].mean(axis=0) for each in range(40)])
    within = points - means[labels]
    precision = np.linalg.inv((within.T @ within + 41 * np.eye(3)) / 330)
    squares = cdist(points, means, "mahalanobis", VI=precision) ** 2
    expected = softmax(np.log(np.bincount(labels)) - squares / 2, axis=1)
    found = softmax(points @ coefficients.T + intercepts, axis=1)
    assert found[:, :40] == pytest.approx(expected, abs=0.005)
