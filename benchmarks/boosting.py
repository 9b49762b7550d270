"""Loss and fitting time beside default CatBoost and a linear model, all on one thread.

Name `design` or `aside` to run only those tables.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import midsize_tables
from nearkin import NearkinClassifier, NearkinRegressor
from quality import prepared

LISTED = 10
COLUMNS = "CatBoost's loss | nearkin | Linear model | CatBoost's fit | nearkin's | Likeness"


def with_text(frame):
    """CatBoost takes no gap in a category."""
    names = frame.select_dtypes("category")
    return frame.assign(**{name: frame[name].astype(object).fillna("?").map(str) for name in names})


def fit_and_score(model, training, outcomes, test, truth):
    """The Brier score, or squared error as a share of the variance. And the seconds to fit."""
    start = time.perf_counter()
    model.fit(training, outcomes)
    seconds = time.perf_counter() - start
    if truth.dtype == float:
        return np.mean((model.predict(test) - truth) ** 2) / truth.var(), seconds
    errors = model.predict_proba(test)
    errors[np.arange(len(truth)), truth] -= 1
    return (errors**2).sum(axis=1).mean(), seconds


def likeness(model, training, test):
    """How far the listed records are by plain standardised distance, against the plain nearest."""
    both = pd.concat([training, test])
    numbers = both.select_dtypes("number")
    numbers = (numbers.fillna(numbers.median()) - numbers.mean()) / numbers.std()
    categories = [pd.get_dummies(both[name], dummy_na=True) for name in both if name not in numbers]
    points = np.hstack([numbers.fillna(0), *categories], dtype=float)
    known, cases = points[: len(training)], points[len(training) :][:500]
    listed = model.kneighbors(test[:500], LISTED, return_distance=False)
    plain, _ = NearestNeighbors(n_neighbors=LISTED).fit(known).kneighbors(cases)
    return np.linalg.norm(known[listed] - cases[:, None], axis=2).mean() / plain.mean()


def measure_fold(regression, training, outcomes, test, truth):
    text = list(training.select_dtypes("category"))
    options = {"verbose": 0, "thread_count": 1, "allow_writing_files": False, "cat_features": text}
    peer = (CatBoostRegressor if regression else CatBoostClassifier)(**options)
    linear = prepared(RidgeCV() if regression else LogisticRegression(max_iter=1000))
    ours = (NearkinRegressor if regression else NearkinClassifier)(n_jobs=1)
    as_text = with_text(training), outcomes, with_text(test), truth
    peer_loss, peer_seconds = fit_and_score(peer, *as_text)
    linear_loss, _ = fit_and_score(linear, *as_text)
    loss, seconds = fit_and_score(ours, training, outcomes, test, truth)
    return peer_loss, loss, linear_loss, peer_seconds, seconds, likeness(ours, training, test)


def compare(title, tables):
    print(f"\n| {title} | {COLUMNS} |\n{'|---' * 7}|")
    ratios = []
    for table in tables:
        by_fold = [measure_fold(table.regression, *fold) for fold in midsize_tables.folds(table)]
        peer_loss, loss, linear_loss, peer_seconds, seconds, like = np.mean(by_fold, axis=0)
        ratios.append([loss / peer_loss, linear_loss / peer_loss, seconds / peer_seconds, like])
        name = table.source + " (regression)" * table.regression
        print_row(name, f"{peer_loss:.4f}", f"{peer_seconds:.1f} s", ratios[-1])
    print_row("**Geometric mean**", "", "", gmean(ratios))


def print_row(name, peer_loss, peer_seconds, ratios):
    cells = "{0} | {2:.3f} | {3:.3f} | {1} | {4:.2f} | {5:.2f}"
    print(f"| {name} | {cells.format(peer_loss, peer_seconds, *ratios)} |", flush=True)


def compile_kernels():
    for table in midsize_tables.DESIGN[0], midsize_tables.DESIGN[-1]:
        frame, outcomes = midsize_tables.load(table)
        model = NearkinRegressor() if table.regression else NearkinClassifier()
        model.fit(frame[:1000], outcomes[:1000])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compile_kernels()
    with threadpool_limits(1):
        if "aside" not in sys.argv:
            compare("Guided the design", midsize_tables.DESIGN)
        if "design" not in sys.argv:
            compare("Kept aside", midsize_tables.KEPT_ASIDE)
