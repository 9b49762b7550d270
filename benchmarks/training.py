"""Choosing k beside GridSearchCV, training as tables grow, and `nearkin predict` beside pandas."""

import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from made_up import NEARKIN, numeric_table, timed
from nearkin import NearkinClassifier
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions

KS, DISTANCES, WEIGHTS = range(1, 40), ["euclidean", "manhattan"], ["uniform", "distance"]

PEER_PREDICT = """
import joblib, pandas
model, table = joblib.load("peer.joblib"), pandas.read_csv(__import__("sys").argv[1])
probabilities = model.predict_proba(table.drop(columns="outcome").to_numpy())
table["prediction"] = model.classes_[probabilities.argmax(axis=1)]
table[["probability_no", "probability_yes"]] = probabilities
table.to_csv("peer.csv", index=False)
"""


def pipeline(**options):
    steps = SimpleImputer(strategy="median"), StandardScaler(), KNeighborsClassifier(**options)
    return Pipeline(list(zip(("impute", "scale", "knn"), steps, strict=True)))


def seconds_to_fit(model, values, outcomes, tries):
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        model.fit(values, outcomes)
        times.append(time.perf_counter() - start)
    return min(times)


def choosing(folder):
    grid = {"knn__n_neighbors": KS, "knn__metric": DISTANCES, "knn__weights": WEIGHTS}
    peer = GridSearchCV(
        pipeline(), grid, cv=StratifiedKFold(10, shuffle=True, random_state=0), n_jobs=-1
    )
    wisconsin, wdbc = (load_dataset(name, ReadOptions(), Roles()) for name in ("wisconsin", "wdbc"))
    large = numeric_table(20_000)
    for name, values, outcomes, tries in [
        ("wisconsin", wisconsin.values, wisconsin.outcomes, 2),
        (
            "20,000 x 10",
            large.to_numpy()[:, :-1].astype(float),
            (large["outcome"] == "yes").to_numpy(),
            1,
        ),
    ]:
        ours = seconds_to_fit(NearkinClassifier(KS, DISTANCES, WEIGHTS), values, outcomes, 5)
        theirs = seconds_to_fit(peer, values, outcomes, tries)
        print(
            f"| Choosing k, {name} | {ours:.3f} s | GridSearchCV {theirs:.1f} s "
            f"| {theirs / ours:.0f}x |",
            flush=True,
        )
    ours = min(timed(folder, *NEARKIN, "train", "wdbc")[0] for _ in range(2))
    theirs = seconds_to_fit(peer, wdbc.values, wdbc.outcomes, 2)
    print(
        f"| All of `nearkin train wdbc` | {ours:.1f} s | GridSearchCV's fit {theirs:.1f} s "
        f"| {theirs / ours:.1f}x |"
    )


def growing(folder):
    table = numeric_table(1_020_000)
    for name, part in (
        ("known", table[-20_000:]),
        ("small", table[:100_000]),
        ("large", table[:1_000_000]),
    ):
        part.to_csv(folder / f"{name}.csv", index=False)
    small, large = (
        timed(folder, *NEARKIN, "train", f"{name}.csv", "--target", "outcome")
        for name in ("small", "large")
    )
    growth = f"{large[0] / small[0]:.1f}x the time"
    print(f"| Training on 1,000,000 x 10 | {cost(large)} | 100,000 rows {cost(small)} | {growth} |")

    timed(folder, *NEARKIN, "train", "known.csv", "--target", "outcome")
    known = table[-20_000:]
    joblib.dump(
        pipeline(n_jobs=-1).fit(known.to_numpy()[:, :-1], known["outcome"]), folder / "peer.joblib"
    )
    small, large = (
        timed(folder, *NEARKIN, "predict", "known", f"{name}.csv", "-o", "out.csv")
        for name in ("small", "large")
    )
    theirs = timed(folder, sys.executable, "-c", PEER_PREDICT, "large.csv")
    lead = f"{theirs[0] / large[0]:.1f}x"
    print(
        f"| Predicting 1,000,000 rows | {cost(large)} | pandas + scikit-learn {cost(theirs)} "
        f"| {lead} |"
    )
    print(f"| Predicting 100,000 rows | {cost(small)} | | |")


def many_classes(folder):
    random = np.random.default_rng(0)
    measured = []
    for classes in 2, 900:
        labels = random.permutation(np.arange(9000) % classes)
        values = random.normal(size=(classes, 10))[labels] + random.normal(size=(9000, 10))
        table = pd.DataFrame(values.round(3)).add_prefix("x")
        table.assign(outcome=[f"c{each}" for each in labels]).to_csv(folder / "c.csv", index=False)
        measured.append(timed(folder, *NEARKIN, "train", "c.csv", "--target", "outcome"))
    two, many = measured
    growth = f"{many[0] / two[0]:.1f}x the time"
    print(f"| Training on 9,000 rows, 900 classes | {cost(many)} | 2: {cost(two)} | {growth} |")


def cost(measured):
    return "{:.1f} s, {:,.0f} MB".format(*measured)


if __name__ == "__main__":
    print("| Work | nearkin | Beside | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for part in choosing, growing, many_classes:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
