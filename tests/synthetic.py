"""Made-up data sets, and models trained on them without a file."""

import numpy as np

from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.parallel import workers
from nearkin.schema.dataset import Dataset
from nearkin.schema.feature import Feature, Target
from nearkin.schema.records import Records, Schema
from nearkin.training.config import TrainingConfig
from nearkin.training.train import train


def dataset(values, outcomes, labels=("a", "b"), features=None, **more):
    values = np.array(values, float)
    features = features or tuple(Feature(f"x{at}") for at in range(values.shape[1]))
    return Dataset(
        schema=Schema(features),
        values=values,
        target=Target("y", labels),
        outcomes=np.array(outcomes, float),
        **more,
    )


def fit(data, **settings):
    with workers() as pool:
        return Model(train(data, TrainingConfig(**settings), pool), "test", "0")


def predictions(model, values, coverage=None):
    options = PredictOptions(coverage=coverage, extrapolate=True)
    return model.answer(Records(np.array(values, float)), options).predictions


def covered(model, values, truth):
    """By row: whether its set or interval holds the truth."""
    bounds = predictions(model, values).bounds
    if bounds.dtype == bool:
        return bounds[np.arange(len(truth)), np.asarray(truth, int)]
    return (bounds[:, 0] <= truth) & (truth <= bounds[:, 1])


def noisy(rows, seed, features=6):
    """Values and a signal, to which only the first two features matter."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, features))
    return values, values[:, 0] + values[:, 1] ** 2 + random.normal(0, 0.5, rows)
