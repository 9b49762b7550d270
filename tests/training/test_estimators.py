import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import NearkinClassifier, NearkinRegressor
from nearkin.training import estimators
from support import mixed_table

FEATURES = ["age", "marker", "smoker", "site"]


@parametrize_with_checks([NearkinClassifier(), NearkinRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search():
    table, labels = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), NearkinClassifier(weights="uniform", scale=False))
    grid = {
        "nearkinclassifier__k": [5, 119],
        "nearkinclassifier__distance": ["euclidean", "manhattan"],
    }
    search = GridSearchCV(pipeline, grid).fit(table, labels)
    assert search.best_params_["nearkinclassifier__k"] == 5
    assert search.best_score_ > 0.94


def test_data_frames_with_text_and_gaps():
    table = mixed_table()
    assert cross_val_score(NearkinClassifier(), table[FEATURES], table["grade"], cv=3).mean() > 0.8
    assert cross_val_score(NearkinRegressor(), table[FEATURES], table["cost"], cv=3).mean() > 0.85


def test_every_form_of_one_table_gives_one_answer():
    table = mixed_table(120)
    frame = table[FEATURES]
    forms = [
        frame,
        frame.convert_dtypes(),
        frame.astype({"site": "category"}),
        pa.Table.from_pandas(frame),
        pa.Table.from_pandas(frame.astype({"site": "category"})),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
    ]
    first, *others = (
        NearkinClassifier(5, "manhattan", "distance").fit(X, table["grade"]).kneighbors(X)
        for X in forms
    )
    for other in others:
        np.testing.assert_allclose(other[0], first[0])


def test_codes_can_be_declared_categories():
    model = NearkinClassifier(1, "manhattan", "uniform", scale=False, categorical=[0]).fit(
        [[1], [9]], ["a", "b"]
    )
    assert model.kneighbors([[2]], 2)[0].tolist() == [[1, 1]]


def test_a_stray_word_does_not_turn_stored_numbers_into_categories():
    column = pd.DataFrame({"dose": [*range(30), "twelve"]})
    with pytest.raises(ValueError, match="row 30 has text"):
        NearkinClassifier().fit(column, [0, 1] * 15 + [0])


def nearest_label(column, labels, queries):
    model = NearkinClassifier(1, "manhattan", "uniform").fit(pd.DataFrame({"x": column}), labels)
    return model.predict(pd.DataFrame({"x": queries})).tolist()


def test_in_fit_text_is_text():
    regions = ["NA", "EU", "EU", "AS", "?", ""]
    assert nearest_label(regions, list("neeaqb"), [*regions, "na", None]) == list("neeaqbne")


def test_a_marker_that_is_no_category_is_a_gap():
    assert nearest_label(["EU", "EU", "AS"], list("eea"), ["NA", "?", ""]) == list("eee")


def test_text_that_is_mostly_digits_is_categories():
    codes = [*map(str, range(400, 430)), "V45"]
    assert nearest_label(codes, [*"ab" * 15, "v"], ["V45", "416", "417"]) == list("vab")


def test_text_that_is_all_numbers_is_numbers():
    assert nearest_label(["1.5", "NA", "10", "2"], list("abcd"), ["9", "1.4"]) == ["c", "a"]


@pytest.mark.parametrize("dtype", [object, "boolean"])
def test_booleans_with_a_gap_on_either_side(dtype):
    whole = [True, True, False]
    gapped = pd.Series([*whole, None], dtype=dtype)
    assert nearest_label(whole, list("yyn"), gapped) == list("yyny")
    assert nearest_label(gapped, list("yyny"), whole) == list("yyn")
    assert nearest_label(gapped, list("yyny"), [0, 1]) == list("ny")


def test_nothing_is_cross_validated_when_nothing_is_open(monkeypatch):
    monkeypatch.delattr(estimators, "select")
    assert NearkinClassifier(3, "euclidean", "uniform").fit(*load_iris(return_X_y=True)).k_ == 3


def test_candidates_limit_the_choice():
    model = NearkinClassifier(range(2, 5), ["euclidean", "manhattan"], "distance").fit(
        *load_iris(return_X_y=True)
    )
    assert model.k_ in (2, 3, 4)
    assert model.distance_ in ("euclidean", "manhattan")


@pytest.mark.parametrize("distance", ["euclidean", "learned", "hamming"])
def test_no_finite_value_is_refused(distance):
    model = NearkinClassifier(5, distance).fit(*load_iris(return_X_y=True))
    model = pickle.loads(pickle.dumps(model))
    probabilities = model.predict_proba([[1.7e308, -1.7e308, 0, 5e-324], [np.nan] * 4])
    assert probabilities.sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "1 or more"),
        ({"k": [3, 0]}, "not 0"),
        ({"k": 2.5}, "whole number"),
        ({"k": 151}, "only 150 rows"),
        ({"distance": "cosine"}, "must be one of"),
        ({"pca": 5}, "4 numeric features"),
        ({"pca": 2, "distance": "hamming"}, "cannot follow PCA"),
        ({"categorical": ["petal"]}, "neither a column's name"),
    ],
)
def test_bad_options_say_what_is_wrong(options, message):
    with pytest.raises(ValueError, match=message):
        NearkinClassifier(**options).fit(*load_iris(return_X_y=True))


def test_fitting_leaves_the_warning_filters_alone():
    before = list(warnings.filters)
    NearkinClassifier(n_jobs=2).fit(*load_iris(return_X_y=True))
    assert warnings.filters == before


@pytest.mark.parametrize(
    ("fitted", "asked"),
    [
        (["True", "False"], [True, False]),
        ([True, False], ["True", "False"]),
        ([2**53, 2**53 + 1], [2**53, 2**53 + 1]),
        (np.float32([0.1, 0.2]), [0.1, 0.2]),
    ],
)
def test_a_category_is_the_same_in_any_type(fitted, asked):
    model = NearkinClassifier(k=1, distance="hamming", weights="uniform", categorical=["code"])
    model.fit(pd.DataFrame({"code": np.tile(fitted, 5)}), [0, 1] * 5)
    assert model.predict_proba(pd.DataFrame({"code": asked})).tolist() == [[1, 0], [0, 1]]


def test_repeated_column_names_are_refused():
    with pytest.raises(ValueError, match="unique column names"):
        NearkinClassifier().fit(pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1])
