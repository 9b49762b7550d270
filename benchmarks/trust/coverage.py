"""Coverage at 0.95, for each class."""

import numpy as np
from joblib import Parallel, delayed

from trust.common import (
    covered,
    fit,
    heading,
    line,
    made_up,
    over_folds,
    predict,
    public_file,
    with_gaps,
)

FILES = (
    *("classified.csv", "car.data", "breast-cancer.data", "diabetes.csv", "titanic_train.csv"),
    *("processed.cleveland.data", "penguins.csv", "ionosphere.csv", "sonar.csv", "glass.data"),
    *("ilpd.csv", "winequality-red.csv", "insurance.csv"),
)
SIZEABLE = 50


def public_tables():
    """Each figure is that of the worst class of SIZEABLE rows or more."""
    heading("File", "Classes", "As it is", "A quarter missing", "Half", "Worst single feature")
    for name in FILES:
        dataset = public_file(name)
        results = over_folds(_fold, dataset, repeats=4)
        classes, held = map(np.concatenate, zip(*results, strict=True))
        sizes = np.bincount(_classes(dataset))
        shares = [held[classes == each].mean(axis=0) for each in np.flatnonzero(sizes >= SIZEABLE)]
        worst = np.min(shares, axis=0)
        shown = (f"{share:.3f}" for share in (*worst[:3], worst[3:].min()))
        line(name, dataset.target.classes or "regression", *shown)


def tied_scores():
    heading("Training sets of three binary features", "Least coverage of a class", "Mean")
    shares = np.array(Parallel(-1)(delayed(_tied)(seed) for seed in range(40)))
    line(len(shares), f"{shares.min():.3f}", f"{shares.mean():.3f}")


def _classes(dataset):
    return dataset.outcomes.astype(int) * bool(dataset.target.classes)


def _fold(dataset, training, test):
    model = fit(dataset, training)
    values, truth = dataset.values[test], dataset.outcomes[test]
    random = np.random.default_rng(test)
    width = values.shape[1]
    tables = [
        values,
        with_gaps(values, round(width / 4), random),
        with_gaps(values, round(width / 2), random),
        *(np.where(gap, np.nan, values) for gap in np.eye(width, dtype=bool)),
    ]
    held = [covered(predict(model, table), truth) for table in tables]
    return _classes(dataset)[test], np.column_stack(held)


def _tied(seed):
    random = np.random.default_rng(seed)
    values = random.integers(0, 2, (20_000 + 600, 3)).astype(float)
    logits = (values - 0.5) @ random.normal(0, 2, 3)
    outcomes = random.random(len(values)) < 1 / (1 + np.exp(-logits))
    model = fit(made_up(values[:600], outcomes[:600]))
    held = covered(predict(model, values[600:]), outcomes[600:])
    return [held[outcomes[600:] == each].mean() for each in (0, 1)]
