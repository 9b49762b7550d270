"""Results that others published for these data sets."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from nearkin import NearkinClassifier
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.scores import Predictions
from nearkin.parallel import workers
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions
from nearkin.training.config import TrainingConfig
from nearkin.training.rows import canonical_order
from nearkin.training.selection import select


def plain(k, scale=True):
    return NearkinClassifier(k, "euclidean", "uniform", scale)


@pytest.fixture(scope="module")
def wisconsin():
    data = load_dataset("wisconsin", ReadOptions(), Roles())
    # As published, the median stands in for the 16 gaps.
    values = np.where(np.isnan(data.values), np.nanmedian(data.values, axis=0), data.values)
    return train_test_split(values, data.outcomes, test_size=0.2, random_state=0)


@pytest.mark.parametrize(
    ("k", "accuracy"),
    [(3, 0.9714), (5, 0.9714), (9, 0.9714), (6, 0.9786), (7, 0.9786), (8, 0.9786)],
)
def test_wisconsin_accuracy(wisconsin, k, accuracy):
    training, test, training_labels, test_labels = wisconsin
    assert round(plain(k).fit(training, training_labels).score(test, test_labels), 4) == accuracy


def test_wisconsin_training_and_null_accuracy(wisconsin):
    training, test, training_labels, test_labels = wisconsin
    model = plain(3).fit(training, training_labels)
    assert round(model.score(training, training_labels), 4) == 0.9821
    votes = model.predict_proba(test)
    predictions = Predictions(votes, model.predict(test).astype(int), votes > 0)
    scorer = Scorer(
        labels=("b", "m"), positive="m", training_outcomes=training_labels, coverage=0.95
    )
    assert round(scorer.score(predictions, test_labels).null_accuracy, 4) == 0.6071


@pytest.mark.parametrize(("k", "matrix"), [(1, [[134, 8], [11, 147]]), (15, [[136, 6], [8, 150]])])
def test_classified_confusion_matrix(shared_data, k, matrix):
    table = pd.read_csv(shared_data / "classified.csv", index_col=0)
    labels = table.pop("TARGET CLASS")
    split = train_test_split(
        StandardScaler().fit_transform(table), labels, test_size=0.3, random_state=42
    )
    assert (
        confusion_matrix(
            split[3], plain(k, False).fit(split[0], split[2]).predict(split[1])
        ).tolist()
        == matrix
    )


def test_iris_accuracy():
    split = train_test_split(*load_iris(return_X_y=True), test_size=0.25, random_state=0)
    assert round(plain(3, False).fit(split[0], split[2]).score(split[1], split[3]), 5) == 0.97368


def hamming_vote(rows, labels, query, k, classes):
    distances = (rows != query)[:, ~np.isnan(query)].sum(axis=1)
    last = sorted(distances)[k - 1]
    nearer, tied = Counter(labels[distances < last]), Counter(labels[distances == last])
    share = (k - nearer.total()) / tied.total()
    return np.array([(nearer[label] + share * tied[label]) / k for label in range(classes)])


@pytest.mark.parametrize(
    ("file", "target"),
    [("hayes-roth.data", "c6"), ("car.data", "c7"), ("breast-cancer.data", "c1")],
)
def test_hamming_cross_validation_equals_an_independent_computation(shared_data, file, target):
    data = load_dataset(str(shared_data / file), ReadOptions(header=False), Roles(target=target))
    classes, ks = data.target.classes, (1, 4, 15)
    rows = canonical_order(data.values, data.outcomes, classes=classes, levels=data.schema.levels)
    config = TrainingConfig(ks=ks, distances=("hamming",), weightings=("uniform",), conformal=False)
    with workers() as pool:
        selection = select(rows, config, pool)

    for fold, held in enumerate(selection.folds):
        known, labels = np.delete(rows.values, held, axis=0), np.delete(rows.outcomes, held)
        queries = rows.values[held]
        for at, k in enumerate(ks):
            votes = np.array([hamming_vote(known, labels, query, k, classes) for query in queries])
            brier = ((votes - np.eye(classes)[rows.outcomes[held].astype(int)]) ** 2).sum()
            assert selection.losses[fold, 0, 0, 0, at] == pytest.approx(brier)
