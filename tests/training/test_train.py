import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as reference

from nearkin.evaluation.scores import score
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.parallel import workers
from nearkin.schema.feature import Dataset, Feature, Records, Target
from nearkin.training import selection
from nearkin.training.config import Recipe
from nearkin.training.rows import arrange, deal
from nearkin.training.train import train


def dataset(values, outcomes, labels=("a", "b"), features=None, **more):
    values = np.array(values, float)
    features = features or tuple(Feature(f"x{at}") for at in range(values.shape[1]))
    return Dataset(features, values, Target("y", labels), np.array(outcomes, float), **more)


def fit(data, recipe=None, **options):
    with workers() as pool:
        return Model(*train(data, recipe or Recipe(), pool, **options), "test", "0")


def noisy(rows, seed, features=6):
    """Only the first two features matter."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, features))
    return values, values[:, 0] + values[:, 1] ** 2 + random.normal(0, 0.5, rows)


def test_shuffled_labels_score_at_chance():
    # Many features and few rows: anything learned outside the folds would show at once.
    random = np.random.default_rng(0)
    found = [fit(dataset(random.normal(size=(200, 60)), random.permutation(200) % 2)).metrics for _ in range(5)]
    assert np.mean([each["holdout"]["accuracy"] for each in found]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([each["holdout"]["roc_auc"] for each in found]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([each["cv"]["mean"] for each in found]) == pytest.approx(0.5, abs=0.08)


def test_rows_that_share_an_id_cannot_vouch_for_each_other():
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(150, 5)).repeat(4, axis=0), random.integers(2, size=150).repeat(4)
    recipe = Recipe((1,), ("euclidean",))
    assert fit(dataset(values, labels), recipe).metrics["holdout"]["accuracy"] > 0.95
    grouped = fit(dataset(values, labels, ids=[str(row // 4) for row in range(600)]), recipe).metrics
    assert grouped["holdout"]["accuracy"] < 0.7
    assert grouped["cv"]["mean"] < 0.65


def test_folds_are_stratified():
    labels = np.repeat([0.0, 1.0, 2.0], [70, 20, 10])
    rows = arrange(np.arange(100.0)[:, None], labels, 3, np.zeros(1, int))
    folds = deal(rows, 10, np.random.default_rng(0))
    assert {tuple(np.bincount(rows.outcomes[folds == fold].astype(int))) for fold in range(10)} == {(7, 2, 1)}


@pytest.mark.parametrize("labels", [("a", "b"), None])
def test_the_learned_distance_finds_the_features_that_matter(labels):
    values, signal = noisy(400, 0, features=20)
    data = dataset(values, signal > 0.8 if labels else signal, labels)
    learned, plain = fit(data), fit(data, Recipe(distances=("euclidean", "manhattan")))
    assert learned.metrics["distance"] == "learned"
    assert set(np.argsort(learned.fitted.importance)[-2:]) == {0, 1}
    name = "accuracy" if labels else "r2"
    assert learned.metrics["holdout"][name] > plain.metrics["holdout"][name] + 0.1


def test_the_learned_distance_weighs_categories():
    codes = np.random.default_rng(0).integers(0, 6, (400, 8))
    features = tuple(Feature(f"x{at}", tuple("uvwxyz")) for at in range(8))
    model = fit(dataset(codes, np.isin(codes[:, 5], [0, 3, 4]), features=features))
    assert model.metrics["holdout"]["accuracy"] == 1
    assert model.fitted.importance[5] > 3 * np.delete(model.fitted.importance, 5).max()


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_sets_cover_each_class_even_a_rare_one(coverage):
    values, signal = noisy(12_000, 1)
    labels = (signal > 2.5).astype(int)
    answers = fit(dataset(values[:3000], labels[:3000])).answer(Records(values[3000:]), coverage, extrapolate=True)
    for label in 0, 1:
        assert answers.bounds[labels[3000:] == label, label].mean() > coverage - 0.04
    assert answers.bounds[np.arange(9000), answers.winners].all()
    assert (answers.bounds.sum(axis=1) == 1).mean() > 0.85


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_intervals_cover(coverage):
    values, signal = noisy(6000, 2)
    model = fit(dataset(values[:1500], signal[:1500], None))
    low, high = model.answer(Records(values[1500:]), coverage, extrapolate=True).bounds.T
    assert np.mean((low <= signal[1500:]) & (signal[1500:] <= high)) == pytest.approx(coverage, abs=0.03)


def test_a_class_of_one_row_trains_is_named_and_is_always_in_the_set():
    values, signal = noisy(100, 3)
    features = (*(Feature(f"x{at}") for at in range(6)), Feature("site", ("common", "once")))
    values = np.column_stack([values, np.arange(100) == 50])
    model = fit(dataset(values, np.where(np.arange(100) == 7, 2, signal > 0.8), ("a", "b", "lone"), features))
    assert "Too rare to hold out, so cannot be validated: 'lone'." in model.provenance.notes
    assert any(note.startswith("Always in the prediction set") and "'lone'" in note for note in model.provenance.notes)
    assert model.answer(Records(values)).bounds[:, 2].all()


@pytest.mark.parametrize("labels", [("a", "b"), None])
@pytest.mark.parametrize("rows", [2, 3, 4, 6, 11])
def test_tiny_tables_train_with_no_nan_anywhere(rows, labels):
    model = fit(dataset(np.arange(rows)[:, None], np.arange(rows) >= rows // 2, labels))
    assert model.metrics["k"] <= rows
    json.dumps(model.metrics, allow_nan=False)
    assert np.isfinite(model.answer(Records(np.array([[0.4]]))).votes).all()


def test_large_tables_validate_a_sample(monkeypatch):
    monkeypatch.setattr(selection, "MAX_QUERIES", 200)
    monkeypatch.setattr(selection, "_MAX_FOLD", 50)
    values, signal = noisy(2000, 4)
    scores = fit(dataset(values, signal > 0.8)).metrics
    assert (scores["cv"]["rows"], scores["cv"]["folds"], scores["holdout"]["rows"]) == (200, 4, 400)


def test_the_seed_decides_the_split_and_the_jobs_decide_nothing():
    values, signal = noisy(150, 5)
    data = dataset(values, signal > 0.8)
    with workers(1) as pool:
        alone = train(data, Recipe(), pool)[0].scores
    assert alone == fit(data).fitted.scores
    assert alone != fit(data, replace(Recipe(), seed=1)).fitted.scores


def test_scores_equal_scikit_learn():
    random = np.random.default_rng(0)
    truth, stated = random.integers(2, size=300), random.integers(0, 8, 300) / 7
    votes, called = np.column_stack([1 - stated, stated]), (stated > 0.5).astype(int)
    found = score(Answers(("a", "b"), votes, called, votes > 0, {}, {}), truth, truth, 1, 0.9)
    assert found["roc_auc"] == pytest.approx(reference.roc_auc_score(truth, stated))
    assert found["brier"] == pytest.approx(2 * reference.brier_score_loss(truth, stated))
    assert found["confusion_matrix"] == reference.confusion_matrix(truth, called).tolist()
    assert found["sensitivity"] == reference.recall_score(truth, called)
    assert found["specificity"] == reference.recall_score(truth, called, pos_label=0)
    assert found["per_class"]["b"]["f1"] == pytest.approx(reference.f1_score(truth, called))
    assert found["per_class"]["b"]["precision"] == reference.precision_score(truth, called)
