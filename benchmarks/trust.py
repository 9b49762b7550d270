"""Prediction sets and refusals on rows that the model has not seen, under default settings."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, RepeatedStratifiedKFold

import public_data
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.parallel import workers
from nearkin.schema.ranges import RangeValidator
from nearkin.schema.records import Records
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions
from nearkin.training.config import TrainingConfig
from nearkin.training.ranges import fit_ranges
from nearkin.training.train import train

# Every public file of 500 rows or more, with its target.
LARGE_FILES = {
    "breast-cancer-wisconsin.data": "c11",
    "wdbc.data": "c2",
    "wdbc-kaggle.csv": "diagnosis",
    "classified.csv": "TARGET CLASS",
    "car.data": "c7",
    "diabetes.csv": "Outcome",
    "titanic_train.csv": "Survived",
    "ilpd.csv": "Selector",
    "winequality-red.csv": "quality",
    "insurance.csv": "charges",
    "AirQualityUCI.csv": "C6H6(GT)",
    "Raisin_Dataset.xlsx": "Class",
}


def bundled_fold(dataset, training, test):
    ids = dataset.ids and [dataset.ids[row] for row in training]
    part = replace(
        dataset, values=dataset.values[training], outcomes=dataset.outcomes[training], ids=ids
    )
    with workers() as pool:
        model = Model(train(part, TrainingConfig(), pool), "", "")
    values, malignant = dataset.values[test], dataset.outcomes[test] == 1
    answers = model.answer(Records(values), PredictOptions(extrapolate=True)).predictions
    divisors = np.array([100 if "area" in feature.name else 1 for feature in dataset.features])
    return (
        np.mean(answers.winners == malignant),
        roc_auc_score(malignant, answers.votes[:, 1]),
        np.mean(~answers.bounds[malignant, 1]),
        np.mean(~answers.bounds[~malignant, 0]),
        np.mean(answers.bounds.sum(axis=1) == 1),
        len(model.answer(Records(values / divisors), PredictOptions()).problems) / len(test)
        if divisors.max() > 1
        else np.nan,
    )


def bundled():
    print(
        "| Model | Accuracy | ROC-AUC | Malignant not in set | Benign not in set | One label "
        "| Areas / 100 refused |"
    )
    print("|---" * 7 + "|")
    for name in "wisconsin", "wdbc":
        dataset = load_dataset(name, ReadOptions(), Roles())
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=6, random_state=0)
        means = np.mean(
            [
                bundled_fold(dataset, *split)
                for split in folds.split(dataset.values, dataset.outcomes)
            ],
            0,
        )
        shares = ("" if np.isnan(share) else f"{share:.2%}" for share in means[2:])
        print(f"| {name} | {means[0]:.4f} | {means[1]:.4f} | {' | '.join(shares)} |", flush=True)


def false_refusals():
    print("\n| File | Real held-out rows refused |\n|---|---|")
    for name, target in LARGE_FILES.items():
        read = ReadOptions(
            header=not name.endswith(".data"), missing=("-200",) * name.startswith("Air")
        )
        dataset = load_dataset(str(public_data.FOLDER / name), read, Roles(target=target))
        refused = 0
        for training, test in KFold(5, shuffle=True, random_state=0).split(dataset.values):
            validator = RangeValidator(
                dataset.features, fit_ranges(dataset.features, dataset.values[training])
            )
            refused += len(
                validator.check(Records(dataset.values[test]), extrapolate=False).problems
            )
        print(f"| {name} | {refused / len(dataset.values):.2%} |")


if __name__ == "__main__":
    bundled()
    false_refusals()
