"""The trees against a brute-force computation, and what they add to an answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingRegressor

from nearkin import NearkinClassifier, NearkinRegressor
from nearkin.metric.trees import DEPTH
from nearkin.model.model import Model
from nearkin.parallel import workers
from nearkin.training.boosting.booster import FoldBooster, Labelled
from nearkin.training.boosting.tree import BINS, LEAVES, STRIDE, grow_tree
from nearkin.training.config import TrainingConfig
from nearkin.training.train import train
from synthetic import dataset, fit, predictions


def leaf_sums(leaf_of_row, gradients):
    return np.array([np.bincount(leaf_of_row, each, LEAVES) for each in gradients])


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_each_depth_takes_the_best_split_and_each_leaf_a_newton_step(outputs):
    random = np.random.default_rng(outputs)
    bins = random.integers(BINS, size=(5, 400), dtype=np.uint8)
    gradients = np.vstack([random.normal(size=(outputs, 400)), random.random((1, 400))])
    candidates = random.integers(5, size=(DEPTH, 3))
    shifts = random.integers(STRIDE, size=(DEPTH, 3))
    splits, first_bins, steps, leaves = grow_tree(
        bins, gradients.astype(np.float32), candidates, shifts, 1.0
    )

    def gain(leaf_of_row):
        sums = leaf_sums(leaf_of_row, gradients)
        return (sums[:-1] ** 2 / (sums[-1] + 1)).sum()

    expected = np.zeros(400, int)
    for depth in range(DEPTH):
        best = max(
            gain(expected + (bins[split] >= first) * 2**depth)
            for split, shift in zip(candidates[depth], shifts[depth], strict=True)
            for first in range(STRIDE - shift, BINS + 1, STRIDE)
        )
        expected += (bins[splits[depth]] >= first_bins[depth]) * 2**depth
        assert gain(expected) == pytest.approx(best, rel=1e-5)
    assert np.array_equal(leaves, expected)
    sums = leaf_sums(expected, gradients)
    assert steps == pytest.approx(sums[:-1] / (sums[-1] + 1), abs=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_stored_trees_give_the_logits_that_boosting_reached(classes):
    random = np.random.default_rng(0)
    points = np.column_stack(
        [random.normal(size=900), random.integers(4, size=900), random.integers(3, size=900)]
    )
    signal = points[:, 0] * points[:, 1] + (points[:, 2] == 1) + random.normal(size=900)
    outcomes = np.digitize(signal, [0, 1, 2][: classes - 1]) * 1.0 if classes else signal
    rows = Labelled(points, outcomes, np.zeros((900, classes or 1)), np.arange(900))
    booster = FoldBooster(rows, classes, np.array([3]), seed=0, held=rows)
    booster.grow_to(5)
    assert booster.errors == sorted(booster.errors, reverse=True)
    assert booster._held_outputs == pytest.approx(booster._outputs, abs=1e-4)

    logits = booster.trees().logits(points)
    if classes:
        squares = (softmax(logits, axis=1) - np.eye(classes)[outcomes.astype(int)]) ** 2
    else:
        squares = (logits[:, 0] - outcomes) ** 2
    assert squares.sum() / (2 if classes == 2 else 1) == pytest.approx(booster.errors[-1], 1e-4)


def interactions(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 8))).add_prefix("x")
    table["ward"] = pd.Categorical(random.integers(60, size=rows), range(60))
    signal = np.where(table["x0"] > 0.5, 2 * table["x1"], np.sign(table["x2"]))
    return table, signal + (table["ward"].cat.codes % 2).to_numpy() + random.normal(0, 0.3, rows)


def test_it_keeps_up_with_gradient_boosting_where_trees_are_what_is_needed():
    known, new = interactions(2000, seed=0), interactions(3000, seed=1)
    ours, peer = (
        1 - model.fit(*known).score(*new)
        for model in (NearkinRegressor(), HistGradientBoostingRegressor(random_state=0))
    )
    assert ours < 1.1 * peer


def test_with_trees_too_the_order_and_the_labels_change_nothing():
    table, signal = interactions(1100, seed=0)
    labels = np.digitize(signal, [0, 1.2])
    new, _ = interactions(200, seed=1)
    first = NearkinClassifier().fit(table, labels).predict_proba(new)
    turned = NearkinClassifier().fit(table.iloc[::-1, ::-1], (labels[::-1] + 1) % 3)
    assert np.roll(turned.predict_proba(new.iloc[:, ::-1]), -1, axis=1) == pytest.approx(first)


def test_trees_are_seldom_kept_for_a_plain_slope():
    kept = 0
    for seed in range(6):
        random = np.random.default_rng(seed)
        values = random.normal(size=(1500, 6))
        model = fit(dataset(values, values[:, :3].sum(axis=1) + random.logistic(size=1500) > 0))
        kept += model.fitted.encoder.learned.auxiliary_model.trees is not None
    assert kept <= 2


def test_hundreds_of_classes_are_learnt_with_progress_at_every_fold():
    random = np.random.default_rng(0)
    centres = random.normal(size=(200, 6)) * 4
    labels = np.arange(1600) % 200
    known, new = centres[labels] + random.normal(size=(2, 1600, 6))
    seen = []
    with workers() as pool:
        data = dataset(known, labels, tuple(map(str, range(200))))
        fitted = train(data, TrainingConfig(), pool, lambda *step: seen.append(step))
    for stage in "Fitting folds", "Choosing", "Calibrating", "Scoring":
        assert [share for name, share in seen if name == stage][-5:] == [0.2, 0.4, 0.6, 0.8, 1]

    nearest_centre = ((new[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    winners = predictions(Model(fitted, "many", "0"), new).winners
    assert np.mean(winners == labels) > np.mean(nearest_centre == labels) - 0.04
