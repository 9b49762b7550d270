"""Accuracy and Brier score beside other models. All choosing is inside the shared outer folds."""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, RepeatedKFold, RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import public_data
from nearkin import NearkinClassifier, NearkinRegressor

KS = {"n_neighbors": range(1, 40)}


def prepared(model):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return make_pipeline(columns, model)


CLASSIFIERS = {
    "nearkin": NearkinClassifier(n_jobs=1),
    "kNN, grid search": prepared(GridSearchCV(KNeighborsClassifier(), KS)),
    "Logistic regression": prepared(LogisticRegression(max_iter=1000)),
    "Random forest": prepared(RandomForestClassifier(200, random_state=0)),
}
REGRESSORS = {
    "nearkin": NearkinRegressor(n_jobs=1),
    "kNN, grid search": prepared(GridSearchCV(KNeighborsRegressor(), KS)),
    "Ridge regression": prepared(RidgeCV()),
    "Random forest": prepared(RandomForestRegressor(200, random_state=0)),
}


def score_fold(model, table, outcomes, training, test):
    warnings.simplefilter("ignore")  # The grid search complains of rare classes.
    model.fit(table.iloc[training], outcomes[training])
    table, truth = table.iloc[test], outcomes[test]
    if not hasattr(model, "classes_"):
        return [r2_score(truth, model.predict(table))]
    probabilities, is_class = model.predict_proba(table), truth[:, None] == model.classes_
    brier = ((probabilities - is_class) ** 2).sum(axis=1).mean()
    return [np.mean(model.predict(table) == truth), brier, roc_auc_score(is_class, probabilities)]


def compare(title, names, models, folds):
    print(f"\n| {title} | {' | '.join(models)} |\n{'|---' * (len(models) + 1)}|")
    results = []
    for name in names:
        table, outcomes = public_data.load(name)
        splits = list(folds.split(table, outcomes))
        tasks = (
            delayed(score_fold)(model, table, outcomes, *split)
            for model in models.values()
            for split in splits
        )
        results.append(np.reshape(Parallel(-1)(tasks), (len(models), len(splits), -1)).mean(axis=1))
        print_row(name, results[-1], 3)
    print_row("**Mean**", np.mean(results, axis=0), 4)


def print_row(name, scores, digits):
    cells = (" / ".join(f"{score:.{digits}f}" for score in each) for each in scores)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    chosen = slice(1 if "--alone" in sys.argv else None)
    compare(
        "Accuracy / Brier / ROC-AUC",
        public_data.CLASSIFICATION,
        dict(list(CLASSIFIERS.items())[chosen]),
        RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0),
    )
    compare(
        "R²",
        public_data.REGRESSION,
        dict(list(REGRESSORS.items())[chosen]),
        RepeatedKFold(n_splits=5, n_repeats=2, random_state=0),
    )
