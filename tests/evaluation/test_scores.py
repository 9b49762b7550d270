"""Each score against a computation that shares no code with it."""

import math
from itertools import product
from statistics import fmean

import numpy as np
import pytest
from scipy.stats import binomtest

from nearkin.evaluation.classification import roc_auc
from nearkin.evaluation.intervals import wilson_interval
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.scores import Predictions


def score_classes(votes, truth, labels="abc", positive="b"):
    votes, truth = np.array(votes, float), np.array(truth, float)
    scorer = Scorer(labels=tuple(labels), positive=positive, training_outcomes=truth, coverage=0.9)
    return scorer.score(Predictions(votes, votes.argmax(axis=1), votes > 0.25), truth)


def share_of_pairs_in_order(scores, is_positive):
    pairs = product(scores[is_positive], scores[~is_positive])
    return fmean(1 if high > low else 0.5 if high == low else 0 for high, low in pairs)


@pytest.mark.parametrize(("right", "rows"), [(0, 1), (0, 20), (7, 20), (135, 140), (140, 140)])
def test_the_wilson_interval_equals_scipys(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert wilson_interval(right / rows, rows) == pytest.approx(list(expected), abs=1e-7)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_auc_is_the_share_of_pairs_in_order_averaged_over_the_classes_present(classes):
    random = np.random.default_rng(classes)
    truth = random.integers(min(classes, 4), size=80)  # Of five, one is absent.
    counts = random.integers(1, 4, (80, classes)) + 2 * np.eye(classes)[truth]
    votes = counts / counts.sum(axis=1, keepdims=True)
    scored = [1] if classes == 2 else np.unique(truth)
    expected = fmean(share_of_pairs_in_order(votes[:, each], truth == each) for each in scored)
    assert roc_auc(votes, truth) == pytest.approx(expected)


def test_votes_that_differ_by_rounding_alone_are_tied():
    stated = np.array([0.1 + 0.2, 0.3])
    assert roc_auc(np.column_stack([1 - stated, stated]), np.array([1, 0])) == 0.5


def test_class_scores_worked_by_hand():
    votes = [[0.8, 0.2, 0], [0.3, 0.7, 0], [0.1, 0.9, 0], [0.6, 0.4, 0], [0, 1, 0]]
    scores = score_classes(votes, [0, 0, 1, 1, 1])
    assert scores.confusion_matrix == [[1, 1, 0], [1, 2, 0], [0, 0, 0]]
    assert (scores.accuracy, scores.null_accuracy) == (3 / 5, 3 / 5)
    assert (scores.sensitivity, scores.specificity) == (2 / 3, 1 / 2)
    assert scores.brier == pytest.approx(2 * (0.04 + 0.49 + 0.01 + 0.36) / 5)
    assert vars(scores.per_class["a"]) == {"precision": 0.5, "recall": 0.5, "f1": 0.5, "support": 2}
    assert vars(scores.per_class["c"]) == dict.fromkeys(("precision", "recall", "f1")) | {
        "support": 0
    }
    assert scores.coverage.per_class == {"a": 1, "b": 1, "c": None}
    assert scores.coverage.single_label == 3 / 5
    assert scores.roc_curve.fpr == [0, 0, 0, 0.5, 0.5, 1]
    assert scores.roc_curve.tpr == pytest.approx([0, 1 / 3, 2 / 3, 2 / 3, 1, 1])


def test_rows_of_one_class_give_no_curve():
    scores = score_classes([[0.2, 0.8]], [1], labels="ab")
    assert (scores.roc_auc, scores.roc_curve, scores.specificity) == (None, None, None)


def test_regression_scores_equal_their_definitions():
    random = np.random.default_rng(0)
    truth = random.normal(10, 3, 50)
    predicted = truth + random.normal(1, 2, 50)
    intervals = predicted[:, None] + [-2, 3]
    scorer = Scorer(labels=None, positive=None, training_outcomes=np.array([8, 9]), coverage=0.9)
    scores = scorer.score(Predictions(predicted[:, None], np.zeros(50, int), intervals), truth)

    variance = fmean((each - fmean(truth)) ** 2 for each in truth)
    for prefix, errors in ("", truth - predicted), ("null_", truth - 8.5):
        squared = fmean(error * error for error in errors)
        assert getattr(scores, f"{prefix}r2") == pytest.approx(1 - squared / variance)
        assert getattr(scores, f"{prefix}mae") == pytest.approx(fmean(map(abs, errors)))
        assert getattr(scores, f"{prefix}rmse") == pytest.approx(math.sqrt(squared))
    assert scores.coverage.measured == fmean(-2 <= error <= 3 for error in truth - predicted)
    assert scores.coverage.mean_width == pytest.approx(5)
    assert sum(scores.residuals.counts) == np.sum(scores.actual_by_predicted.counts) == 50
