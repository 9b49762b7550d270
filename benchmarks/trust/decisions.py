"""Operating points on rare outcomes, and whether the advice on what to measure is any good."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import midsize_tables
import nearkin
from midsize_tables import Table
from quality import prepared
from trust.common import fit, heading, line, over_folds, predict, public_file, with_gaps

SENSITIVITY = 0.95
SEEDS = 10
RARE = [
    Table("ISLR/Default", "default"),
    Table("modeldata/lending_club", "Class"),
    Table("ISLR/Caravan", "Purchase"),
    Table("survival/nafld1", "status", "id case.id futime"),
    Table("AER/HMDA", "deny"),
]


def _split_once(frame, is_positive, seed):
    warnings.simplefilter("ignore")
    split = train_test_split(
        frame, is_positive, test_size=0.4, stratify=is_positive, random_state=seed
    )
    known, new, outcomes, truth = split
    table = known.assign(outcome=outcomes)
    model = nearkin.train(table, "outcome", sensitivity=SENSITIVITY, no_group=True, jobs=1)
    replies = model.predict(new, extrapolate=True)
    alarms = np.array([reply["prediction"] == "True" for reply in replies])
    risks = (
        prepared(LogisticRegression(max_iter=1000)).fit(known, outcomes).predict_proba(new)[:, 1]
    )
    own_risks = np.array([reply["probabilities"]["True"] for reply in replies])

    def best_specificity(scores):
        """At the highest threshold that finds as many of these very rows."""
        return (scores[~truth] < np.sort(scores[truth])[-alarms[truth].sum()]).mean()

    as_set = alarms[truth].mean(), (~alarms[~truth]).mean()
    return *as_set, best_specificity(own_risks), best_specificity(risks)


def operating_points():
    heading(
        "Table", "Positive", "Sensitivity", "Specificity", "In hindsight", "Logistic regression"
    )
    for table in RARE:
        frame, outcomes = midsize_tables.load(table)
        is_positive = outcomes == np.bincount(outcomes).argmin()
        by_seed = Parallel(-1)(
            delayed(_split_once)(frame, is_positive, seed) for seed in range(SEEDS)
        )
        means = (f"{each:.3f}" for each in np.mean(by_seed, axis=0))
        line(table.source, f"{is_positive.mean():.1%}", *means)


def _settle(dataset, training, test):
    """For each open case: whether the advised feature settles it, and the share of all that do."""
    model = fit(dataset, training, coverage=0.99)
    whole = dataset.values[test]
    gapped = with_gaps(whole, 6, np.random.default_rng(test[0]))
    results = []
    for row in np.flatnonzero(predict(model, gapped).bounds.sum(axis=1) > 1):
        unmeasured = np.flatnonzero(np.isnan(gapped[row]))
        filled = np.tile(gapped[row], (len(unmeasured), 1))
        filled[np.arange(len(unmeasured)), unmeasured] = whole[row, unmeasured]
        settles = predict(model, filled).bounds.sum(axis=1) == 1
        advice = model.explain(model.schema.format(gapped[row]))["worth_measuring"][0]["feature"]
        results.append((settles[unmeasured == model.schema.names.index(advice)][0], settles.mean()))
    return results


def worth_measuring():
    by_fold = over_folds(_settle, public_file("breast-cancer-wisconsin.data"), repeats=2)
    results = np.concatenate(by_fold)
    heading("Open cases", "Settled by the advised feature", "By a random one")
    line(len(results), *(f"{each:.1%}" for each in results.mean(axis=0)))
