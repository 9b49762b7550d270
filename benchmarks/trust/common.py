"""Training on part of a data set, and printing tables."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

import public_data
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.parallel import workers
from nearkin.schema.dataset import Dataset
from nearkin.schema.feature import Feature, Target
from nearkin.schema.records import Records, Schema
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions
from nearkin.training.config import TrainingConfig
from nearkin.training.train import train

TARGETS = {
    **{name: target for name, (target, _) in public_data.CLASSIFICATION.items()},
    "wdbc-kaggle.csv": "diagnosis",
    "Raisin_Dataset.xlsx": "Class",
    "winequality-red.csv": "quality",
    "insurance.csv": "charges",
    "AirQualityUCI.csv": "C6H6(GT)",
}


def public_file(name):
    missing = ("-200",) * name.startswith("Air")
    read = ReadOptions(header=not TARGETS[name][1:].isdigit(), missing=missing)
    return load_dataset(str(public_data.FOLDER / name), read, Roles(target=TARGETS[name]))


def made_up(values, outcomes):
    features = tuple(Feature(f"x{at}") for at in range(values.shape[1]))
    target = Target("y", ("a", "b"))
    return Dataset(schema=Schema(features), values=values, target=target, outcomes=outcomes * 1.0)


def fit(dataset, rows=None, **settings):
    if rows is not None:
        dataset = dataset.take(np.isin(np.arange(len(dataset)), rows))
    with workers(1) as pool:
        return Model(train(dataset, TrainingConfig(**settings), pool), "", "")


def predict(model, values):
    """As a user gets them. A refused record rules nothing out."""
    return model.answer(Records(values), PredictOptions(extrapolate=True)).predictions


def covered(predictions, truth):
    if predictions.bounds.dtype == bool:
        return predictions.bounds[np.arange(len(truth)), truth.astype(int)]
    return (predictions.bounds[:, 0] <= truth) & (truth <= predictions.bounds[:, 1])


def with_gaps(values, count, random):
    """Each row loses `count` features of its own."""
    ranks = random.random(values.shape).argsort(axis=1)
    return np.where(ranks < count, np.nan, values)


def over_folds(function, dataset, repeats):
    """`function(dataset, training, test)` for each of `repeats` times five folds."""
    splitter = RepeatedStratifiedKFold if dataset.target.classes else RepeatedKFold
    folds = splitter(n_splits=5, n_repeats=repeats, random_state=0)
    splits = folds.split(dataset.values, dataset.outcomes)
    return Parallel(-1)(delayed(function)(dataset, *split) for split in splits)


def heading(*names):
    print()
    line(*names)
    print("|---" * len(names) + "|")


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
