"""The two breast cancer models at coverage 0.99, with and without gaps."""

import time
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from nearkin.model.options import PredictOptions
from nearkin.schema.records import Records, Schema
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions
from trust.common import fit, heading, line, over_folds, predict, with_gaps

REPEATS = 6


def complete_records():
    heading(
        *("Model", "Accuracy", "ROC-AUC", "Malignant not in set", "Benign not in set"),
        *("One label", "Areas / 100 refused"),
    )
    for name, dataset in _datasets():
        means = np.mean(over_folds(_complete_fold, dataset, REPEATS), axis=0)
        shares = ("" if np.isnan(share) else f"{share:.2%}" for share in means[2:])
        line(name, f"{means[0]:.4f}", f"{means[1]:.4f}", *shares)


def random_gaps():
    heading("Model", "Gaps", "Malignant not in set", "One label", "Brier", "Retrained", "Ratio")
    for name, dataset in _datasets():
        means = np.mean(over_folds(_random_gaps_fold, dataset, REPEATS), axis=0)
        for count, (missed, single, brier, retrained) in enumerate(means, 1):
            scores = f"{brier:.4f}", f"{retrained:.4f}", f"{brier / retrained:.2f}"
            shown = ("", "", "") if np.isnan(brier) else scores
            line(name, count, f"{missed:.2%}", f"{single:.0%}", *shown)


def one_feature_missing():
    heading("Model", "Worst feature to lack", "Malignant not in set")
    for name, dataset in _datasets():
        means = np.mean(over_folds(_one_feature_fold, dataset, REPEATS), axis=0)
        line(name, dataset.schema.names[means.argmax()], f"{means.max():.2%}")


def speed_with_gaps():
    heading("Model", "10,000 complete records", "Each with other gaps", "Ratio")
    random = np.random.default_rng(0)
    for name, dataset in _datasets():
        model = fit(dataset)
        complete = random.choice(dataset.values[~np.isnan(dataset.values).any(axis=1)], 10_000)
        counts = random.integers(1, complete.shape[1] // 2 + 1, (len(complete), 1))
        plain = _seconds(model, complete)
        gapped = _seconds(model, with_gaps(complete, counts, random))
        line(name, f"{plain * 1000:.0f} ms", f"{gapped * 1000:.0f} ms", f"{gapped / plain:.1f}")


def _datasets():
    return [(name, load_dataset(name, ReadOptions(), Roles())) for name in ("wisconsin", "wdbc")]


def _complete_fold(dataset, training, test):
    model = fit(dataset, training)
    values, malignant = dataset.values[test], dataset.outcomes[test] == 1
    answers = predict(model, values)
    divisors = np.array([100 if "area" in name else 1 for name in dataset.schema.names])
    refused = model.answer(Records(values / divisors), PredictOptions()).problems
    return (
        np.mean(answers.winners == malignant),
        roc_auc_score(malignant, answers.votes[:, 1]),
        np.mean(~answers.bounds[malignant, 1]),
        np.mean(~answers.bounds[~malignant, 0]),
        np.mean(answers.bounds.sum(axis=1) == 1),
        len(refused) / len(test) if divisors.max() > 1 else np.nan,
    )


def _random_gaps_fold(dataset, training, test):
    model = fit(dataset, training)
    random = np.random.default_rng(test)
    values = dataset.values[test].repeat(10, axis=0)
    malignant = dataset.outcomes[test].repeat(10) == 1
    width = values.shape[1]
    compared = set(np.linspace(1, width // 2, 4).round())
    results = []
    for count in range(1, width):
        answers = predict(model, with_gaps(values, count, random))
        briers = np.nan, np.nan
        if count in compared:
            kept = np.sort(random.permutation(width)[count:])
            briers = _beside_retrained(model, dataset, training, test, kept)
        missed = np.mean(~answers.bounds[malignant, 1])
        results.append((missed, np.mean(answers.bounds.sum(axis=1) == 1), *briers))
    return results


def _beside_retrained(model, dataset, training, test, kept):
    """The Brier scores of this model, and of one that was trained on the `kept` features alone."""
    schema = Schema(tuple(dataset.features[at] for at in kept))
    narrow = replace(dataset, schema=schema, values=dataset.values[:, kept])
    gapped = np.full_like(dataset.values[test], np.nan)
    gapped[:, kept] = narrow.values[test]
    both = predict(model, gapped), predict(fit(narrow, training), narrow.values[test])
    return [2 * np.mean((each.votes[:, 1] - dataset.outcomes[test]) ** 2) for each in both]


def _one_feature_fold(dataset, training, test):
    model = fit(dataset, training)
    malignant = dataset.values[test][dataset.outcomes[test] == 1]
    return [
        np.mean(~predict(model, np.where(gap, np.nan, malignant)).bounds[:, 1])
        for gap in np.eye(malignant.shape[1], dtype=bool)
    ]


def _seconds(model, values):
    """The best of five calls of the Python interface."""
    rows = np.where(np.isnan(values), None, values).tolist()
    records = [dict(zip(model.schema.names, row, strict=True)) for row in rows]
    times = []
    for _ in range(5):
        start = time.perf_counter()
        model.predict(records)
        times.append(time.perf_counter() - start)
    return min(times)
