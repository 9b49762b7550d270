"""The public data sets of the quality benchmark, as data frames."""

import os
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_diabetes

FOLDER = Path(os.environ.get("BENCHMARK_DATA", Path(__file__).parents[2] / "shared" / "data"))

# File: (target, columns to leave out). Files without a header have the columns c1, c2, ...
CLASSIFICATION = {
    "breast-cancer-wisconsin.data": ("c11", ["c1"]),
    "wdbc.data": ("c2", ["c1"]),
    "classified.csv": ("TARGET CLASS", ["Unnamed: 0"]),
    "hayes-roth.data": ("c6", ["c1"]),
    "car.data": ("c7", []),
    "breast-cancer.data": ("c1", []),
    "iris.data": ("c5", []),
    "diabetes.csv": ("Outcome", []),
    "processed.cleveland.data": ("c14", []),
    "titanic_train.csv": ("Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
    "penguins.csv": ("species", []),
    "dataR2.csv": ("Classification", []),
    "ionosphere.csv": ("c35", []),
    "sonar.csv": ("c61", []),
    "glass.data": ("c11", ["c1"]),
    "ilpd.csv": ("Selector", []),
}
REGRESSION = {
    "insurance.csv": ("charges", []),
    "winequality-red.csv": ("quality", []),
    "scikit-learn diabetes": ("target", []),
}


def load(name):
    target, left_out = (CLASSIFICATION | REGRESSION)[name]
    if name == "scikit-learn diabetes":
        frame = load_diabetes(as_frame=True).frame
    else:
        headless = target[1:].isdigit()
        separator = ";" if name.startswith("winequality") else ","
        frame = pd.read_csv(
            FOLDER / name, sep=separator, header=None if headless else 0, na_values="?"
        )
        if headless:
            frame.columns = [f"c{number + 1}" for number in frame.columns]
    outcome = frame.pop(target)
    if name == "processed.cleveland.data":
        outcome = (outcome > 0).astype(int)  # 1 to 4 are grades of disease.
    return frame.drop(columns=left_out), outcome.to_numpy()
