import json

import numpy as np
import pytest

from nearkin.parallel import workers
from nearkin.schema.categorical import Categorical
from nearkin.schema.feature import Feature
from nearkin.training import folds
from nearkin.training.config import TrainingConfig
from nearkin.training.rows import canonical_order
from nearkin.training.train import train
from synthetic import dataset, fit, noisy, predictions


def test_shuffled_labels_score_at_chance():
    # Many features and few rows: anything learned outside the folds would show at once.
    random = np.random.default_rng(0)
    found = [
        fit(dataset(random.normal(size=(200, 60)), random.permutation(200) % 2)).metrics
        for _ in range(5)
    ]
    assert np.mean([each["holdout"]["accuracy"] for each in found]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([each["holdout"]["roc_auc"] for each in found]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([each["cv"]["mean"] for each in found]) == pytest.approx(0.5, abs=0.08)


def test_rows_that_share_an_id_cannot_vouch_for_each_other():
    random = np.random.default_rng(0)
    values, labels = (
        random.normal(size=(150, 5)).repeat(4, axis=0) + random.normal(0, 0.01, (600, 5)),
        random.integers(2, size=150).repeat(4),
    )
    settings = {"ks": (1,), "distances": ("euclidean",)}
    assert fit(dataset(values, labels), **settings).metrics["holdout"]["accuracy"] > 0.95
    grouped = fit(
        dataset(values, labels, ids=[str(row // 4) for row in range(600)]), **settings
    ).metrics
    assert grouped["holdout"]["accuracy"] < 0.7
    assert grouped["cv"]["mean"] < 0.65


def test_folds_are_stratified():
    labels = np.repeat([0.0, 1.0, 2.0], [70, 20, 10])
    rows = canonical_order(np.arange(100.0)[:, None], labels, classes=3, levels=np.zeros(1, int))
    fold_of_row = folds.assign_folds(rows, 10, np.random.default_rng(0))
    assert {
        tuple(np.bincount(rows.outcomes[fold_of_row == fold].astype(int))) for fold in range(10)
    } == {(7, 2, 1)}


@pytest.mark.parametrize("labels", [("a", "b"), None])
def test_the_learned_distance_finds_the_features_that_matter(labels):
    values, signal = noisy(400, 0, features=20)
    data = dataset(values, signal > 0.8 if labels else signal, labels)
    learned, plain = fit(data), fit(data, distances=("euclidean", "manhattan"))
    assert learned.metrics["distance"] == "learned"
    assert set(np.argsort(learned.fitted.importance)[-2:]) == {0, 1}
    name = "accuracy" if labels else "r2"
    assert learned.metrics["holdout"][name] > plain.metrics["holdout"][name] + 0.08


def test_the_learned_distance_weighs_categories():
    codes = np.random.default_rng(0).integers(0, 6, (400, 8))
    features = tuple(Feature(f"x{at}", Categorical(tuple("uvwxyz"))) for at in range(8))
    model = fit(dataset(codes, np.isin(codes[:, 5], [0, 3, 4]), features=features))
    assert model.metrics["holdout"]["accuracy"] == 1
    assert model.fitted.importance[5] > 3 * np.delete(model.fitted.importance, 5).max()


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_sets_cover_each_class_even_a_rare_one(coverage):
    values, signal = noisy(12_000, 1)
    labels = (signal > 2.5).astype(int)
    answers = predictions(fit(dataset(values[:3000], labels[:3000])), values[3000:], coverage)
    for label in 0, 1:
        assert answers.bounds[labels[3000:] == label, label].mean() > coverage - 0.04
    assert answers.bounds[np.arange(9000), answers.winners].all()
    assert (answers.bounds.sum(axis=1) == 1).mean() > 0.85


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_intervals_cover(coverage):
    values, signal = noisy(6000, 2)
    model = fit(dataset(values[:1500], signal[:1500], None))
    low, high = predictions(model, values[1500:], coverage).bounds.T
    assert np.mean((low <= signal[1500:]) & (signal[1500:] <= high)) == pytest.approx(
        coverage, abs=0.03
    )


def test_a_class_of_one_row_trains_is_named_and_is_always_in_the_set():
    values, signal = noisy(100, 3)
    features = (
        *(Feature(f"x{at}") for at in range(6)),
        Feature("site", Categorical(("common", "once"))),
    )
    values = np.column_stack([values, np.arange(100) == 50])
    model = fit(
        dataset(
            values, np.where(np.arange(100) == 7, 2, signal > 0.8), ("a", "b", "lone"), features
        )
    )
    assert "Too rare to hold out, so cannot be validated: 'lone'." in model.provenance.notes
    assert any(
        note.startswith("Always in the prediction set") and "'lone'" in note
        for note in model.provenance.notes
    )
    assert predictions(model, values).bounds[:, 2].all()


@pytest.mark.parametrize("labels", [("a", "b"), None])
@pytest.mark.parametrize("rows", [2, 3, 4, 6, 11])
def test_tiny_tables_train_with_no_nan_anywhere(rows, labels):
    model = fit(dataset(np.arange(rows)[:, None], np.arange(rows) >= rows // 2, labels))
    assert model.metrics["k"] <= rows
    json.dumps(model.metrics, allow_nan=False)
    assert np.isfinite(predictions(model, np.array([[0.4]])).votes).all()


def test_large_tables_validate_a_sample(monkeypatch):
    monkeypatch.setattr(folds, "MAX_VALIDATED", 200)
    monkeypatch.setattr(folds, "MAX_FOLD", 50)
    values, signal = noisy(2000, 4)
    scores = fit(dataset(values, signal > 0.8)).metrics
    assert (scores["cv"]["rows"], scores["cv"]["folds"], scores["holdout"]["rows"]) == (200, 4, 200)


def test_the_seed_decides_the_split_and_the_jobs_decide_nothing():
    values, signal = noisy(150, 5)
    data = dataset(values, signal > 0.8)
    with workers(1) as pool:
        alone = train(data, TrainingConfig(), pool).validation
    assert alone == fit(data).fitted.validation
    assert alone != fit(data, seed=1).fitted.validation
